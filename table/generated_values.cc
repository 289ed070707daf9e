#include "table/generated_values.h"

#include <array>
#include <utility>

#include "compute/eval/cast.h"
#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/functions/function.h"
#include "compute/vectors/row_sequence.h"
#include "table/catalog_changes.h"

namespace starbit {
namespace {

StatusOr<Vector> GenerateValues(Edit& edit, const ColumnSchema& column, size_t count) {
  Vector values(TypeId::kBigInt, count);
  if (column.sequence != 0) {
    Sequence sequence = *edit.after.FindSequence(column.sequence);
    STARBIT_RETURN_IF_ERROR(sequence.Draw({values.mutable_data<int64_t>(), count}));
    PutSequence(edit, std::move(sequence));
  } else {
    const auto seed = [] {
      return MakeConstant(Value::BigInt(static_cast<int64_t>(NewRandomId())));
    };
    STARBIT_ASSIGN_OR_RETURN(
        const ExprPtr uuid,
        BindCall(*FindFunction(kUuidFunction), {MakeColumn(0, TypeId::kBigInt), seed(), seed()}));
    STARBIT_ASSIGN_OR_RETURN(
        values,
        Evaluator(uuid, std::array{ColumnId{0}}).Evaluate({{CountingVector(0, count)}, count}));
  }
  STARBIT_ASSIGN_OR_RETURN(Operand cast, CastOperand({values}, column.type));
  return std::move(cast.values);
}

}  // namespace

TableSchema WithOpenGeneratedColumns(TableSchema schema) {
  for (ColumnSchema& column : schema.columns) column.not_null &= !column.is_generated();
  return schema;
}

StatusOr<Chunk> WithGeneratedValues(Edit& edit, const TableSchema& schema, Chunk rows) {
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    if (!schema.columns[i].is_generated()) continue;
    const Vector given = rows.columns[i].Flatten();
    std::vector<uint32_t> sources(rows.rows);  // In the given values, and then the new ones.
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows.rows; ++row)
      sources[row] = given.IsNull(row) ? rows.rows + count++ : row;
    if (count == 0) continue;
    STARBIT_ASSIGN_OR_RETURN(const Vector made, GenerateValues(edit, schema.columns[i], count));
    rows.columns[i] = Concatenate(given.type(), std::array{given, made}).Take(sources);
  }
  return rows;
}

}  // namespace starbit
