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
    QuoteRun run{.end = AfterLast(text, kQuote)};
    run.begin = text.substr(0, run.end).find_last_not_of(kQuote) + 1;
    if (run.begin == 0) return {};
    const char before = text[run.begin - 1];
    if (run.is_odd() && before != dialect.delimiter && before != dialect.newline) return run;
    text = text.substr(0, run.begin);
  }
}

// The position after the last newline outside quotes, or 0. Requires: no fixed point follows
// `from`.
size_t AfterLastRecord(std::string_view text, size_t from, char newline) {
  size_t result = 0;
  bool inside = false;
  while (from < text.size()) {
    QuoteRun run{.begin = std::min(text.find(kQuote, from), text.size())};
    run.end = std::min(text.find_first_not_of(kQuote, run.begin), text.size());
    if (!inside) {
      const size_t after = AfterLast(text.substr(from, run.begin - from), newline);
      if (after > 0) result = from + after;
    }
    inside ^= run.is_odd();
    from = run.end;
  }
  return result;
}

}  // namespace

size_t SizeOfWholeRecords(std::string_view text, Dialect dialect) {
  if (!dialect.has_quoted_fields) return AfterLast(text, dialect.newline);
  while (!text.empty()) {
    const QuoteRun fixed_point = LastFixedPoint(text, dialect);
    const size_t size = AfterLastRecord(text, fixed_point.end, dialect.newline);
    if (size > 0) return size;
    text = text.substr(0, fixed_point.begin);
  }
  return 0;
}

}  // namespace starbit
