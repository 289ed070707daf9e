#include "query/exec/build_operator.h"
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
        projection_(ExprsOf(node), node.inputs[0]->Outputs()) {}

  void OfferFilter(const ExprPtr& predicate) override {
    const std::vector<ColumnId> outputs = node_.Outputs();
    bool computes = false;
    const ExprPtr rewritten = ReplaceNodes(predicate, [&](const ExprPtr& expr) -> ExprPtr {
      if (expr->kind != ExprKind::kColumn) return nullptr;
      const ExprPtr& source = node_.columns[PositionOf(expr->column, outputs)].expr;
      computes |= SkipKeyCasts(source)->kind != ExprKind::kColumn;
      return source;
    });
    // No index serves a computed column, and it would be computed twice.
    if (!computes && !CanFail(*rewritten)) input_->OfferFilter(rewritten);
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    const std::vector<ColumnId> outputs = node_.Outputs();
    std::vector<ColumnId> sources;
    for (const ColumnId column : columns) {
      const ExprPtr& source = SkipKeyCasts(node_.columns[PositionOf(column, outputs)].expr);
      if (source->kind != ExprKind::kColumn) return;
      sources.push_back(source->column);
    }
    input_->OfferKeys(sources, keys);
  }

  void WantOnlyCount() override {
    if (node_.columns.empty()) input_->WantOnlyCount();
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
