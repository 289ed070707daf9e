#include <algorithm>
#include <memory>
#include <numeric>

#include "compute/aggregate/distinct_aggregation.h"
#include "compute/chunk_store.h"
#include "compute/row_sequence.h"
#include "query/exec/aggregate_inputs.h"
#include "query/exec/consume.h"
#include "query/exec/enough_groups.h"
#include "query/exec/forward_offers.h"
#include "query/exec/operators.h"

namespace starbit {
namespace {

// A plain GROUP BY is one grouping set. A set within a larger one does not see the input: it merges
// the partial groups of the larger, so that each level of a ROLLUP costs less than the one before.
//
// The partial phase stops short of all that, and emits the stages of the sets that saw the input.
// A last column holds the number of each chunk's stage, so the final phase can go on from there.
class AggregateOperator final : public Operator {
 public:
  AggregateOperator(const AggregateNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        input_(BuildInputOfAggregate(node, context)),
        arguments_(node, context),
        finished_(context.work, "grouping sets") {
    for (const std::vector<uint32_t>& keys : node.grouping_sets) AddSet(keys);
    if (sets_.empty()) {
      std::vector<uint32_t> all(node.groups.size());
      std::iota(all.begin(), all.end(), 0);
      AddSet(std::move(all));
    }
    std::stable_sort(sets_.begin(), sets_.end(), [](const GroupingSet& a, const GroupingSet& b) {
      return a.keys.size() > b.keys.size();
    });
    // Distinct values cannot be told from states.
    if (arguments_.distinct().empty()) ChooseParents();
  }

  void OfferFilter(const ExprPtr& predicate) override {
    if (ColumnsOf(*predicate).empty()) return;
    ForwardFilter(
        predicate, [this](ColumnId column) { return GroupOf(column); }, *input_);
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    ForwardKeys(
        columns, keys, [this](ColumnId column) { return GroupOf(column); }, *input_);
  }

  StatusOr<size_t> Prepare() override {
    if (OnlyCountsRows()) input_->WantOnlyCount();
    STARBIT_RETURN_IF_ERROR(node_.phase == AggregatePhase::kFinal ? MergeStages() : ConsumeInput());
    input_ = nullptr;
    if (node_.phase == AggregatePhase::kPartial) return ExportStages();
    if (node_.grouping_sets.empty()) {
      STARBIT_RETURN_IF_ERROR(sets_[0].aggregation->AddDistinctRows());
      return sets_[0].aggregation->groups().Finish();
    }
    for (GroupingSet& set : sets_) STARBIT_RETURN_IF_ERROR(FinishSet(set));
    return finished_.Finish();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    if (!node_.grouping_sets.empty() || node_.phase == AggregatePhase::kPartial) {
      return finished_.EmitPiece(task, emit);
    }
    return sets_[0].aggregation->groups().EmitPiece(task, emit);
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  struct GroupingSet {
    size_t number;               // Among the node's sets.
    std::vector<uint32_t> keys;  // Positions in the node's groups, sorted and distinct.
    std::unique_ptr<DistinctAggregation> aggregation;
    const GroupingSet* parent = nullptr;
  };

  void AddSet(std::vector<uint32_t> keys) {
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    AggregationSpec spec{.aggregates = arguments_.specs()};
    for (const uint32_t key : keys) spec.keys.push_back(node_.groups[key].expr->type);
    sets_.push_back(
        {sets_.size(), std::move(keys),
         std::make_unique<DistinctAggregation>(spec, arguments_.distinct(), context_.work)});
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

  Status ConsumeInput() {
    std::vector<ExprPtr> key_exprs;
    for (const NamedExpr& group : node_.groups) key_exprs.push_back(group.expr);
    const Projection key_projection(key_exprs, node_.inputs[0]->Outputs());
    RowSequence sequence(context_.work.threads);
    const auto consume = [&](const Chunk& chunk, size_t task, size_t worker) -> Status {
      STARBIT_ASSIGN_OR_RETURN(const Chunk keys, key_projection.Evaluate(chunk));
      STARBIT_ASSIGN_OR_RETURN(const AggregateInputs::Values values,
                               arguments_.Evaluate(chunk, sequence.Take(worker, task, chunk.rows)));
      if (node_.grouping_sets.empty())
        return sets_[0].aggregation->Add(worker, keys, values.inputs);
      for (const GroupingSet& set : sets_) {
        if (set.parent != nullptr) continue;
        Chunk own_keys{.rows = keys.rows};
        for (const uint32_t key : set.keys) own_keys.columns.push_back(keys.columns[key]);
        STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
        STARBIT_RETURN_IF_ERROR(set.aggregation->Add(worker, own_keys, values.inputs));
      }
      return OkStatus();
    };
    return ConsumeAll(*input_, context_, consume);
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
};

}  // namespace

OperatorPtr MakeAggregateOperator(const AggregateNode& node, const ExecContext& context) {
  return std::make_unique<AggregateOperator>(node, context);
}

}  // namespace starbit
