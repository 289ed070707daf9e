#include <algorithm>
#include <atomic>

#include "compute/vectors/vector_builder.h"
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

constexpr size_t kFirstStepRows = 128;

// A piece of a text, as from substr, keeps all of it alive, and whoever holds the piece cannot
// tell.
bool HasFarLongerText(const Chunk& input, size_t piece_bytes) {
  return std::ranges::any_of(input.columns, [&](const Vector& column) {
    return !column.is_dictionary() && SampleRowBytes(column) > 4 * piece_bytes;
  });
}

class ProjectOperator final : public Operator {
 public:
  ProjectOperator(const ProjectNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        projection_(ExprsOf(node), node.inputs[0]->Outputs(), context.EvaluationMemory()) {
    for (size_t i = 0; i < node.columns.size(); ++i) {
      const Expr& expr = *node.columns[i].expr;
      if (expr.type.is_string() && expr.kind != ExprKind::kColumn) computed_texts_.push_back(i);
    }
  }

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
      if (!computed_texts_.empty()) return RunWithText(chunk, emit);
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(const Chunk output, projection_.Evaluate(chunk));
      return emit(output);
    });
  }

  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  // Computed text may be far longer than what it is made from. So a few rows go first, and then as
  // many at a time as make a chunk's bytes.
  Status RunWithText(const Chunk& chunk, Emit emit) {
    for (size_t first = 0; first < chunk.rows;) {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      const size_t step = step_rows_.load(std::memory_order_relaxed);
      const Chunk input = chunk.Slice(
          first, step == kChunkRows ? chunk.rows - first : std::min(step, chunk.rows - first));
      first += input.rows;
      STARBIT_ASSIGN_OR_RETURN(Chunk output, projection_.Evaluate(input));
      size_t row_bytes = 0;
      for (const size_t column : computed_texts_) {
        Vector& text = output.columns[column];
        if (text.is_dictionary()) continue;
        const size_t bytes = SampleRowBytes(text);
        if (HasFarLongerText(input, bytes)) text = CopyOf(text);
        row_bytes += bytes;
      }
      if (const size_t rows = ChunkRowsFor(row_bytes); rows != step)
        step_rows_.store(rows, std::memory_order_relaxed);
      STARBIT_RETURN_IF_ERROR(emit(output));
    }
    return OkStatus();
  }

  ExprPtr SourceOf(ColumnId column) const {
    return node_.columns[PositionOf(column, node_.Outputs())].expr;
  }

  const ProjectNode& node_;
  const ExecContext& context_;
  const OperatorPtr input_;
  const Projection projection_;
  std::vector<size_t> computed_texts_;
  std::atomic<size_t> step_rows_ = kFirstStepRows;
};

}  // namespace

OperatorPtr MakeProjectOperator(const ProjectNode& node, const ExecContext& context) {
  return std::make_unique<ProjectOperator>(node, context);
}

}  // namespace starbit
