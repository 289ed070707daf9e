#include "formats/parquet/exact_conversion.h"

#include <algorithm>
#include <span>

#include "compute/text/text.h"
#include "formats/text/column_builder.h"

namespace starbit {
namespace {

// Whether the stored values are right for the column as they are. Requires: `values` is flat.
bool FitsUnchanged(const Vector& values, const ColumnSchema& column) {
  const Type from = values.type();
  const Type to = column.type;
  if (column.not_null && values.nulls() != nullptr &&
      std::count(values.nulls(), values.nulls() + values.size(), 1) > 0) {
    return false;
  }
  if (from == to && column.max_characters > 0) {
    const std::span strings(values.data<std::string_view>(), values.size());
    return std::all_of(strings.begin(), strings.end(),
                       [&](std::string_view text) { return text.size() <= column.max_characters; });
  }
  if (from == to || (from.id == TypeId::kFloat && to.id == TypeId::kDouble)) return true;
  const auto is_narrow_and_exact = [](Type type) {
    return type.is_numeric() && type.representation() == Representation::kInt64;
  };
  if (!is_narrow_and_exact(from) || !is_narrow_and_exact(to) || from.scale != to.scale)
    return false;
  const IntegerBounds bounds = BoundsOf(to);
  const std::span numbers(values.data<int64_t>(), values.size());
  return std::all_of(numbers.begin(), numbers.end(),
                     [&](int64_t number) { return number >= bounds.min && number <= bounds.max; });
}

}  // namespace

ConvertedColumn ConvertExactly(const Vector& values, size_t position, const ColumnSchema& column,
                               const LoadOptions& options) {
  if (values.type() == column.type && !column.not_null && column.max_characters == 0)
    return {values};
  const Vector flat = values.Flatten();
  if (FitsUnchanged(flat, column)) return {flat.Retyped(column.type)};

  std::string text;
  std::vector<size_t> ends;
  for (size_t row = 0; row < flat.size(); ++row) {
    if (!flat.IsNull(row)) AppendText(flat, row, text);
    ends.push_back(text.size());
  }
  text.append(kPaddingBytes, '\0');
  const Cell::Form form = flat.type().is_string() ? Cell::Form::kString : Cell::Form::kLiteral;
  std::vector<Cell> cells;
  for (size_t row = 0, begin = 0; row < flat.size(); begin = ends[row++]) {
    cells.push_back(Cell::Of(std::string_view(text).substr(begin, ends[row] - begin),
                             flat.IsNull(row) ? Cell::Form::kNull : form));
  }

  ColumnBuilder builder(column, SpellingOf(options), options.null_text, cells.size());
  ConvertedColumn converted;
  for (const BadCell& bad : builder.Append({cells.data(), 1, cells.size(), true})) {
    converted.faults.push_back(
        {bad.row, bad.Describe(cells[bad.row], position, column), bad.is_ambiguous});
  }
  converted.values = std::move(builder).Finish();
  return converted;
}

}  // namespace starbit
