#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "formats/text/cell.h"
#include "formats/text/dialect.h"
#include "formats/text/separator_map.h"

namespace starbit {

// Splits a block of text into records and fields, by the rules of RFC 4180.
class RecordSplitter {
 public:
  // Requires: `text` starts at a record, and is empty or ends with a newline.
  RecordSplitter(std::string_view text, Dialect dialect)
      : text_(text), dialect_(dialect), map_(MapSeparators(text, dialect)) {}

  // Call it before each record. Returns whether there is one.
  bool SkipComments() {
    for (; !done() && text_[position_] == dialect_.comment; ++lines_read_)
      position_ = text_.find(dialect_.newline, position_) + 1;
    return !done();
  }

  bool done() const { return position_ == text_.size(); }
  std::string_view rest() const { return text_.substr(position_); }
  size_t lines_read() const { return lines_read_; }
  size_t lines_left() const { return map_.newline_count - lines_read_; }
  bool is_ascii() const { return map_.is_ascii; }

  // Returns the number of fields in the next record, and stores the first of them in `cells`.
  // Requires: !done().
  size_t Next(std::span<Cell> cells);

  // Something wrong with the quotes of a record.
  struct Fault {
    size_t lines_before = 0;
    std::string problem;
    bool is_fatal = false;  // Nobody can tell where the next record starts.
  };
  bool has_fault() const { return fault_.has_value(); }
  // The first fault since the last call. Requires: has_fault().
  Fault TakeFault() { return *std::exchange(fault_, std::nullopt); }

 private:
  // Reads the field whose opening quote is at `begin`. Returns the position of its separator.
  size_t SplitQuoted(size_t begin, size_t field, Cell& cell);

  std::string AdviseOnQuotes(std::string_view quoted) const;

  const std::string_view text_;
  const Dialect dialect_;
  const SeparatorMap map_;
  size_t position_ = 0;
  size_t lines_read_ = 0;
  std::optional<Fault> fault_;
};

// Whether a record holds nothing but space.
inline bool IsBlankLine(size_t field_count, const Cell& first) {
  return field_count == 1 && first.form == Cell::Form::kBare && TrimSpace(first.raw()).empty();
}

}  // namespace starbit
