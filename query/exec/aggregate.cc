#include <algorithm>
#include <atomic>
#include <cmath>
#include <memory>
#include <numeric>

#include "compute/aggregate/distinct_aggregation.h"
#include "compute/spill/chunk_store.h"
#include "compute/vectors/row_sequence.h"
#include "index/key_set.h"
#include "query/exec/aggregate_inputs.h"
#include "query/exec/clusters.h"
#include "query/exec/consume.h"
#include "query/exec/enough_groups.h"
#include "query/exec/forward_offers.h"
#include "query/exec/operators.h"

namespace starbit {
namespace {

// Fewer groups fit the cache.
constexpr double kLeastStreamedGroups = 1 << 16;
constexpr double kMostGroupsInArrays = 1 << 21;

// A plain GROUP BY is one grouping set. A set within a larger one does not see the input: it merges
// the partial groups of the larger, so that each level of a ROLLUP costs less than the one before.
//
// The partial phase stops short of all that, and emits the stages of the sets that saw the input.
// A last column holds the number of each chunk's stage, so the final phase can go on from there.
//
// With many groups and a clustered key, a plain GROUP BY streams: each task runs one of the input
// and emits the groups that are complete, and the last to end emits the rest.
class AggregateOperator final : public Operator {
 public:
  AggregateOperator(const AggregateNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        input_(BuildInputOfAggregate(node, context)),
        arguments_(node, context),
        finished_(context.work, "grouping sets"),
        sequence_(context.work.threads) {}

  void OfferFilter(const ExprPtr& predicate) override {
    if (ColumnsOf(*predicate).empty()) return;
    ForwardFilter(
        predicate, [this](ColumnId column) { return GroupOf(column); }, *input_);
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    if (columns.size() == 1 && node_.groups.size() == 1 && GroupOf(columns[0]) != nullptr) {
      most_groups_ = std::min(most_groups_, static_cast<double>(keys->size()));
    }
    ForwardKeys(
        columns, keys, [this](ColumnId column) { return GroupOf(column); }, *input_);
  }

  StatusOr<size_t> Prepare() override {
    if (OnlyCountsRows()) input_->WantOnlyCount();
    if (node_.phase == AggregatePhase::kFinal) {
      AddSets();
      STARBIT_RETURN_IF_ERROR(MergeStages());
    } else {
      STARBIT_ASSIGN_OR_RETURN(const size_t tasks, PrepareInput());
      if (stream_) return open_tasks_ = tasks;
      STARBIT_RETURN_IF_ERROR(context_.work.ParallelFor(
          tasks, [&](size_t task, size_t worker) { return ConsumeTask(task, worker); }));
    }
    input_ = nullptr;
    if (node_.phase == AggregatePhase::kPartial) return ExportStages();
    if (node_.grouping_sets.empty()) {
      STARBIT_RETURN_IF_ERROR(sets_[0].aggregation->AddDistinctRows());
      return sets_[0].aggregation->groups().Finish();
    }
    for (GroupingSet& set : sets_) STARBIT_RETURN_IF_ERROR(FinishSet(set));
    return finished_.Finish();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (stream_) return StreamTask(task, worker, emit);
    if (!node_.grouping_sets.empty() || node_.phase == AggregatePhase::kPartial) {
      return finished_.EmitPiece(task, emit);
    }
    return sets_[0].aggregation->groups().EmitPiece(task, emit);
  }

  bool HasUnboundedTasks() const override { return stream_.has_value(); }

 private:
  struct GroupingSet {
    Chunk KeysAmong(const Chunk& all) const {
      Chunk own{.rows = all.rows};
      for (const uint32_t key : keys) own.columns.push_back(all.columns[key]);
      return own;
    }

    size_t number;               // Among the node's sets.
    std::vector<uint32_t> keys;  // Positions in the node's groups, sorted and distinct.
    std::unique_ptr<DistinctAggregation> aggregation;
    const GroupingSet* parent = nullptr;
  };

  void AddSets() {
    for (const std::vector<uint32_t>& keys : node_.grouping_sets) AddSet(keys);
    if (sets_.empty()) {
      std::vector<uint32_t> all(node_.groups.size());
      std::iota(all.begin(), all.end(), 0);
      AddSet(std::move(all));
    }
    std::stable_sort(sets_.begin(), sets_.end(), [](const GroupingSet& a, const GroupingSet& b) {
      return a.keys.size() > b.keys.size();
    });
    // Distinct values cannot be told from states.
    if (arguments_.distinct().empty()) ChooseParents();
  }

  void AddSet(std::vector<uint32_t> keys) {
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    AggregationSpec spec{.aggregates = arguments_.specs()};
    for (const uint32_t key : keys) spec.keys.push_back(node_.groups[key].expr->type);
    sets_.push_back({sets_.size(), std::move(keys),
                     std::make_unique<DistinctAggregation>(spec, arguments_.distinct(),
                                                           context_.work, hints_)});
  }

  void ChooseParents() {
    for (auto set = sets_.begin(); set != sets_.end(); ++set) {
      for (auto other = sets_.begin(); other != set; ++other) {
        if (std::includes(other->keys.begin(), other->keys.end(), set->keys.begin(),
                          set->keys.end())) {
          set->parent = &*other;
        }
      }
    }
  }

  ExprPtr GroupOf(ColumnId column) const {
    if (!node_.grouping_sets.empty()) return nullptr;
    for (const NamedExpr& group : node_.groups) {
      if (group.id == column) return group.expr;
    }
    return nullptr;
  }

  bool OnlyCountsRows() const {
    return node_.groups.empty() &&
           std::all_of(node_.aggregates.begin(), node_.aggregates.end(),
                       [](const AggregateCall& call) { return !call.argument && !call.filter; });
  }

  StatusOr<size_t> PrepareInput() {
    std::vector<ExprPtr> keys;
    for (const NamedExpr& group : node_.groups) keys.push_back(group.expr);
    keys_.emplace(keys, node_.inputs[0]->Outputs(), context_.EvaluationMemory());
    input_->AcceptNarrow();
    if (arguments_.distinct().empty()) {
      input_->OfferSummary({node_.groups, node_.aggregates,
                            std::bind_front(&AggregateOperator::ConsumeSummary, this)});
    }
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, input_->Prepare());

    const Settings& settings = context_.settings;
    const bool is_whole = node_.phase == AggregatePhase::kWhole;
    // Estimates take a function to have as many values as its column.
    const bool has_bare_keys = std::ranges::all_of(
        keys, [](const ExprPtr& key) { return key->kind == ExprKind::kColumn; });
    const double offered_share = std::min(1.0, most_groups_ / std::max(1.0, node_.estimated_rows));
    hints_ = {.of_groups = {std::max(0.0, node_.inputs[0]->estimated_rows * offered_share),
                            settings.Allows("dense_groups")},
              .groups = has_bare_keys ? std::max(1.0, node_.estimated_rows) : 1,
              .uses_bitsets = is_whole && settings.Allows("distinct_bitsets")};
    if (is_whole && node_.grouping_sets.empty() && settings.Allows("cluster_groups"))
      ChooseClusters(keys);
    AddSets();
    return tasks;
  }

  void ChooseClusters(std::vector<ExprPtr> keys) {
    const auto key_of = [](const std::optional<Clusters>& found) {
      return found ? std::optional(found->key) : std::nullopt;
    };
    // A part of a sum of 128 bits can overflow where the whole does not.
    const auto is_wide_sum = [](const AggregateSpec& spec) {
      return spec.argument.representation() == Representation::kInt128 &&
             !IgnoresDuplicates(spec.kind);
    };
    // Several keys must be hashed to be streamed, so arrays are better where they are well filled.
    const bool suits_arrays =
        keys.size() > 1 && hints_.of_groups.uses_arrays &&
        node_.estimated_rows <= std::min(kMostGroupsInArrays, hints_.of_groups.rows / 4);
    if (arguments_.distinct().empty() && node_.estimated_rows >= kLeastStreamedGroups &&
        !suits_arrays && std::ranges::none_of(arguments_.specs(), is_wide_sum)) {
      stream_ = FindClusters(*input_, keys);
      hints_.of_groups.clustered_key = key_of(stream_);
    }
    for (const std::vector<size_t>& calls : arguments_.distinct()) {
      keys.push_back(node_.aggregates[calls[0]].argument);
      hints_.clustered_keys.push_back(
          key_of(distinct_clusters_.emplace_back(FindClusters(*input_, keys))));
      keys.pop_back();
    }
  }

  Status ConsumeChunk(const Chunk& chunk, size_t task, size_t worker) {
    STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
    STARBIT_ASSIGN_OR_RETURN(const Chunk keys, keys_->EvaluateEncoded(chunk, /*keeps_codes=*/true));
    STARBIT_ASSIGN_OR_RETURN(const AggregateInputs::Values values,
                             arguments_.Evaluate(chunk, sequence_.Take(worker, task, chunk.rows)));
    if (node_.grouping_sets.empty()) return sets_[0].aggregation->Add(worker, keys, values.inputs);
    for (const GroupingSet& set : sets_) {
      if (set.parent != nullptr) continue;
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_RETURN_IF_ERROR(set.aggregation->Add(worker, set.KeysAmong(keys), values.inputs));
    }
    return OkStatus();
  }

  Status ConsumeSummary(const SummaryOffer::Summary& summary, size_t worker) {
    STARBIT_ASSIGN_OR_RETURN(const Chunk keys,
                             keys_->EvaluateEncoded(summary.rows, /*keeps_codes=*/true));
    for (const GroupingSet& set : sets_) {
      if (set.parent != nullptr) continue;
      Chunk partial = set.KeysAmong(keys);
      partial.columns.insert(partial.columns.end(), summary.states.begin(), summary.states.end());
      STARBIT_RETURN_IF_ERROR(set.aggregation->groups().Merge(worker, partial));
    }
    return OkStatus();
  }

  Status ConsumeTask(size_t task, size_t worker) {
    STARBIT_RETURN_IF_ERROR(input_->Run(
        task, worker, [&](const Chunk& chunk) { return ConsumeChunk(chunk, task, worker); }));
    for (size_t list = 0; list < distinct_clusters_.size(); ++list) {
      if (const std::optional<Clusters>& clusters = distinct_clusters_[list]) {
        STARBIT_RETURN_IF_ERROR(
            sets_[0].aggregation->EndCluster(list, worker, clusters->own[task]));
      }
    }
    return OkStatus();
  }

  Status StreamTask(size_t task, size_t worker, Emit emit) {
    Aggregation& groups = sets_[0].aggregation->groups();
    STARBIT_RETURN_IF_ERROR(ConsumeTask(task, worker));
    STARBIT_RETURN_IF_ERROR(groups.EndCluster(worker, stream_->own[task], emit));
    if (--open_tasks_ > 0) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const size_t pieces, groups.Finish());
    for (size_t piece = 0; piece < pieces; ++piece)
      STARBIT_RETURN_IF_ERROR(groups.EmitPiece(piece, emit));
    return OkStatus();
  }

  std::vector<Aggregation*> Stages() const {
    std::vector<Aggregation*> stages;
    for (const GroupingSet& set : sets_) {
      if (set.parent != nullptr) continue;
      for (size_t i = 0; i < set.aggregation->stage_count(); ++i) {
        stages.push_back(&set.aggregation->stage(i));
      }
    }
    return stages;
  }

  StatusOr<size_t> ExportStages() {
    constexpr size_t kSliceRows = 8 * kChunkRows;
    int64_t number = 0;
    for (Aggregation* stage : Stages()) {
      const auto keep = [&](const Chunk& partial, size_t /*worker*/) -> Status {
        for (size_t first = 0; first < partial.rows; first += kSliceRows) {
          Chunk slice = partial.Slice(first, std::min(kSliceRows, partial.rows - first));
          slice.columns.push_back(Vector::Repeat(Value::BigInt(number), slice.rows));
          STARBIT_RETURN_IF_ERROR(finished_.Add(number, slice));
        }
        return OkStatus();
      };
      STARBIT_RETURN_IF_ERROR(stage->EmitAll(std::nullopt, keep));
      ++number;
    }
    sets_.clear();
    return finished_.Finish();
  }

  Status MergeStages() {
    const std::vector<Aggregation*> stages = Stages();
    return ConsumeAll(*input_, context_, [&](Chunk partial, size_t /*task*/, size_t worker) {
      uint64_t number = stages.size();
      if (!partial.columns.empty() && partial.columns.back().type() == TypeId::kBigInt) {
        number = partial.columns.back().Get(0).As<uint64_t>();
        partial.columns.pop_back();
      }
      if (number >= stages.size() || !stages[number]->CanMerge(partial)) {
        return InvalidArgument("the partial groups of a step do not suit their aggregates");
      }
      return stages[number]->Merge(worker, partial);
    });
  }

  Status FinishSet(GroupingSet& set) {
    const std::unique_ptr<DistinctAggregation> aggregation = std::move(set.aggregation);
    STARBIT_RETURN_IF_ERROR(aggregation->AddDistinctRows());
    const auto keep = [&](const Chunk& groups) {
      return finished_.Add(set.number, OutputOf(set, groups));
    };
    const auto feed = [&](const Chunk& partial, size_t worker) {
      return FeedChildren(set, partial, worker);
    };
    const bool has_children = std::any_of(
        sets_.begin(), sets_.end(), [&](const GroupingSet& other) { return other.parent == &set; });
    return has_children ? aggregation->groups().EmitAll(keep, feed)
                        : aggregation->groups().EmitAll(keep, std::nullopt);
  }

  Status FeedChildren(const GroupingSet& parent, const Chunk& partial, size_t worker) {
    for (const GroupingSet& child : sets_) {
      if (child.parent != &parent) continue;
      Chunk coarser{.rows = partial.rows};
      for (size_t i = 0; i < partial.columns.size(); ++i) {
        if (i >= parent.keys.size() ||
            std::binary_search(child.keys.begin(), child.keys.end(), parent.keys[i])) {
          coarser.columns.push_back(partial.columns[i]);
        }
      }
      STARBIT_RETURN_IF_ERROR(child.aggregation->groups().Merge(worker, coarser));
    }
    return OkStatus();
  }

  Chunk OutputOf(const GroupingSet& set, const Chunk& groups) const {
    Chunk output{.rows = groups.rows};
    auto next = groups.columns.begin();
    for (uint32_t key = 0; key < node_.groups.size(); ++key) {
      const bool is_grouped = std::binary_search(set.keys.begin(), set.keys.end(), key);
      output.columns.push_back(
          is_grouped ? *next++
                     : Vector::Repeat(Value::Null(node_.groups[key].expr->type), groups.rows));
    }
    output.columns.insert(output.columns.end(), next, groups.columns.end());
    if (node_.set_column.has_value()) {
      output.columns.push_back(
          Vector::Repeat(Value::BigInt(static_cast<int64_t>(set.number)), groups.rows));
    }
    return output;
  }

  const AggregateNode& node_;
  const ExecContext& context_;
  OperatorPtr input_;  // Dropped once it is consumed, with the memory that it holds.
  const AggregateInputs arguments_;
  std::vector<GroupingSet> sets_;  // Each after its parent.
  ChunkStore finished_;
  std::optional<Projection> keys_;
  RowSequence sequence_;
  double most_groups_ = HUGE_VAL;  // Once a join has offered its keys.
  DistinctHints hints_;
  std::vector<std::optional<Clusters>> distinct_clusters_;  // For each list of DISTINCT calls.
  std::optional<Clusters> stream_;
  std::atomic<size_t> open_tasks_ = 0;
};

}  // namespace

OperatorPtr MakeAggregateOperator(const AggregateNode& node, const ExecContext& context) {
  return std::make_unique<AggregateOperator>(node, context);
}

}  // namespace starbit
