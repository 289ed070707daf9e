#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "query/exec/build_operator.h"
#include "query/exec/forward_offers.h"
#include "query/exec/operators.h"

namespace starbit {
namespace {

class FilterOperator final : public Operator {
 public:
  FilterOperator(const FilterNode& node, const ExecContext& context)
      : context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        predicate_(MakeAnd(node.conjuncts), node.inputs[0]->Outputs(), context.EvaluationMemory()) {
    if (node.inputs[0]->kind == PlanKind::kFileScan) input_->OfferFilter(MakeAnd(node.conjuncts));
  }

  void OfferFilter(const ExprPtr& predicate) override { input_->OfferFilter(predicate); }
  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    input_->OfferKeys(columns, keys);
  }
  void OfferBound(const BoundOffer& offer) override { ForwardBoundPastFilter(offer, *input_); }
  std::optional<Value> BestKeyOf(size_t task) const override { return input_->BestKeyOf(task); }

  void AcceptNarrow() override { input_->AcceptNarrow(); }
  std::vector<IntRange> BoundsByTask(ColumnId column) const override {
    return input_->BoundsByTask(column);
  }

  StatusOr<size_t> Prepare() override { return input_->Prepare(); }

  Status Run(size_t task, size_t worker, Emit emit) override {
    return input_->Run(task, worker, [&](const Chunk& chunk) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      const Buffer rows(chunk.rows * sizeof(uint32_t));
      STARBIT_ASSIGN_OR_RETURN(const size_t kept, predicate_.Select(chunk, rows.as<uint32_t>()));
      if (kept == 0) return OkStatus();
      return kept == chunk.rows ? emit(chunk) : emit(chunk.Take({rows.as<uint32_t>(), kept}));
    });
  }

  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  const ExecContext& context_;
  const OperatorPtr input_;
  const Evaluator predicate_;
};

}  // namespace

OperatorPtr MakeFilterOperator(const FilterNode& node, const ExecContext& context) {
  return std::make_unique<FilterOperator>(node, context);
}

}  // namespace starbit
