#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/string_arena.h"
#include "base/vector.h"
#include "formats/text/cell.h"
#include "formats/text/spelling.h"
#include "storage/schema.h"

namespace starbit {

struct BadCell {
  // Such as "'x' in column 2 (qty) is not a valid INTEGER". `field` counts from 0.
  std::string Describe(const Cell& cell, size_t field, const ColumnSchema& column) const;

  size_t row;
  std::string problem;  // Continues a sentence about the value.
  // An option would settle it, so the row must not be set aside as a bad one.
  bool is_ambiguous = false;
};

// Converts cells to a vector of a column's type. A value is stored exactly or refused.
class ColumnBuilder {
 public:
  // Keeps references to `column` and `null_text`.
  ColumnBuilder(const ColumnSchema& column, const Spelling& spelling,
                const std::optional<std::string>& null_text, size_t max_rows);

  // Returns the cells that the column cannot take, in order. Their rows hold some valid value.
  std::vector<BadCell> Append(const CellColumn& cells);

  // Those that were met: as values in a text column, and as NULL in any other.
  NullWordSet null_words() const { return null_words_; }
  // Whether some value had two readings, and a borrowed spelling has chosen one.
  bool has_borrowed() const { return has_borrowed_; }

  Vector Finish() &&;

 private:
  void AppendStrings(const CellColumn& cells);
  void AppendIntegers(const CellColumn& cells);
  template <typename T>
  void AppendParsed(const CellColumn& cells);
  template <typename T>
  void Parse(const Cell& cell, size_t row, T& value);
  template <typename T>
  void ParseRespelled(std::string_view text, size_t row, T& value);
  template <typename T>
  void Store(const Respelled& respelled, std::string_view text, size_t row, T& value);
  template <typename T>
  void SetMissing(const Cell& cell, size_t row, T& value);

  const ColumnSchema& column_;
  const Spelling spelling_;
  const std::optional<std::string>& null_text_;
  Vector vector_;
  std::shared_ptr<StringArena> strings_;
  std::string_view default_text_;  // In `strings_`.
  size_t rows_ = 0;
  NullWordSet null_words_ = 0;
  bool has_borrowed_ = false;
  std::vector<BadCell> bad_cells_;
};

// Requires: `bad_rows` is sorted.
Chunk WithoutRows(const Chunk& chunk, std::span<const size_t> bad_rows);

}  // namespace starbit
