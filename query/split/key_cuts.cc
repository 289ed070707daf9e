#include "query/split/key_cuts.h"

#include <algorithm>
#include <vector>

#include "compute/expr/expr_builder.h"

namespace starbit {
namespace {

// About `count` values from all over the table, ascending. No answer depends on them.
std::vector<Value> SampleKeys(const Snapshot& snapshot, const Table& table, ColumnId column,
                              uint64_t count) {
  const uint64_t step = std::max<uint64_t>(table.stored_rows() / count, 1);
  std::vector<Value> sample;
  uint64_t next = step / 2;
  for (const Part& part : table.parts) {
    std::vector<uint32_t> rows;
    for (; next < part.rows; next += step) rows.push_back(static_cast<uint32_t>(next));
    next -= part.rows;
    if (rows.empty()) continue;
    const StatusOr<Vector> values = snapshot.ReadRows(table, part, column, rows, {});
    for (size_t i = 0; values.ok() && i < values->size(); ++i) {
      if (const Value value = values->Get(i); !value.is_null()) sample.push_back(value);
    }
  }
  std::ranges::sort(sample, [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; });
  return sample;
}

// Requires: there are cuts.
ExprPtr FilterOf(const ExprPtr& key, std::span<const Value> cuts, size_t partition) {
  const auto compare = [&](CompareOp op, size_t cut) {
    return MakeCompare(op, key, MakeConstant(cuts[cut])).value();
  };
  if (partition == 0) return MakeOr({compare(CompareOp::kLess, 0), MakeIsNull(key)});
  std::vector<ExprPtr> bounds = {compare(CompareOp::kGreaterEqual, partition - 1)};
  if (partition < cuts.size()) bounds.push_back(compare(CompareOp::kLess, partition));
  return MakeAnd(std::move(bounds));
}

}  // namespace

void CutByKeys(std::span<const KeyedScan> scans, size_t partitions, const Snapshot& snapshot) {
  constexpr uint64_t kSamplesPerPartition = 32;
  const Table& table = snapshot.manifest().table(scans.back().scan->table);
  const ColumnId source = scans.back().key.source;
  const std::vector<Value> sample =
      SampleKeys(snapshot, table, source, kSamplesPerPartition * partitions);
  std::vector<Value> cuts;
  for (size_t i = 1; i < partitions && !sample.empty(); ++i)
    cuts.push_back(sample[i * sample.size() / partitions]);
  for (const auto& [scan, column] : scans) {
    const ExprPtr key = MakeColumn(column.id, table.schema.column(source).type);
    for (size_t i = 0; i < partitions; ++i) {
      scan->partition_filters.push_back(cuts.empty() ? MakeConstant(Value::Boolean(i == 0))
                                                     : FilterOf(key, cuts, i));
    }
  }
}

}  // namespace starbit
