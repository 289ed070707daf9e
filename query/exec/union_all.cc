#include "query/exec/union_all.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "query/exec/build_operator.h"
#include "query/exec/forward_offers.h"
#include "query/exec/projection.h"

namespace starbit {
namespace {

// Has the tasks of all its inputs, one input after the other.
class UnionAllOperator final : public Operator {
 public:
  UnionAllOperator(const UnionAllNode& node, const ExecContext& context)
      : node_(node), context_(context) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      Branch& branch = branches_.emplace_back();
      branch.input = BuildOperator(*node.inputs[i], context);
      const std::vector<ColumnId> layout = node.inputs[i]->Outputs();
      for (const ColumnId source : node.sources[i]) {
        branch.positions.push_back(PositionOf(source, layout));
      }
    }
  }

  void OfferFilter(const ExprPtr& predicate) override {
    for (size_t i = 0; i < branches_.size(); ++i) {
      ForwardFilter(
          predicate, [&](ColumnId id) { return SourceOf(i, id); }, *branches_[i].input);
    }
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    for (size_t i = 0; i < branches_.size(); ++i) {
      ForwardKeys(
          columns, keys, [&](ColumnId id) { return SourceOf(i, id); }, *branches_[i].input);
    }
  }

  void OfferBound(const BoundOffer& offer) override {
    for (size_t i = 0; i < branches_.size(); ++i) {
      ForwardBound(
          offer, [&](ColumnId id) { return SourceOf(i, id); }, *branches_[i].input);
    }
  }

  std::optional<Value> BestKeyOf(size_t task) const override {
    const Branch& branch = BranchOf(task);
    return branch.input->BestKeyOf(task - branch.first_task);
  }

  void WantOnlyCount() override {
    for (Branch& branch : branches_) {
      branch.input->WantOnlyCount();
      branch.positions.clear();
    }
  }

  StatusOr<size_t> Prepare() override {
    size_t tasks = 0;
    for (Branch& branch : branches_) {
      STARBIT_ASSIGN_OR_RETURN(const size_t count, branch.input->Prepare());
      branch.first_task = tasks;
      tasks += count;
      has_unbounded_tasks_ |= count > 0 && branch.input->HasUnboundedTasks();
    }
    return tasks;
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    const Branch& branch = BranchOf(task);
    return branch.input->Run(task - branch.first_task, worker, [&](const Chunk& chunk) {
      Chunk output{.rows = chunk.rows};
      output.columns.reserve(branch.positions.size());
      for (const size_t position : branch.positions)
        output.columns.push_back(chunk.columns[position]);
      return emit(output);
    });
  }

  bool HasUnboundedTasks() const override { return has_unbounded_tasks_; }

 private:
  struct Branch {
    OperatorPtr input;
    std::vector<size_t> positions;  // Of the union's columns in the input's.
    size_t first_task = 0;
  };

  const Branch& BranchOf(size_t task) const {
    return *std::prev(std::partition_point(branches_.begin(), branches_.end(),
                                           [&](const Branch& b) { return b.first_task <= task; }));
  }

  ExprPtr SourceOf(size_t branch, ColumnId column) const {
    return MakeColumn(node_.sources[branch][PositionOf(column, node_.columns)],
                      context_.plan.columns[column].type);
  }

  const UnionAllNode& node_;
  const ExecContext& context_;
  std::vector<Branch> branches_;
  bool has_unbounded_tasks_ = false;
};

}  // namespace

OperatorPtr MakeUnionAllOperator(const UnionAllNode& node, const ExecContext& context) {
  return std::make_unique<UnionAllOperator>(node, context);
}

}  // namespace starbit
