#include "formats/text/dialect.h"

#include <algorithm>
#include <cstring>

namespace starbit {
namespace {

// Whether a byte is inside quotes seems to depend on all bytes before it. But consider a run of
// adjacent quotes:
//
//   an even run                     changes nothing: it is data, escapes or an empty field
//   an odd run after a separator    opens a field if outside quotes, and closes it if inside
//   an odd run after anything else  is stray data or closes a field: either way we end up outside
//
// So the last kind is a fixed point, and the search can start from the end of the text. Nearly
// every quoted field ends with one, which keeps the serial work per block tiny.
struct QuoteRun {
  bool is_odd() const { return (end - begin) % 2 == 1; }

  size_t begin = 0;
  size_t end = 0;
};

// The position after the last `byte` in `text`, or 0.
size_t AfterLast(std::string_view text, char byte) {
  const void* found = text.empty() ? nullptr : memrchr(text.data(), byte, text.size());
  return found == nullptr ? 0 : static_cast<const char*>(found) - text.data() + 1;
}

// An empty run at the start if there is none.
QuoteRun LastFixedPoint(std::string_view text, Dialect dialect) {
  while (true) {
    const auto quote = static_cast<char>(dialect.quote);
    QuoteRun run{.end = AfterLast(text, quote)};
    run.begin = text.substr(0, run.end).find_last_not_of(quote) + 1;
    if (run.begin == 0) return {};
    const char before = text[run.begin - 1];
    if (run.is_odd() && before != dialect.delimiter && before != dialect.newline) return run;
    text = text.substr(0, run.begin);
  }
}

// The position after the last newline outside quotes, or 0. Requires: no fixed point follows
// `from`.
size_t AfterLastRecord(std::string_view text, size_t from, Dialect dialect) {
  const auto quote = static_cast<char>(dialect.quote);
  size_t result = 0;
  bool inside = false;
  while (from < text.size()) {
    QuoteRun run{.begin = std::min(text.find(quote, from), text.size())};
    run.end = std::min(text.find_first_not_of(quote, run.begin), text.size());
    if (!inside) {
      const size_t after = AfterLast(text.substr(from, run.begin - from), dialect.newline);
      if (after > 0) result = from + after;
    }
    inside ^= run.is_odd();
    from = run.end;
  }
  return result;
}

// Escapes, comments and skipped spaces leave no fixed points, so this goes field by field.
size_t WalkWholeRecords(std::string_view text, Dialect dialect) {
  size_t whole = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (at == whole && text[at] == dialect.comment) at = text.find(dialect.newline, at);
    while (at < text.size() && text[at] == dialect.skipped) ++at;
    bool has_escapes = false;
    if (at < text.size() && text[at] == dialect.quote)
      at = FindClosingQuote(text, at, dialect, has_escapes);
    while (at < text.size() && text[at] != dialect.delimiter && text[at] != dialect.newline) ++at;
    if (at >= text.size()) break;
    if (text[at] == dialect.newline) whole = at + 1;
  }
  return whole;
}

}  // namespace

Dialect Dialect::Of(char delimiter, char newline, const LoadOptions& options) {
  const auto given = [](std::optional<char> byte, int otherwise) {
    return byte == '\0' ? kNone : byte.has_value() ? *byte : otherwise;
  };
  const int quote = given(options.quote, '"');
  return {delimiter,
          newline,
          quote,
          given(options.escape, quote),
          given(options.comment, kNone),
          options.skip_spaces && delimiter != ' ' ? ' ' : kNone,
          options.option_style};
}

size_t FindClosingQuote(std::string_view text, size_t opening, const Dialect& dialect,
                        bool& has_escapes) {
  const auto quote = static_cast<char>(dialect.quote);
  for (size_t at = opening + 1; at < text.size(); ++at) {
    if (dialect.escape == quote) at = std::min(text.find(quote, at), text.size() - 1);
    const int next = at + 1 < text.size() ? text[at + 1] : 0;
    if (text[at] == dialect.escape && (next == quote || next == dialect.escape)) {
      has_escapes = true;
      ++at;
    } else if (text[at] == quote) {
      return at;
    }
  }
  return std::string_view::npos;
}

size_t SizeOfWholeRecords(std::string_view text, Dialect dialect) {
  if (dialect.quote == Dialect::kNone) return AfterLast(text, dialect.newline);
  if (dialect.escape != dialect.quote || dialect.comment != Dialect::kNone ||
      dialect.skipped != Dialect::kNone) {
    return WalkWholeRecords(text, dialect);
  }
  while (!text.empty()) {
    const QuoteRun fixed_point = LastFixedPoint(text, dialect);
    const size_t size = AfterLastRecord(text, fixed_point.end, dialect);
    if (size > 0) return size;
    text = text.substr(0, fixed_point.begin);
  }
  return 0;
}

}  // namespace starbit
