#include "formats/text/record_splitter.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/strings.h"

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
  size_t begin = position_;
  SeparatorCursor separators(map_, begin);
  size_t count = 0;
  Cell surplus;
  while (true) {
    Cell& cell = count < cells.size() ? cells[count] : surplus;
    ++count;
    size_t end = 0;
    if (text[begin] == kQuote) [[unlikely]] {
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

size_t RecordSplitter::SplitQuoted(size_t begin, size_t field, Cell& cell) {
  Cell::Form form = Cell::Form::kQuoted;
  size_t closing = text_.find(kQuote, begin + 1);
  while (closing != std::string_view::npos && text_[closing + 1] == kQuote) {
    form = Cell::Form::kEscaped;
    closing = text_.find(kQuote, closing + 2);
  }
  if (closing == std::string_view::npos) {
    fault_ = {lines_read_, StrCat("the quote that opens column ", field, " is never closed"), true};
    cell = Cell::Of(text_.substr(begin, 0), form);
    return text_.size() - 1;
  }
  cell = Cell::Of(text_.substr(begin + 1, closing - begin - 1), form);

  size_t end = closing + 1;
  if (dialect_.newline == '\n' && text_[end] == '\r' && text_[end + 1] == '\n') ++end;
  if (text_[end] != dialect_.delimiter && text_[end] != dialect_.newline) {
    if (!has_fault()) {
      fault_ = {lines_read_, StrCat("column ", field, " goes on after the quoted text ",
                                    cell.Describe(), "; inside quotes, write a quote twice")};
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
