#include "query/exec/scan/value_counts.h"

#include <algorithm>
#include <array>
#include <deque>

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>

#include "index/costs.h"
#include "joinindex/entry_counts.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/profile.h"
#include "query/exec/scan/attribute_gatherer.h"
#include "query/exec/scan/describe_scan.h"
#include "query/exec/scan/row_finder.h"
#include "query/plan/describe_node.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

// Nearly every value has turned up once this many rows a value were selected.
constexpr double kRowsToMeetValue = 8;

enum class Way : uint8_t { kSizes, kBitmaps, kRows };

class ValueCountsOperator final : public Operator {
 public:
  ValueCountsOperator(const ValueCountsNode& node, const ExecContext& context)
      : node_(node),
        input_{*node.inputs[0]->As<ScanNode>(), offers_, context},
        index_(*FindIndexOfOutput(input_.node, SnapshotCatalog(*context.snapshot))),
        gatherer_(input_, input_.node.outputs) {}

  void OfferFilter(const ExprPtr& predicate) override { offers_.filters.push_back(predicate); }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    offers_.keys.push_back({columns, keys});
  }

  StatusOr<size_t> Prepare() override {
    STARBIT_RETURN_IF_ERROR(ChooseWays());
    const ExecContext& context = input_.context;
    STARBIT_RETURN_IF_ERROR(context.work.ParallelFor(
        parts_.size(), [&](size_t part, size_t) { return Load(parts_[part]); }));
    if (CountParts(Way::kRows) > 0) STARBIT_RETURN_IF_ERROR(gatherer_.Load());
    (index_.schema.is_join_index() ? context.counters.join_index_uses
                                   : context.counters.bitmap_index_uses) +=
        parts_.size() - CountParts(Way::kRows);
    if (context.profile != nullptr) {
      context.profile->SetDetails(node_, Describe());
    }
    return 1 + tasks_.size();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (task == 0) return EmitSizes(emit);
    const auto [part, scan_task] = tasks_[task - 1];
    if (part->way == Way::kBitmaps) return CountByBitmaps(*part, scan_task, worker, emit);
    return finder_->Run(scan_task, worker, [&](Chunk& chunk) {
      gatherer_.Apply(chunk);
      if (node_.rows) chunk.columns.push_back(Vector::Repeat(Value::BigInt(1), chunk.rows));
      return emit(chunk);
    });
  }

  bool HasUnboundedTasks() const override { return false; }

  Status ChooseWays() {
    const SharedList<Part>& parts = input_.table().parts;
    MemoryBudget& budget = input_.context.work.memory;
    if (const std::optional<bool> drops_unmatched = JoinsOnlyTheIndexPath()) {
      drops_unmatched_ = *drops_unmatched;
      for (const Part& part : parts) parts_.emplace_back(part, budget);
      return OkStatus();
    }
    STARBIT_ASSIGN_OR_RETURN(finder_, RowFinder::Plan(input_, gatherer_.fact_columns()));
    for (size_t task = 0; task < finder_->tasks(); ++task) {
      const RowFinder::TaskRows rows = finder_->RowsOf(task);
      if (parts_.empty() || &parts_.back().part != &rows.part) {
        STARBIT_RETURN_IF_ERROR(ChooseWay(rows, parts_.emplace_back(rows.part, budget)));
      }
      if (parts_.back().way != Way::kSizes) tasks_.emplace_back(&parts_.back(), task);
    }
    return OkStatus();
  }

  std::vector<std::string> Describe() const {
    std::vector<std::string> ways;
    for (const auto& [way, name] :
         {std::pair(Way::kSizes, "sizes"), std::pair(Way::kBitmaps, "bitmaps"),
          std::pair(Way::kRows, "reading rows")}) {
      if (const size_t count = CountParts(way); count > 0) {
        ways.push_back(StrCat("by ", name, " in ", count, count == 1 ? " part" : " parts"));
      }
    }
    const std::string name = QuoteName(index_.schema.name);
    std::vector<std::string> lines = {
        CountParts(Way::kRows) < parts_.size()
            ? StrCat("Counts from index ", name, ": ", absl::StrJoin(ways, ", "))
            : StrCat("Not using ", name, " to count: ",
                     parts_.empty() ? "no row is left" : "reading the selected rows is cheaper"),
        DescribeNode(input_.node, input_.context.plan, SnapshotCatalog(input_.snapshot()))};
    for (const std::string& detail : DescribeScan(input_, finder_.get()))
      lines.push_back("  " + detail);
    return lines;
  }

 private:
  struct CountedPart {
    CountedPart(const Part& stored, MemoryBudget& budget)
        : part(stored), memory(budget, "counting the rows of an index") {}

    const Part& part;
    MemoryReservation memory;
    Way way = Way::kSizes;
    std::optional<EntryCounter> counter;
    Vector sizes;
    std::vector<std::atomic<bool>> was_found;  // By bitmap, if only the values are wanted.
  };

  size_t CountParts(Way way) const {
    return absl::c_count_if(parts_, [&](const CountedPart& part) { return part.way == way; });
  }

  // If the scan has no condition but the index's own joins, and the index knows which rows they
  // drop: whether they drop those that have no dimension row.
  std::optional<bool> JoinsOnlyTheIndexPath() const {
    if (input_.node.first_morsel || !offers_.filters.empty() || !offers_.keys.empty()) {
      return std::nullopt;
    }
    size_t inner_joins = 0;
    size_t hops = 0;
    for (const ScanNode* scan = &input_.node;; scan = scan->dimensions[0].scan.get(), ++hops) {
      const size_t next_hops = hops < index_.schema.path.size() ? 1 : 0;
      if (!scan->filters.empty() || !scan->joined_filters.empty() ||
          scan->dimensions.size() != next_hops) {
        return std::nullopt;
      }
      if (next_hops == 0) break;
      inner_joins += scan->dimensions[0].keeps_unmatched ? 0 : 1;
    }
    if (inner_joins != 0 && inner_joins != hops) return std::nullopt;
    return inner_joins != 0;
  }

  Status Open(CountedPart& counted) const {
    if (counted.counter) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(
        counted.counter, EntryCounter::Open(input_.snapshot(), input_.table(), counted.part, index_,
                                            input_.context.work));
    return OkStatus();
  }

  Status ChooseWay(const RowFinder::TaskRows& rows, CountedPart& counted) const {
    const RowSelector& selector = rows.access.selector;
    if (selector.KeepsAllLiveRows() && !input_.node.first_morsel) return OkStatus();
    STARBIT_RETURN_IF_ERROR(Open(counted));
    const double selected = rows.access.estimated_rows;
    const uint32_t morsels = (rows.part.rows - 1) / kMorselRows + 1;
    double share = static_cast<double>(selector.end_morsel() - selector.first_morsel()) / morsels;
    if (!node_.rows) {
      const auto values = static_cast<double>(counted.counter->values().size());
      share *= std::min(1.0, values * kRowsToMeetValue / std::max(selected, 1.0));
    }
    const bool is_forced = index_.schema.is_join_index() &&
                           input_.context.settings.join_strategy == JoinStrategy::kJoinIndex;
    const bool is_cheaper =
        counted.counter->Nanos(share) < cost::kScan + selected * cost::kCountedRow;
    counted.way = is_forced || is_cheaper ? Way::kBitmaps : Way::kRows;
    return OkStatus();
  }

  Status Load(CountedPart& counted) const {
    if (counted.way == Way::kRows) return OkStatus();
    STARBIT_RETURN_IF_ERROR(Open(counted));
    EntryCounter& counter = *counted.counter;
    if (counted.way == Way::kSizes) {
      STARBIT_ASSIGN_OR_RETURN(counted.sizes,
                               counter.LiveSizes(input_.snapshot(), input_.context.work));
      return OkStatus();
    }
    counted.was_found = std::vector<std::atomic<bool>>(counter.bitmap_entries().size());
    return counter.Load(counted.memory);
  }

  Status EmitCounts(const EntryCounter& counter, const Vector& counts, Emit emit) const {
    std::vector<uint32_t> present;
    for (uint32_t entry = 0; entry < counts.size(); ++entry) {
      if (counts.data<int64_t>()[entry] > 0 && !(drops_unmatched_ && counter.IsUnmatched(entry))) {
        present.push_back(entry);
      }
    }
    Chunk all = {{counter.values()}, counts.size()};
    if (node_.rows) all.columns.push_back(counts);
    for (size_t done = 0; done < present.size(); done += kChunkRows) {
      STARBIT_RETURN_IF_ERROR(input_.context.CheckRunning());
      STARBIT_RETURN_IF_ERROR(emit(
          all.Take(RowSpan(present).subspan(done, std::min(kChunkRows, present.size() - done)))));
    }
    return OkStatus();
  }

  Status EmitSizes(Emit emit) const {
    for (const CountedPart& part : parts_) {
      if (part.way == Way::kSizes)
        STARBIT_RETURN_IF_ERROR(EmitCounts(*part.counter, part.sizes, emit));
    }
    return OkStatus();
  }

  Status CountByBitmaps(CountedPart& part, size_t task, size_t worker, Emit emit) {
    const EntryCounter& counter = *part.counter;
    const RowFinder::TaskRows rows = finder_->RowsOf(task);
    Vector counts = Vector::Repeat(Value::BigInt(0), counter.values().size());
    const std::span by_entry(counts.mutable_data<int64_t>(), counts.size());
    std::vector<uint32_t> bitmaps;
    for (uint32_t morsel = rows.begin_morsel; morsel < rows.end_morsel; ++morsel) {
      STARBIT_RETURN_IF_ERROR(input_.context.CheckRunning());
      bitmaps.clear();
      for (uint32_t i = 0; i < part.was_found.size(); ++i) {
        if (!part.was_found[i].load(std::memory_order_relaxed)) bitmaps.push_back(i);
      }
      if (bitmaps.empty() && !counter.HasLooseRows()) break;
      STARBIT_RETURN_IF_ERROR(rows.access.selector.Mark(
          morsel, finder_->ScratchOf(worker),
          [&](MorselBits& selected) { return counter.Count(selected, bitmaps, by_entry); }));
      for (const uint32_t i : node_.rows ? RowSpan() : RowSpan(bitmaps)) {
        if (by_entry[counter.bitmap_entries()[i]] > 0) part.was_found[i] = true;
      }
    }
    return EmitCounts(counter, counts, emit);
  }

  const ValueCountsNode& node_;
  Offers offers_;
  const ScanInput input_;
  const Index& index_;
  AttributeGatherer gatherer_;
  std::unique_ptr<RowFinder> finder_;  // Null if there is nothing to filter.
  bool drops_unmatched_ = false;
  std::deque<CountedPart> parts_;
  std::vector<std::pair<CountedPart*, size_t>> tasks_;  // With a task of the finder.
};

}  // namespace

OperatorPtr MakeValueCounts(const ValueCountsNode& node, const ExecContext& context) {
  return std::make_unique<ValueCountsOperator>(node, context);
}

StatusOr<std::vector<std::string>> DescribeValueCounts(const ValueCountsNode& node,
                                                       const ExecContext& context) {
  ValueCountsOperator counts(node, context);
  STARBIT_RETURN_IF_ERROR(counts.ChooseWays());
  return counts.Describe();
}

}  // namespace starbit
