#include "query/catalog/snapshot_catalog.h"

#include <algorithm>

#include "query/catalog/system_tables.h"

namespace starbit {
namespace {

struct CachedStatistics : ColumnStatistics {
  static size_t bytes() { return 0; }
};

StatusOr<CachedStatistics> Summarize(const Snapshot& snapshot, const Table& table,
                                     ColumnId column) {
  CachedStatistics statistics;
  statistics.min = statistics.max = Value::Null(table.schema.column(column).type);
  DistinctSketch sketch;
  double rows = 0;
  double nulls = 0;
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader,
                             snapshot.OpenColumn(table, part, column));
    const ColumnDirectory& directory = reader->directory();
    sketch.Merge(directory.sketch);
    rows += directory.rows;
    nulls += directory.nulls;
    if (directory.nulls == directory.rows) continue;
    Value min = directory.Min();
    Value max = directory.Max();
    if (CompareValues(min, statistics.min) < 0) statistics.min = std::move(min);
    if (statistics.max.is_null() || CompareValues(max, statistics.max) > 0) {
      statistics.max = std::move(max);
    }
  }
  const auto live_rows = static_cast<double>(table.live_rows());
  const bool is_key = table.schema.primary_key == std::vector{column};
  statistics.distinct_values = is_key ? live_rows : std::min(sketch.Estimate(), live_rows);
  statistics.null_fraction = rows > 0 ? nulls / rows : 0;
  return statistics;
}

}  // namespace

StatusOr<SystemTable> SnapshotCatalog::ReadSystemTable(std::string_view name) const {
  return MakeSystemTable(snapshot_, name);
}

std::optional<ColumnStatistics> SnapshotCatalog::Statistics(TableId table_id,
                                                            ColumnId column) const {
  const Table& table = manifest().table(table_id);
  const auto statistics = snapshot_.directory().objects.Get<CachedStatistics>(
      {table.content_id, column}, [&] { return Summarize(snapshot_, table, column); });
  if (!statistics.ok()) return std::nullopt;
  return **statistics;
}

}  // namespace starbit
