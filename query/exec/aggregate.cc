#include <deque>

#include "compute/aggregate/aggregation.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/operators.h"
#include "query/exec/projection.h"

namespace starbit {
namespace {

// An aggregate with DISTINCT takes its rows late: they are first grouped by the keys and the
// argument, and each of those groups is then one row for it.
class AggregateOperator final : public Operator {
 public:
  AggregateOperator(const AggregateNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        aggregation_(MakeSpec(node), context.work) {
    for (const AggregateCall& call : node.aggregates) {
      argument_of_.push_back(call.argument == nullptr ? kNoArgument : AddArgument(call.argument));
    }
  }

  StatusOr<size_t> Prepare() override {
    std::deque<DistinctArgument> distinct;
    for (size_t argument = 0; argument < arguments_.size(); ++argument) {
      if (!IsUsedDistinct(argument)) continue;
      AggregationSpec spec{.keys = MakeSpec(node_).keys};
      spec.keys.push_back(arguments_[argument]->type);
      distinct.emplace_back(argument, std::move(spec), context_.work);
    }
    STARBIT_RETURN_IF_ERROR(ConsumeInput(distinct));
    for (; !distinct.empty(); distinct.pop_front()) {
      STARBIT_RETURN_IF_ERROR(AddDistinctRows(distinct.front()));
    }
    return aggregation_.Finish();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    STARBIT_ASSIGN_OR_RETURN(const Chunk groups, aggregation_.Piece(task));
    return emit(groups);
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  static constexpr size_t kNoArgument = -1;

  struct DistinctArgument {
    DistinctArgument(size_t position, AggregationSpec spec, const WorkContext& work)
        : argument(position), rows(std::move(spec), work) {}

    size_t argument;
    Aggregation rows;
  };

  static AggregationSpec MakeSpec(const AggregateNode& node) {
    AggregationSpec spec;
    for (const NamedExpr& group : node.groups) spec.keys.push_back(group.expr->type);
    for (const AggregateCall& call : node.aggregates) {
      spec.aggregates.push_back({call.kind, call.argument ? call.argument->type : Type()});
    }
    return spec;
  }

  size_t AddArgument(const ExprPtr& expr) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (SameExpr(*arguments_[i], *expr)) return i;
    }
    arguments_.push_back(expr);
    return arguments_.size() - 1;
  }

  bool TakesDistinct(size_t call, size_t argument) const {
    return node_.aggregates[call].distinct && argument_of_[call] == argument;
  }

  bool IsUsedDistinct(size_t argument) const {
    for (size_t call = 0; call < argument_of_.size(); ++call) {
      if (TakesDistinct(call, argument)) return true;
    }
    return false;
  }

  Status ConsumeInput(std::deque<DistinctArgument>& distinct) {
    const std::vector<ColumnId> layout = node_.inputs[0]->Outputs();
    std::vector<ExprPtr> key_exprs;
    for (const NamedExpr& group : node_.groups) key_exprs.push_back(group.expr);
    const Projection key_projection(key_exprs, layout);
    const Projection argument_projection(arguments_, layout);
    const Vector star;
    const auto consume = [&](const Chunk& chunk, size_t /*task*/, size_t worker) -> Status {
      STARBIT_ASSIGN_OR_RETURN(Chunk keys, key_projection.Evaluate(chunk));
      STARBIT_ASSIGN_OR_RETURN(const Chunk values, argument_projection.Evaluate(chunk));
      std::vector<const Vector*> arguments(argument_of_.size());
      for (size_t call = 0; call < arguments.size(); ++call) {
        if (node_.aggregates[call].distinct) continue;
        const size_t argument = argument_of_[call];
        arguments[call] = argument == kNoArgument ? &star : &values.columns[argument];
      }
      STARBIT_RETURN_IF_ERROR(aggregation_.Add(worker, keys, arguments));
      for (DistinctArgument& each : distinct) {
        keys.columns.push_back(values.columns[each.argument]);
        STARBIT_RETURN_IF_ERROR(each.rows.Add(worker, keys, {}));
        keys.columns.pop_back();
      }
      return OkStatus();
    };
    return ConsumeAll(*input_, context_, consume);
  }

  Status AddDistinctRows(DistinctArgument& distinct) {
    STARBIT_ASSIGN_OR_RETURN(const size_t pieces, distinct.rows.Finish());
    return context_.work.ParallelFor(pieces, [&](size_t piece, size_t worker) -> Status {
      STARBIT_ASSIGN_OR_RETURN(Chunk keys, distinct.rows.Piece(piece));
      const Vector values = std::move(keys.columns.back());
      keys.columns.pop_back();
      std::vector<const Vector*> arguments(argument_of_.size());
      for (size_t call = 0; call < arguments.size(); ++call) {
        if (TakesDistinct(call, distinct.argument)) arguments[call] = &values;
      }
      return aggregation_.Add(worker, keys, arguments);
    });
  }

  const AggregateNode& node_;
  const ExecContext& context_;
  const OperatorPtr input_;
  std::vector<ExprPtr> arguments_;   // Each different one once.
  std::vector<size_t> argument_of_;  // For each call, its place in `arguments_`.
  Aggregation aggregation_;
};

}  // namespace

OperatorPtr MakeAggregateOperator(const AggregateNode& node, const ExecContext& context) {
  return std::make_unique<AggregateOperator>(node, context);
}

}  // namespace starbit
