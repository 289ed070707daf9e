#include "table/merge_policy.h"

#include <algorithm>
#include <utility>

#include "joinindex/cells.h"
#include "joinindex/change_log.h"
#include "joinindex/stale_rows.h"
#include "table/part_writer.h"
#include "table/redistribution.h"

namespace starbit {
namespace {

constexpr size_t kMinPartsPerMerge = 5;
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

using PartTest = absl::FunctionRef<bool(const Part&)>;

PartLimits LimitsFor(const Snapshot& snapshot, const Table& table, const MemoryBudget& memory) {
  const uint64_t rows =
      std::max(kMinMergedBytes, memory.limit_bytes() / 2) / (ScratchBytesPerRow(table.schema) + 16);
  return {
      static_cast<uint32_t>(std::min<uint64_t>(snapshot.directory().options.max_part_rows, rows)),
      std::max(kMinMergedBytes, MaxPartBytes(memory))};
}

// The positions of some parts, by partition, each in order of age.
std::vector<std::vector<size_t>> ByPartition(const Table& table, PartTest among) {
  std::vector<std::pair<const Value*, size_t>> found;
  for (size_t position = 0; const Part& part : table.parts) {
    if (among(part)) found.emplace_back(&part.partition, position);
    ++position;
  }
  std::ranges::stable_sort(
      found, [](const auto& a, const auto& b) { return CompareValues(*a.first, *b.first) < 0; });
  std::vector<std::vector<size_t>> groups;
  for (const Value* last = nullptr; const auto& [partition, position] : found) {
    if (last == nullptr || CompareValues(*last, *partition) != 0) groups.emplace_back();
    last = partition;
    groups.back().push_back(position);
  }
  return groups;
}

// The run of neighbours that removes the most parts for the rows that it rewrites.
std::vector<size_t> PickMerge(const Table& table, PartLimits limits, bool is_thorough,
                              PartTest among) {
  const auto can_grow = [&](const Part& part) {
    return limits.Fullness(part) < (is_thorough ? 1 : 0.5) && part.moved_rows == 0;
  };
  // Redistributed parts lie in the order of their keys, so no merge reaches across one.
  const auto matters = [&](const Part& part) {
    return among(part) && (can_grow(part) || part.level > 0);
  };
  std::vector<size_t> best;
  double best_score = 0;
  for (const std::vector<size_t>& group : ByPartition(table, matters)) {
    for (auto first = group.begin(); first != group.end(); ++first) {
      double total = 0;
      double largest = 0;
      uint64_t rows = 0;
      for (auto last = first; last != group.end() && can_grow(table.parts[*last]); ++last) {
        const size_t count = last - first + 1;
        const double fullness = limits.Fullness(table.parts[*last]);
        total += fullness;
        largest = std::max(largest, fullness);
        rows += table.parts[*last].live_rows();
        if (total > PartLimits::kFull || rows > limits.rows || count > PartLimits::kMaxInputs)
          break;
        const bool pays = (count >= kMinPartsPerMerge && largest <= total * kMaxLargestShare) ||
                          (total >= 0.5 && largest <= total * kMaxLargestShareOfLast);
        if (!is_thorough && !pays) continue;
        // The constant stands for the cost of a commit, and favours longer runs of tiny parts.
        const double score = static_cast<double>(count - 1) / (is_thorough ? 1 : total + 0.1);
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

// A part that is too large for the memory limit is rewritten a slice at a time.
StatusOr<Chore> Rewrite(const Snapshot& snapshot, const Table& table, size_t position,
                        const MemoryBudget& memory) {
  const Part& part = table.parts[position];
  std::vector<ColumnId> ids;
  for (const ColumnSchema& column : table.schema.columns) ids.push_back(column.id);
  STARBIT_ASSIGN_OR_RETURN(const auto columns, snapshot.OpenColumns(table, part, ids));
  const ColumnReaderPtr& widest = *std::ranges::max_element(
      columns, {}, [](const ColumnReaderPtr& column) { return column->directory().RowBytes(); });
  const std::vector<RowSlice> slices = CutIntoSlices(
      {&widest, 1},
      {std::max(kMinMergedBytes, memory.limit_bytes() / 2), 1, ScratchBytesPerRow(table.schema)});
  return Chore{{position},
               {std::ranges::upper_bound(slices, part.moved_rows, {}, &RowSlice::end)->end}};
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

// Whether a change of a dimension has put rows of the part out of order, by this index.
StatusOr<bool> MakesStrays(const Snapshot& snapshot, const Table& table, const Part& part,
                           const Index& index, const WorkContext& work) {
  if (!table.schema.ClustersBy(index.schema.id) || PendingEntries(index, part).empty())
    return false;
  const Table& dimension = snapshot.manifest().table(index.schema.path[0].dimension);
  if (!StaleRowsFit(dimension, table, index, work.memory.limit_bytes())) return true;
  STARBIT_ASSIGN_OR_RETURN(const auto stale, StaleRows::Get(snapshot, table, part, index, work));
  return stale->rows.size() > 0;
}

using MaybeChore = StatusOr<std::optional<Chore>>;

class Policy {
 public:
  Policy(const Snapshot& snapshot, const Table& table, Effort effort, const WorkContext& work,
         StandingOf standing)
      : snapshot_(snapshot),
        table_(table),
        effort_(effort),
        work_(work),
        standing_(standing),
        limits_(LimitsFor(snapshot, table, work.memory)) {}

  MaybeChore Pick() const {
    for (const auto step :
         {&Policy::Merge, &Policy::PutInOrder, &Policy::Redistribute, &Policy::Repair}) {
      STARBIT_ASSIGN_OR_RETURN(std::optional<Chore> chore, (this->*step)());
      if (chore) return chore;
    }
    return std::nullopt;
  }

 private:
  bool is_thorough() const { return effort_ == Effort::kThorough; }
  bool IsOwn(const Part& part) const { return standing_(part) != Standing::kForeign; }
  bool has_keys() const { return table_.schema.order_keys() > 0; }
  bool IsInOrder(const Part& part) const { return has_keys() && part.ordering == table_.ordering; }

  // By age. OPTIMIZE goes by the keys instead where it can, unless it finds too many parts for
  // that.
  MaybeChore Merge() const {
    Chore chore;
    const auto is_redistributed = [&](const Part& part) {
      return standing_(part) == Standing::kRedistributed;
    };
    if (!is_thorough() ||
        (has_keys() && table_.parts.size() > PartLimits::kMaxInputs &&
         std::none_of(table_.parts.begin(), table_.parts.end(), is_redistributed))) {
      chore.parts =
          PickMerge(table_, limits_, false, [&](const Part& part) { return IsOwn(part); });
    }
    if (is_thorough() && chore.parts.empty()) {
      chore.parts = PickMerge(table_, limits_, true,
                              [&](const Part& part) { return IsOwn(part) && !IsInOrder(part); });
    }
    return chore.parts.empty() ? std::nullopt : std::optional(chore);
  }

  MaybeChore PutInOrder() const {
    for (size_t i = 0; is_thorough() && has_keys() && i < table_.parts.size(); ++i) {
      const Part& part = table_.parts[i];
      if (standing_(part) != Standing::kFound) continue;
      if (!IsInOrder(part) || part.has_strays) return Rewrite(snapshot_, table_, i, work_.memory);
      const auto may_make_strays = [&](const Index& index) {
        return table_.schema.ClustersBy(index.schema.id) && !PendingEntries(index, part).empty();
      };
      if (std::ranges::any_of(table_.indexes, may_make_strays)) return RepairPart(i);
    }
    return std::nullopt;
  }

  MaybeChore Redistribute() const {
    const auto takes_part = [&](const Part& part) {
      return IsOwn(part) && IsInOrder(part) &&
             (is_thorough() || part.moved_rows > 0 || limits_.Fullness(part) >= 0.5);
    };
    for (const std::vector<size_t>& parts : ByPartition(table_, takes_part)) {
      STARBIT_ASSIGN_OR_RETURN(auto chore, PickRedistribution(snapshot_, table_, parts, limits_,
                                                              effort_, work_, standing_));
      if (chore) return chore;
    }
    return std::nullopt;
  }

  MaybeChore Repair() const {
    for (size_t i = 0; i < table_.parts.size(); ++i) {
      const Part& part = table_.parts[i];
      if (standing_(part) != Standing::kFound && !(IsOwn(part) && part.moved_rows > 0)) continue;
      STARBIT_ASSIGN_OR_RETURN(std::optional<Chore> chore, RepairPart(i));
      if (chore) return chore;
    }
    return std::nullopt;
  }

  // OPTIMIZE leaves no row deleted or stale in any case, but may have more memory than the writer
  // had.
  StatusOr<bool> HasStaleCells(const Part& part, const AggregateIndex& index) const {
    if (is_thorough()) return part.index(index.id).no_cells == NoCells::kTooLittleMemory;
    return CellFinder(snapshot_, table_, index, work_)
        .NeedsRebuild(part, effort_ == Effort::kPatient);
  }

  // Drops its deleted rows, or rebuilds its stale indexes.
  MaybeChore RepairPart(size_t position) const {
    const Part& part = table_.parts[position];
    if (part.moved_rows > 0 ||
        (is_thorough() ? part.deleted_rows > 0
                       : Exceeds(part.deleted_rows, part, kMaxDeletedShare))) {
      return Rewrite(snapshot_, table_, position, work_.memory);
    }
    Chore chore;
    std::vector<const AggregateIndex*> rebuilt;
    for (const AggregateIndex& index : table_.aggregates) {
      STARBIT_ASSIGN_OR_RETURN(const bool stale, HasStaleCells(part, index));
      if (!stale) continue;
      rebuilt.push_back(&index);
      chore.stale_cells.push_back(index.id);
    }
    for (const Index& index : table_.indexes) {
      STARBIT_ASSIGN_OR_RETURN(const bool stale,
                               NeedsRebuild(snapshot_, table_, part, index, effort_, work_));
      const auto needs_it = [&](const AggregateIndex* cells) {
        return cells->GroupsBy(index.schema.id) && !PendingEntries(index, part).empty();
      };
      if (!stale && std::ranges::none_of(rebuilt, needs_it)) continue;
      chore.stale_indexes.push_back(index);
      STARBIT_ASSIGN_OR_RETURN(const bool strays,
                               MakesStrays(snapshot_, table_, part, index, work_));
      if (strays && is_thorough()) return Rewrite(snapshot_, table_, position, work_.memory);
      chore.leaves_strays |= strays;
    }
    if (chore.is_merge()) return std::nullopt;
    chore.parts = {position};
    return chore;
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const Effort effort_;
  const WorkContext& work_;
  const StandingOf standing_;
  const PartLimits limits_;
};

}  // namespace

// The other half is for encoding, and for the query that feeds the part.
uint64_t MaxPartBytes(const MemoryBudget& memory) {
  return std::min(kMaxPartMemoryBytes, memory.limit_bytes() / 2);
}

StatusOr<std::optional<Chore>> PickChore(const Snapshot& snapshot, const Table& table,
                                         Effort effort, const WorkContext& work,
                                         StandingOf standing) {
  return Policy(snapshot, table, effort, work, standing).Pick();
}

std::optional<Chore> PickMergeOfNewParts(const Snapshot& snapshot, const Table& table, Version base,
                                         const MemoryBudget& memory) {
  Chore chore{PickMerge(table, LimitsFor(snapshot, table, memory), false,
                        [&](const Part& part) { return part.file.name.creator >= base; })};
  if (chore.parts.empty()) return std::nullopt;
  return chore;
}

}  // namespace starbit
