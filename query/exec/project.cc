#include "query/exec/build_operator.h"
#include "query/exec/forward_offers.h"
#include "query/exec/operators.h"
#include "query/exec/projection.h"

namespace starbit {
namespace {

std::vector<ExprPtr> ExprsOf(const ProjectNode& node) {
  std::vector<ExprPtr> exprs;
  exprs.reserve(node.columns.size());
  for (const NamedExpr& column : node.columns) exprs.push_back(column.expr);
  return exprs;
}

class ProjectOperator final : public Operator {
 public:
  ProjectOperator(const ProjectNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        projection_(ExprsOf(node), node.inputs[0]->Outputs(), context.EvaluationMemory()) {}

  void OfferFilter(const ExprPtr& predicate) override {
    ForwardFilter(
        predicate, [&](ColumnId column) { return SourceOf(column); }, *input_);
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    ForwardKeys(
        columns, keys, [&](ColumnId column) { return SourceOf(column); }, *input_);
  }

  void OfferBound(const BoundOffer& offer) override {
    ForwardBound(
        offer, [&](ColumnId column) { return SourceOf(column); }, *input_);
  }

  std::optional<Value> BestKeyOf(size_t task) const override { return input_->BestKeyOf(task); }

  void WantOnlyCount() override {
    if (node_.columns.empty()) input_->WantOnlyCount();
  }

  void AcceptNarrow() override { input_->AcceptNarrow(); }
  std::vector<IntRange> BoundsByTask(ColumnId column) const override {
    const ExprPtr source = SourceOf(column);
    if (source->kind != ExprKind::kColumn) return {};
    return input_->BoundsByTask(source->column);
  }

  StatusOr<size_t> Prepare() override { return input_->Prepare(); }

  Status Run(size_t task, size_t worker, Emit emit) override {
    return input_->Run(task, worker, [&](const Chunk& chunk) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(const Chunk output, projection_.Evaluate(chunk));
      return emit(output);
    });
  }

  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  ExprPtr SourceOf(ColumnId column) const {
    return node_.columns[PositionOf(column, node_.Outputs())].expr;
  }

  const ProjectNode& node_;
  const ExecContext& context_;
  const OperatorPtr input_;
  const Projection projection_;
};

}  // namespace

OperatorPtr MakeProjectOperator(const ProjectNode& node, const ExecContext& context) {
  return std::make_unique<ProjectOperator>(node, context);
}

}  // namespace starbit
