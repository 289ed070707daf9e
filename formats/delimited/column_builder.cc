#include "formats/delimited/column_builder.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "base/bytes.h"
#include "base/status.h"
#include "compute/text.h"

namespace starbit {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);

constexpr uint64_t EachByte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

// Reads 1 to 8 digits at once. Returns false if any byte is not a digit.
inline bool ParseWord(const char* text, size_t size, uint64_t& value) {
  uint64_t digits = (LoadUnaligned<uint64_t>(text) ^ EachByte('0')) << (8 * (kWordBytes - size));
  if (((digits + EachByte(0x80 - 10)) | digits) & EachByte(0x80)) return false;
  digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  value = digits * (1 + (uint64_t{10000} << 32)) >> 32;
  return true;
}

// The usual spelling of an integer: up to 16 digits, perhaps after a minus sign.
inline bool ParsePlainInteger(const Cell& cell, int64_t& value) {
  const bool negative = cell.data[0] == '-';
  const char* digits = cell.data + negative;
  const size_t size = size_t{cell.size} - negative;
  uint64_t low = 0;
  if (size - 1 < kWordBytes) [[likely]] {
    if (!ParseWord(digits, size, low)) return false;
  } else {
    uint64_t high = 0;
    if (size - 1 >= 2 * kWordBytes || !ParseWord(digits, size - kWordBytes, high) ||
        !ParseWord(digits + size - kWordBytes, kWordBytes, low)) {
      return false;
    }
    low += high * 100'000'000;
  }
  value = negative ? -static_cast<int64_t>(low) : static_cast<int64_t>(low);
  return true;
}

// A copy of constant size needs no call. Both sides have padding.
inline void CopyPadded(const Cell& cell, char* target) {
  constexpr size_t kShortBytes = 32;
  static_assert(kShortBytes <= kPaddingBytes);
  if (cell.size <= kShortBytes) {
    std::memcpy(target, cell.data, kShortBytes);
  } else {
    std::memcpy(target, cell.data, cell.size);
  }
}

std::string MalformedProblem(std::string_view text, Type type) {
  std::string problem = StrCat("is not a valid ", type.ToString());
  for (const std::string_view usual_null : {"NA", "N/A", "#N/A", "NULL", "None", "\\N"}) {
    if (SameName(text, usual_null)) {
      return StrCat(problem, "; if it stands for NULL, use --null ", QuoteString(text));
    }
  }
  if (type.id == TypeId::kDate) return problem + "; write it as YYYY-MM-DD";
  if (type.id == TypeId::kTimestamp) return problem + "; write it as YYYY-MM-DD HH:MM:SS";
  if (type.is_numeric() && text.find(',') != std::string_view::npos) {
    return problem + "; write it with a decimal point and no thousands separator";
  }
  return problem;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const ColumnSchema& column,
                             const std::optional<std::string>& null_text, size_t max_rows)
    : column_(column), null_text_(null_text), vector_(column.type, max_rows) {
  if (column.type.id == TypeId::kVarchar) {
    strings_ = std::make_shared<StringArena>();
    vector_.Retain(strings_);
  }
}

std::optional<BadCell> ColumnBuilder::Append(const CellColumn& cells) {
  std::optional<BadCell> bad = VisitRepresentation(column_.type, [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return AppendStrings(cells);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      // A number may stand for NULL, and the fast path would take it for a value.
      const bool null_is_number =
          null_text_.has_value() && null_text_->find_first_of("0123456789") != std::string::npos;
      return column_.type.is_integer() && !null_is_number ? AppendIntegers(cells)
                                                          : AppendParsed<T>(cells);
    } else {
      return AppendParsed<T>(cells);
    }
  });
  rows_ += cells.rows;
  return bad;
}

Vector ColumnBuilder::Finish() && {
  vector_.Truncate(rows_);
  return std::move(vector_);
}

std::optional<BadCell> ColumnBuilder::AppendStrings(const CellColumn& cells) {
  size_t bytes = 0;
  for (size_t row = 0; row < cells.rows; ++row) bytes += cells[row].size;
  char* next = strings_->Allocate(bytes);
  std::string_view* const values = vector_.mutable_data<std::string_view>() + rows_;
  const std::string_view null_text = null_text_.has_value() ? *null_text_ : std::string_view();
  const size_t max_characters = column_.max_characters > 0 ? column_.max_characters : SIZE_MAX;

  for (size_t row = 0; row < cells.rows; ++row) {
    const Cell cell = cells[row];
    if (cell.raw() == null_text && cell.form == Cell::Form::kBare) {
      values[row] = {};
      if (std::optional<BadCell> bad = SetNull(row)) return bad;
      continue;
    }
    size_t size = cell.size;
    if (cell.form == Cell::Form::kEscaped) {
      size = cell.Unescape(next);
    } else {
      CopyPadded(cell, next);
    }
    const std::string_view value(next, size);
    values[row] = value;
    next += size;
    if (!cells.is_ascii && !IsValidUtf8(value)) {
      return BadCell{row, "is not valid UTF-8; convert the file to that encoding"};
    }
    if (size > max_characters && CountCharacters(value) > max_characters) {
      return BadCell{row, StrCat("is too long for VARCHAR(", max_characters, ")")};
    }
  }
  return std::nullopt;
}

std::optional<BadCell> ColumnBuilder::AppendIntegers(const CellColumn& cells) {
  const IntegerBounds bounds = BoundsOf(column_.type);
  const auto min = static_cast<int64_t>(bounds.min);
  const auto max = static_cast<int64_t>(bounds.max);
  int64_t* __restrict const values = vector_.mutable_data<int64_t>() + rows_;
  for (size_t row = 0; row < cells.rows; ++row) {
    int64_t value = 0;
    if (ParsePlainInteger(cells[row], value) && value >= min && value <= max) [[likely]] {
      values[row] = value;
    } else if (std::optional<BadCell> bad = Parse(cells[row], row, values[row])) {
      return bad;
    }
  }
  return std::nullopt;
}

template <typename T>
std::optional<BadCell> ColumnBuilder::AppendParsed(const CellColumn& cells) {
  T* const values = vector_.mutable_data<T>() + rows_;
  for (size_t row = 0; row < cells.rows; ++row) {
    if (std::optional<BadCell> bad = Parse(cells[row], row, values[row])) return bad;
  }
  return std::nullopt;
}

template <typename T>
std::optional<BadCell> ColumnBuilder::Parse(const Cell& cell, size_t row, T& value) {
  const std::string_view text = TrimSpace(cell.raw());
  const bool spells_null = text.empty() || text == null_text_;
  if (!spells_null || cell.form != Cell::Form::kBare) {
    switch (ParseText(text, column_.type, value)) {
      case ParseOutcome::kExact:
        return std::nullopt;
      case ParseOutcome::kRounded:
        return BadCell{row, StrCat("cannot be stored exactly as ", column_.type.ToString())};
      case ParseOutcome::kOutOfRange:
        return BadCell{row, StrCat("is out of range for ", column_.type.ToString())};
      case ParseOutcome::kMalformed:
        // Some writers quote every field, and here quotes cannot make "" or "NA" a value.
        if (!spells_null) return BadCell{row, MalformedProblem(text, column_.type)};
    }
  }
  value = T{};
  return SetNull(row);
}

std::optional<BadCell> ColumnBuilder::SetNull(size_t row) {
  if (column_.not_null) return BadCell{row, "stands for NULL, but the column is NOT NULL"};
  vector_.mutable_nulls()[rows_ + row] = 1;
  return std::nullopt;
}

}  // namespace starbit
