#include "table/merge_policy.h"

#include <algorithm>
#include <utility>

#include "joinindex/change_log.h"
#include "joinindex/stale_rows.h"
#include "table/part_writer.h"

namespace starbit {
namespace {

constexpr size_t kMinPartsPerMerge = 5;
constexpr size_t kMaxPartsPerMerge = 256;
// The largest input's share of a routine merge, so that a rewritten row's part grows severalfold.
constexpr double kMaxLargestShare = 0.35;
// A merge that makes a part over half full is its rows' last, and may be less even.
constexpr double kMaxLargestShareOfLast = 0.7;
constexpr double kMaxDeletedShare = 0.25;
constexpr double kMaxStaleShare = 0.02;
// Deleted or stale rows cost too little to matter until they would fill this many granules.
constexpr uint32_t kNegligibleGranules = 2;
constexpr size_t kMaxLogEntries = 64;
constexpr uint64_t kMaxLogKeys = uint64_t{1} << 18;

// A merge holds a column at a time, so even under a tiny memory limit it can make parts this large.
constexpr uint64_t kMinMergedBytes = uint64_t{64} << 20;

struct PartLimits {
  uint32_t rows;
  uint64_t bytes;
  Version min_creator = 0;  // Older parts are left alone.
};

PartLimits LimitsFor(const Snapshot& snapshot, const Table& table, const MemoryBudget& memory) {
  const uint64_t rows =
      std::max(kMinMergedBytes, memory.limit_bytes() / 2) / (ScratchBytesPerRow(table.schema) + 16);
  return {
      static_cast<uint32_t>(std::min<uint64_t>(snapshot.directory().options.max_part_rows, rows)),
      std::max(kMinMergedBytes, MaxPartBytes(memory))};
}

// How much of the largest allowed part the live rows take.
double Fullness(const Part& part, PartLimits limits) {
  const double bytes = static_cast<double>(part.memory_bytes) * part.live_rows() / part.rows;
  return std::max(static_cast<double>(part.live_rows()) / limits.rows,
                  bytes / static_cast<double>(limits.bytes));
}

// The positions of the parts that have room to grow, by partition, each in order of age.
std::vector<std::vector<size_t>> GrowableParts(const Table& table, PartLimits limits,
                                               Effort effort) {
  const double limit = effort == Effort::kRoutine ? 0.5 : 1;
  std::vector<std::pair<const Value*, size_t>> growable;
  for (size_t position = 0; const Part& part : table.parts) {
    if (part.file.name.creator >= limits.min_creator && Fullness(part, limits) < limit) {
      growable.emplace_back(&part.partition, position);
    }
    ++position;
  }
  std::ranges::stable_sort(
      growable, [](const auto& a, const auto& b) { return CompareValues(*a.first, *b.first) < 0; });
  std::vector<std::vector<size_t>> groups;
  for (const Value* last = nullptr; const auto& [partition, position] : growable) {
    if (last == nullptr || CompareValues(*last, *partition) != 0) groups.emplace_back();
    last = partition;
    groups.back().push_back(position);
  }
  return groups;
}

// The run of neighbours that removes the most parts for the rows that it rewrites.
std::vector<size_t> PickMerge(const Table& table, PartLimits limits, Effort effort) {
  std::vector<size_t> best;
  double best_score = 0;
  for (const std::vector<size_t>& group : GrowableParts(table, limits, effort)) {
    for (auto first = group.begin(); first != group.end(); ++first) {
      double total = 0;
      double largest = 0;
      uint64_t rows = 0;
      for (auto last = first; last != group.end(); ++last) {
        const size_t count = last - first + 1;
        const double fullness = Fullness(table.parts[*last], limits);
        total += fullness;
        largest = std::max(largest, fullness);
        rows += table.parts[*last].live_rows();
        if (total > 1 + 1e-9 || rows > limits.rows || count > kMaxPartsPerMerge) break;
        const bool pays = (count >= kMinPartsPerMerge && largest <= total * kMaxLargestShare) ||
                          (total >= 0.5 && largest <= total * kMaxLargestShareOfLast);
        if (effort == Effort::kRoutine && !pays) continue;
        // The constant stands for the cost of a commit, and favours longer runs of tiny parts.
        const double score =
            static_cast<double>(count - 1) / (effort == Effort::kRoutine ? total + 0.1 : 1);
        if (score <= best_score) continue;
        best_score = score;
        best.assign(first, last + 1);
      }
    }
  }
  return best;
}

bool Exceeds(uint64_t rows, const Part& part, double share) {
  return static_cast<double>(rows) > part.rows * share &&
         rows > uint64_t{kNegligibleGranules} * part.granule_rows;
}

// None if the part can be rewritten whole.
StatusOr<std::vector<RowSlice>> SlicesToRewrite(const Snapshot& snapshot, const Table& table,
                                                const Part& part, const MemoryBudget& memory) {
  std::vector<ColumnId> ids;
  for (const ColumnSchema& column : table.schema.columns) ids.push_back(column.id);
  STARBIT_ASSIGN_OR_RETURN(const auto columns, snapshot.OpenColumns(table, part, ids));
  const ColumnReaderPtr& widest = *std::ranges::max_element(
      columns, {}, [](const ColumnReaderPtr& column) { return column->directory().RowBytes(); });
  std::vector<RowSlice> slices = CutIntoSlices(
      {&widest, 1},
      {std::max(kMinMergedBytes, memory.limit_bytes() / 2), 1, ScratchBytesPerRow(table.schema)});
  if (slices.size() == 1) slices.clear();
  return slices;
}

uint64_t CountKeys(std::span<const LogEntry> entries) {
  uint64_t keys = 0;
  for (const LogEntry& entry : entries) keys += entry.keys;
  return keys;
}

StatusOr<bool> NeedsRebuild(const Snapshot& snapshot, const Table& table, const Part& part,
                            const Index& index, Effort effort, const WorkContext& work) {
  const std::span<const LogEntry> pending = PendingEntries(index, part);
  if (pending.empty()) return false;
  const uint64_t keys = CountKeys(pending);
  const Table& dimension = snapshot.manifest().table(index.schema.path[0].dimension);
  if (effort == Effort::kThorough || pending.size() > kMaxLogEntries || keys > kMaxLogKeys ||
      !StaleRowsFit(dimension, table, index, work.memory.limit_bytes())) {
    return true;
  }
  // Counting takes a scan, so it waits for evenly spread keys to suggest it, or for a query.
  std::shared_ptr<const StaleRows> stale = StaleRows::FindCached(snapshot, part, index);
  const uint64_t all_keys = dimension.live_rows();
  if (stale == nullptr && Exceeds(keys * part.rows / (all_keys + 1), part, kMaxStaleShare)) {
    STARBIT_ASSIGN_OR_RETURN(stale, StaleRows::Get(snapshot, table, part, index, work));
  }
  return stale != nullptr && Exceeds(stale->rows.size(), part, kMaxStaleShare);
}

}  // namespace

// The other half is for encoding, and for the query that feeds the part.
uint64_t MaxPartBytes(const MemoryBudget& memory) {
  return std::min(kMaxPartMemoryBytes, memory.limit_bytes() / 2);
}

StatusOr<std::optional<Chore>> PickChore(const Snapshot& snapshot, const Table& table,
                                         Effort effort, const WorkContext& work) {
  Chore chore{PickMerge(table, LimitsFor(snapshot, table, work.memory), effort)};
  if (!chore.parts.empty()) return chore;
  for (size_t i = 0; i < table.parts.size(); ++i) {
    const Part& part = table.parts[i];
    chore.parts = {i};
    if (effort == Effort::kThorough ? part.deleted_rows > 0
                                    : Exceeds(part.deleted_rows, part, kMaxDeletedShare)) {
      STARBIT_ASSIGN_OR_RETURN(chore.slices, SlicesToRewrite(snapshot, table, part, work.memory));
      return chore;
    }
    for (const Index& index : table.indexes) {
      STARBIT_ASSIGN_OR_RETURN(const bool stale,
                               NeedsRebuild(snapshot, table, part, index, effort, work));
      if (stale) chore.stale_indexes.push_back(index);
    }
    if (!chore.stale_indexes.empty()) return chore;
  }
  return std::nullopt;
}

std::optional<Chore> PickMergeOfNewParts(const Snapshot& snapshot, const Table& table, Version base,
                                         const MemoryBudget& memory) {
  PartLimits limits = LimitsFor(snapshot, table, memory);
  limits.min_creator = base;
  Chore chore{PickMerge(table, limits, Effort::kRoutine)};
  if (chore.parts.empty()) return std::nullopt;
  return chore;
}

}  // namespace starbit
