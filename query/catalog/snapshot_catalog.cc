#include "query/catalog/snapshot_catalog.h"

#include <algorithm>

#include "compute/hash/key_table.h"
#include "compute/text/text.h"
#include "joinindex/image_size.h"
#include "query/catalog/system_tables.h"

namespace starbit {
namespace {

struct CachedStatistics : ColumnStatistics {
  static size_t bytes() { return 0; }
};

// Counts the values that the parts of a column may hold, as long as they are few.
class ValueCounter {
 public:
  explicit ValueCounter(Type type) : entries_({type}) {}

  void Add(const ColumnDirectory& directory) {
    const Vector* dictionary =
        directory.ordinals ? directory.ordinals->dictionary().get() : nullptr;
    if (dictionary == nullptr || dictionary->size() > kMaxMergedEntries ||
        entries_.size() > kMaxMergedEntries) {
      others_ += directory.rows - directory.nulls;
      return;
    }
    const Vector values = dictionary->Slice(0, dictionary->size() - 1);  // The last is NULL.
    std::vector<uint32_t> ids(values.size());
    entries_.Insert({&values, 1}, ids.data());
  }

  uint64_t most_values() const { return entries_.size() + others_; }

 private:
  static constexpr size_t kMaxMergedEntries = 4096;

  KeyTable entries_;
  uint64_t others_ = 0;
};

StatusOr<CachedStatistics> Summarize(const Snapshot& snapshot, const Table& table,
                                     ColumnId column) {
  CachedStatistics statistics;
  statistics.min = statistics.max = Value::Null(table.schema.column(column).type);
  DistinctSketch sketch;
  ValueCounter counter(table.schema.column(column).type);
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
    counter.Add(directory);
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
  statistics.most_values = std::min<uint64_t>(counter.most_values(), table.live_rows());
  if (!statistics.min.is_null() &&
      statistics.min.type().representation() == Representation::kInt64) {
    const Int128 span = statistics.max.As<Int128>() - statistics.min.As<Int128>() + 1;
    statistics.most_values = static_cast<uint64_t>(std::min<Int128>(span, *statistics.most_values));
  }
  return statistics;
}

}  // namespace

std::string SnapshotCatalog::DatabaseName() const {
  std::string_view path = snapshot_.directory().path;
  while (path.ends_with('/') || path.ends_with("/.")) path.remove_suffix(1);
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::string_view stem = name.substr(0, name.find('.', 1));
  return std::string(stem.empty() || !IsValidUtf8(stem) ? "database" : stem);
}

StatusOr<SystemTable> SnapshotCatalog::ReadSystemTable(std::string_view name) const {
  return MakeSystemTable(snapshot_, name);
}

std::optional<ColumnStatistics> SnapshotCatalog::Statistics(TableId table_id,
                                                            ColumnId column) const {
  const Table& table = snapshot_.manifest().table(table_id);
  const auto statistics = snapshot_.directory().objects.Get<CachedStatistics>(
      {table.id, column}, table.content_id, [&] { return Summarize(snapshot_, table, column); });
  if (!statistics.ok()) return std::nullopt;
  return **statistics;
}

uint64_t SnapshotCatalog::ImageBytes(TableId table, std::optional<ColumnId> column) const {
  return EstimateImageBytes(snapshot_, snapshot_.manifest().table(table), column).value_or(0);
}

}  // namespace starbit
