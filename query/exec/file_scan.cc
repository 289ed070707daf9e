#include "query/exec/file_scan.h"

#include <algorithm>
#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "formats/external_table.h"
#include "query/exec/may_hold.h"

namespace starbit {
namespace {

// Each piece is a task, unless the table shares out its own work.
class FileScanOperator final : public Operator {
 public:
  FileScanOperator(const FileScanNode& node, const ExecContext& context)
      : files_(*node.files),
        ids_(node.Outputs()),
        is_one_task_(files_.reads_in_parallel()),
        context_(context) {
    for (const ScanColumn& column : node.columns) {
      const Field& field = files_.fields()[column.source];
      positions_.push_back(column.source);
      columns_.push_back({.name = field.name, .type = field.type});
    }
  }

  void OfferFilter(const ExprPtr& predicate) override {
    if (context_.settings.Allows("prune_files")) filters_.push_back(predicate);
  }

  void OfferSummary(const SummaryOffer& offer) override {
    const auto is_extreme = [](const AggregateCall& call) {
      return (call.kind == AggregateKind::kMin || call.kind == AggregateKind::kMax) &&
             call.argument->kind == ExprKind::kColumn && call.filter == nullptr &&
             call.more_arguments.empty();
    };
    if (offer.groups.empty() && std::ranges::all_of(offer.calls, is_extreme) &&
        context_.settings.Allows("prune_files"))
      extremes_ = offer.calls;
  }

  StatusOr<size_t> Prepare() override {
    const ExprPtr filter = MakeAnd(filters_);
    const std::vector<ColumnId> tested = extremes_.empty() ? ColumnsOf(*filter) : ids_;
    std::vector<size_t> positions(tested.size());
    for (size_t i = 0; i < tested.size(); ++i)
      positions[i] = positions_[PositionOf(tested[i], ids_)];
    const auto may_pass = [&](std::span<const ValueBounds> bounds) {
      return MayHold(filter, tested, bounds);
    };
    std::vector<std::vector<ExternalTable::Piece>> by_source(files_.source_count());
    STARBIT_RETURN_IF_ERROR(
        context_.work.ParallelFor(by_source.size(), [&](size_t source, size_t) -> Status {
          STARBIT_ASSIGN_OR_RETURN(by_source[source],
                                   files_.PiecesOf(source, positions, may_pass, context_.work));
          return OkStatus();
        }));
    for (const auto& own : by_source) pieces_.insert(pieces_.end(), own.begin(), own.end());
    if (!extremes_.empty() && filters_.empty()) STARBIT_RETURN_IF_ERROR(FindExtremes());
    context_.counters.scan_tasks += pieces_.size();
    return is_one_task_ || extreme_rows_.rows > 0 ? 1 : pieces_.size();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    if (extreme_rows_.rows > 0) return emit(extreme_rows_);
    ReadContext reading(files_.options(), context_.work);
    reading.is_for_query = true;
    uint64_t counted_bytes = 0;
    const auto pass_on = [&](const Chunk& rows) {
      const uint64_t bytes = reading.progress.bytes_done;
      context_.counters.bytes_read += bytes - std::exchange(counted_bytes, bytes);
      context_.counters.rows_read += rows.rows;
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      return emit(rows);
    };
    for (const ExternalTable::Piece& piece :
         is_one_task_ ? pieces_ : std::span(pieces_).subspan(task, 1)) {
      STARBIT_RETURN_IF_ERROR(files_.Read(piece, positions_, columns_, reading, pass_on));
      ++context_.counters.scan_tasks_done;
    }
    return OkStatus();
  }

  bool HasUnboundedTasks() const override { return true; }

 private:
  // A bound need not be a value, so the piece with the farthest is read to see that it has it.
  StatusOr<bool> Reaches(const ExternalTable::Piece& piece, const ExprPtr& column,
                         const Value& bound) const {
    const size_t i = PositionOf(column->column, ids_);
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr test,
                             MakeCompare(CompareOp::kEqual, column, MakeConstant(bound)));
    const Evaluator evaluator(test, {&ids_[i], 1});
    ReadContext reading(files_.options(), context_.work);
    reading.is_for_query = true;
    bool is_found = false;
    const Status status = files_.Read(
        piece, {&positions_[i], 1}, {&columns_[i], 1}, reading, [&](const Chunk& rows) -> Status {
          const Buffer matches(rows.rows * sizeof(uint32_t));
          STARBIT_ASSIGN_OR_RETURN(is_found, evaluator.Select(rows, matches.as<uint32_t>()));
          return is_found ? absl::CancelledError("it is found") : OkStatus();
        });
    if (is_found || status.ok()) return is_found;
    return status;
  }

  // Leaves the pieces to be read unless their bounds give every extreme.
  Status FindExtremes() {
    std::vector<std::vector<Value>> found(ids_.size());
    for (size_t i = 0; i < ids_.size(); ++i)
      found[i].assign(extremes_.size(), Value::Null(columns_[i].type));
    std::atomic<size_t> reached = 0;
    STARBIT_RETURN_IF_ERROR(
        context_.work.ParallelFor(extremes_.size(), [&](size_t row, size_t) -> Status {
          const AggregateCall& call = extremes_[row];
          const size_t i = PositionOf(call.argument->column, ids_);
          const int sign = call.kind == AggregateKind::kMax ? 1 : -1;
          const ExternalTable::Piece* best = nullptr;
          for (const ExternalTable::Piece& piece : pieces_) {
            if (piece.bounds.empty()) return OkStatus();
            const Value& bound = sign > 0 ? piece.bounds[i].max : piece.bounds[i].min;
            if (bound.is_null()) return OkStatus();
            if (best != nullptr && sign * CompareValues(bound, found[i][row]) <= 0) continue;
            best = &piece;
            found[i][row] = bound;
          }
          // Zeros of either sign are equal, so such a bound may not be the value itself.
          if (best == nullptr ||
              (columns_[i].type.is_floating() && found[i][row].As<double>() == 0))
            return OkStatus();
          STARBIT_ASSIGN_OR_RETURN(const bool is_reached,
                                   Reaches(*best, call.argument, found[i][row]));
          reached += is_reached ? 1 : 0;
          return OkStatus();
        }));
    if (reached < extremes_.size()) return OkStatus();
    pieces_.clear();
    extreme_rows_.rows = extremes_.size();
    for (size_t i = 0; i < ids_.size(); ++i)
      extreme_rows_.columns.push_back(Vector::Of(columns_[i].type, found[i]));
    return OkStatus();
  }

  const ExternalTable& files_;
  const std::vector<ColumnId> ids_;
  const bool is_one_task_;
  const ExecContext& context_;
  std::vector<size_t> positions_;
  std::vector<ColumnSchema> columns_;
  std::vector<ExprPtr> filters_;
  std::span<const AggregateCall> extremes_;  // If set, all that is wanted of the rows.
  Chunk extreme_rows_;                       // One for each of those, which stand for all rows.
  std::vector<ExternalTable::Piece> pieces_;
};

}  // namespace

OperatorPtr MakeFileScanOperator(const FileScanNode& node, const ExecContext& context) {
  return std::make_unique<FileScanOperator>(node, context);
}

}  // namespace starbit
