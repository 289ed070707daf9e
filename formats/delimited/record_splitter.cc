#include "formats/delimited/record_splitter.h"

#include <algorithm>
#include <bit>
#include <cstdint>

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

StatusOr<size_t> RecordSplitter::Next(std::span<Cell> cells) {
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
      STARBIT_ASSIGN_OR_RETURN(end, SplitQuoted(begin, count, cell));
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

StatusOr<size_t> RecordSplitter::SplitQuoted(size_t begin, size_t field, Cell& cell) {
  cell.form = Cell::Form::kQuoted;
  size_t closing = text_.find(kQuote, begin + 1);
  while (closing != std::string_view::npos && text_[closing + 1] == kQuote) {
    cell.form = Cell::Form::kEscaped;
    closing = text_.find(kQuote, closing + 2);
  }
  if (closing == std::string_view::npos) {
    return InvalidArgument("the quote that opens column ", field, " is never closed");
  }
  cell.data = text_.data() + begin + 1;
  cell.size = static_cast<uint32_t>(closing - begin - 1);

  size_t end = closing + 1;
  if (dialect_.newline == '\n' && text_[end] == '\r' && text_[end + 1] == '\n') ++end;
  if (text_[end] != dialect_.delimiter && text_[end] != dialect_.newline) {
    return InvalidArgument("column ", field, " goes on after the quoted text ", cell.Describe(),
                           "; inside quotes, write a quote twice");
  }
  // Only a field with a separator in it can hold a newline.
  if (SeparatorCursor(map_, begin).Next() < end) {
    lines_read_ += std::count(cell.data, cell.data + cell.size, dialect_.newline);
  }
  return end;
}

StatusOr<std::vector<Cell>> RecordSplitter::NextNonBlank(size_t limit, size_t& lines_before) {
  std::vector<Cell> cells(limit);
  while (!done()) {
    lines_before = lines_read_;
    STARBIT_ASSIGN_OR_RETURN(const size_t count, Next(cells));
    if (IsBlankLine(count, cells[0])) continue;
    cells.resize(std::min(count, limit));
    return cells;
  }
  lines_before = lines_read_;
  return std::vector<Cell>();
}

}  // namespace starbit
