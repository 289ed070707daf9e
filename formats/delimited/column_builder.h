#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "base/string_arena.h"
#include "base/vector.h"
#include "formats/delimited/cell.h"
#include "storage/schema.h"

namespace starbit {

// One field of some consecutive records. kPaddingBytes after each cell must be readable.
struct CellColumn {
  const Cell& operator[](size_t row) const { return first[row * stride]; }

  const Cell* first;
  size_t stride;
  size_t rows;
  bool is_ascii;  // Known to be, so that it needs no validation.
};

struct BadCell {
  size_t row;
  std::string problem;  // Continues a sentence about the value, as in "is not a valid DATE".
};

// Converts cells to a vector of a column's type. A value is stored exactly or refused.
class ColumnBuilder {
 public:
  // Keeps references to `column` and `null_text`.
  ColumnBuilder(const ColumnSchema& column, const std::optional<std::string>& null_text,
                size_t max_rows);

  // Returns the first cell that the column cannot take. The builder is then of no further use.
  std::optional<BadCell> Append(const CellColumn& cells);

  Vector Finish() &&;

 private:
  std::optional<BadCell> AppendStrings(const CellColumn& cells);
  std::optional<BadCell> AppendIntegers(const CellColumn& cells);
  template <typename T>
  std::optional<BadCell> AppendParsed(const CellColumn& cells);
  template <typename T>
  std::optional<BadCell> Parse(const Cell& cell, size_t row, T& value);
  std::optional<BadCell> SetNull(size_t row);

  const ColumnSchema& column_;
  const std::optional<std::string>& null_text_;
  Vector vector_;
  std::shared_ptr<StringArena> strings_;
  size_t rows_ = 0;
};

}  // namespace starbit
