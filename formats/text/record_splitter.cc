#include "formats/text/record_splitter.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/strings.h"
#include "formats/file_options.h"

namespace starbit {
namespace {

// Visits the set bits of a separator map in order. The text's last newline is its sentinel.
class SeparatorCursor {
 public:
  SeparatorCursor(const SeparatorMap& map, size_t from)
      : words_(map.words.data()),
        index_(from / SeparatorMap::kWordBits),
        bits_(words_[index_] & (~uint64_t{0} << (from % SeparatorMap::kWordBits))) {}

  size_t Next() {
    while (bits_ == 0) bits_ = words_[++index_];
    const size_t position = index_ * SeparatorMap::kWordBits + std::countr_zero(bits_);
    bits_ &= bits_ - 1;
    return position;
  }

 private:
  const uint64_t* words_;
  size_t index_;
  uint64_t bits_;
};

}  // namespace

size_t RecordSplitter::Next(std::span<Cell> cells) {
  const char* const text = text_.data();
  const char newline = dialect_.newline;
  const int quote = dialect_.quote;
  const int skipped = dialect_.skipped;
  size_t begin = position_;
  SeparatorCursor separators(map_, begin);
  size_t count = 0;
  Cell surplus;
  while (true) {
    Cell& cell = count < cells.size() ? cells[count] : surplus;
    ++count;
    size_t end = 0;
    while (text[begin] == skipped) [[unlikely]]++ begin;
    if (text[begin] == quote) [[unlikely]] {
      end = SplitQuoted(begin, count, cell);
      separators = SeparatorCursor(map_, end + 1);
    } else {
      end = separators.Next();
      cell = {text + begin, static_cast<uint32_t>(end - begin), Cell::Form::kBare};
    }
    begin = end + 1;
    if (text[end] == newline) {
      if (cell.form == Cell::Form::kBare && cell.raw().ends_with('\r')) --cell.size;
      position_ = begin;
      ++lines_read_;
      return count;
    }
  }
}

std::string RecordSplitter::AdviseOnQuotes(std::string_view quoted) const {
  const OptionStyle style = dialect_.option_style;
  if (dialect_.escape != '\\' && quoted.find("\\\"") != std::string_view::npos)
    return "if a backslash escapes quotes, " + AdviseOption(style, "escape", "'\\'");
  return StrCat(dialect_.escape == dialect_.quote ? "inside quotes, write a quote twice, or " : "",
                "if quotes are data, ", AdviseOption(style, "quote", "none"));
}

size_t RecordSplitter::SplitQuoted(size_t begin, size_t field, Cell& cell) {
  bool has_escapes = false;
  const size_t closing = FindClosingQuote(text_, begin, dialect_, has_escapes);
  if (closing == std::string_view::npos) {
    const std::string_view line = text_.substr(begin, text_.find(dialect_.newline, begin) - begin);
    fault_ = {
        lines_read_,
        StrCat("the quote that opens column ", field, " is never closed; ", AdviseOnQuotes(line)),
        true};
    cell = Cell::Of(text_.substr(begin, 0), Cell::Form::kQuoted);
    return text_.size() - 1;
  }
  cell = Cell::Of(text_.substr(begin + 1, closing - begin - 1),
                  has_escapes ? Cell::Form::kEscaped : Cell::Form::kQuoted);
  cell.quote = static_cast<char>(dialect_.quote);
  cell.escape = static_cast<char>(dialect_.escape);
  size_t end = closing + 1;
  if (dialect_.newline == '\n' && text_[end] == '\r' && text_[end + 1] == '\n') ++end;
  if (text_[end] != dialect_.delimiter && text_[end] != dialect_.newline) {
    if (!has_fault()) {
      fault_ = {lines_read_,
                StrCat("column ", field, " goes on after the quoted text ", cell.Describe(), "; ",
                       AdviseOnQuotes(text_.substr(begin, end - begin)))};
    }
    end = SeparatorCursor(map_, end).Next();
  }
  // Only a field with a separator in it can hold a newline.
  if (SeparatorCursor(map_, begin).Next() < end) {
    lines_read_ += std::count(cell.data, cell.data + cell.size, dialect_.newline);
  }
  return end;
}

}  // namespace starbit
