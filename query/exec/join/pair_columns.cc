#include "query/exec/join/pair_columns.h"

#include <algorithm>

#include "query/exec/projection.h"

namespace starbit {
namespace {

bool IsEveryRow(RowSpan rows, size_t size) {
  if (rows.size() != size) return false;
  uint32_t differences = 0;
  for (uint32_t i = 0; i < size; ++i) differences |= rows[i] ^ i;
  return differences == 0;
}

// Strings come out as codes into the build column, which later operators can group by.
Vector TakeBuildRows(const std::shared_ptr<const Vector>& column, RowSpan rows) {
  if (column->is_dictionary() || column->type().representation() != Representation::kString) {
    return column->Take(rows);
  }
  Vector coded(column, rows.size());
  std::copy(rows.begin(), rows.end(), coded.mutable_codes());
  return coded;
}

}  // namespace

PairColumns::PairColumns(std::span<const ColumnId> columns, std::span<const ColumnId> probe_layout,
                         std::span<const ColumnId> build_layout, const Chunk& build,
                         const Plan& plan) {
  for (const ColumnId id : columns) {
    Source& source = sources_.emplace_back();
    source.type = plan.columns[id].type;
    source.probe_column = PositionOf(id, probe_layout);
    if (source.probe_column < probe_layout.size()) continue;
    source.build_column = std::make_shared<const Vector>(
        build.rows == 0 ? Vector() : build.columns[PositionOf(id, build_layout)]);
  }
}

Chunk PairColumns::Gather(const Chunk& probe, RowSpan probe_rows, RowSpan build_rows) const {
  Chunk result{.rows = std::max(probe_rows.size(), build_rows.size())};
  result.columns.reserve(sources_.size());
  const bool whole_probe = IsEveryRow(probe_rows, probe.rows);
  for (const Source& source : sources_) {
    if ((source.build_column != nullptr ? build_rows : probe_rows).empty()) {
      result.columns.push_back(Vector::Repeat(Value::Null(source.type), result.rows));
    } else if (source.build_column != nullptr) {
      result.columns.push_back(TakeBuildRows(source.build_column, build_rows));
    } else {
      const Vector& column = probe.columns[source.probe_column];
      result.columns.push_back(whole_probe ? column : column.Take(probe_rows));
    }
  }
  return result;
}

}  // namespace starbit
