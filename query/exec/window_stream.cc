#include "query/exec/window_stream.h"

#include <algorithm>
#include <utility>

#include "compute/eval/evaluator.h"
#include "compute/vectors/concatenate_chunks.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {
namespace {

constexpr int64_t kMostReachedRows = 1 << 16;

// The rows that a call reads, counted from the current one. Nullopt if there is no small bound.
std::optional<IntRange> ReachOf(const WindowCall& call) {
  const auto offset_of = [](const Value& rows, bool backwards) -> std::optional<int64_t> {
    const auto count = rows.As<int64_t>();
    if (count > kMostReachedRows || count < -kMostReachedRows) return std::nullopt;
    return backwards ? -count : count;
  };
  if (call.function == WindowFunction::kLag || call.function == WindowFunction::kLead) {
    if (call.ignore_nulls) return std::nullopt;
    const StatusOr<Value> rows = call.arguments.size() < 2 ? Value::BigInt(1)
                                 : ColumnsOf(*call.arguments[1]).empty()
                                     ? EvaluateConstant(call.arguments[1])
                                     : StatusOr<Value>();
    const auto offset =
        rows.ok() ? offset_of(*rows, call.function == WindowFunction::kLag) : std::nullopt;
    return offset ? std::optional(IntRange{*offset, *offset}) : std::nullopt;
  }
  const WindowFrame& frame = call.frame;
  const bool has_frame =
      call.function == WindowFunction::kAggregate || call.function >= WindowFunction::kFirstValue;
  if (!has_frame || frame.unit != WindowFrame::Unit::kRows) return std::nullopt;
  const auto place_of = [&](const FrameBound& bound) -> std::optional<int64_t> {
    using enum FrameBound::Kind;
    if (bound.kind == kCurrentRow) return 0;
    if (bound.kind != kPreceding && bound.kind != kFollowing) return std::nullopt;
    return offset_of(bound.offset, bound.kind == kPreceding);
  };
  const std::optional<int64_t> start = place_of(frame.start);
  const std::optional<int64_t> end = place_of(frame.end);
  return start && end ? std::optional(IntRange{*start, *end}) : std::nullopt;
}

// A sort needs a key, so rows that are to keep their order get a constant as a last column.
SortOrder OrderOfStream(const WindowColumns& columns) {
  return columns.order.columns.empty() ? SortOrder{{columns.exprs.size()}, {{}}} : columns.order;
}

}  // namespace

WindowStream::WindowStream(const WindowNode& node, const WindowColumns& columns,
                           const WorkContext& work)
    : node_(node),
      columns_(columns),
      work_(work),
      sort_(OrderOfStream(columns), work),
      held_memory_(work.memory, "a window's partition") {}

std::unique_ptr<WindowStream> WindowStream::For(const WindowNode& node,
                                                const WindowColumns& columns,
                                                const WorkContext& work) {
  std::unique_ptr<WindowStream> stream(new WindowStream(node, columns, work));
  for (const WindowCall& call : node.calls) {
    std::optional<RunningCall>& running = stream->running_.emplace_back();
    const Type argument = call.arguments.empty() ? Type() : call.arguments[0]->type;
    if (!call.distinct &&
        RunningCall::Serves(call.function, call.aggregate, call.frame, argument)) {
      running.emplace();
      stream->reads_peers_ |= RunningCall::ReadsPeers(call.function, call.frame);
      continue;
    }
    const std::optional<IntRange> reach = ReachOf(call);
    if (!reach) return nullptr;
    stream->rows_before_ = std::max<int64_t>(stream->rows_before_, -reach->low);
    stream->rows_after_ = std::max<int64_t>(stream->rows_after_, reach->high);
  }
  // Without an order, a whole partition is of peers.
  if (stream->reads_peers_ && node.order_by.empty()) return nullptr;
  return stream;
}

Status WindowStream::Add(size_t worker, size_t task, Chunk rows) {
  if (columns_.order.columns.empty())
    rows.columns.push_back(Vector::Repeat(Value::BigInt(0), rows.rows));
  return sort_.Add(worker, task, rows);
}

Status WindowStream::Finish() {
  STARBIT_ASSIGN_OR_RETURN(pieces_, sort_.Finish());
  return OkStatus();
}

Status WindowStream::Run(Emit emit) {
  std::vector<Chunk> waiting;
  size_t waiting_rows = 0;
  for (size_t first = 0; first < pieces_; first += work_.threads) {
    std::vector<Chunk> pieces(std::min(work_.threads, pieces_ - first));
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(pieces.size(), [&](size_t i, size_t) -> Status {
      STARBIT_ASSIGN_OR_RETURN(pieces[i], sort_.Piece(first + i));
      return OkStatus();
    }));
    for (size_t i = 0; i < pieces.size(); ++i) {
      waiting_rows += pieces[i].rows;
      waiting.push_back(std::move(pieces[i]));
      const bool is_last = first + i + 1 == pieces_;
      // What is held is gone through again, which must not outweigh the new rows.
      if (!is_last && waiting_rows < held_.rows / 2) continue;
      if (held_.rows > 0) waiting.insert(waiting.begin(), std::exchange(held_, {}));
      STARBIT_ASSIGN_OR_RETURN(const Chunk rows,
                               ConcatenateChunks(std::exchange(waiting, {}), work_));
      STARBIT_RETURN_IF_ERROR(Advance(rows, is_last, emit));
      waiting_rows = 0;
    }
  }
  return OkStatus();
}

Status WindowStream::Advance(const Chunk& rows, bool is_last, Emit emit) {
  size_t end = rows.rows;
  if (!is_last) {
    end -= std::min(end - emitted_, std::max<size_t>(rows_after_, 1));
    const std::vector<Vector> keys = columns_.order.KeysOf(rows);
    if (reads_peers_) {
      end = FirstRowWhere(emitted_, end,
                          [&](size_t row) { return CompareRows(keys, row, keys, end) == 0; });
    }
  }
  if (end > emitted_) {
    WindowBatch batch(node_, columns_, work_);
    STARBIT_RETURN_IF_ERROR(batch.PrepareStretch(
        rows, {static_cast<uint32_t>(emitted_), static_cast<uint32_t>(end)}, running_));
    STARBIT_RETURN_IF_ERROR(batch.EmitRows(emitted_, end, emit));
  }
  if (is_last) return OkStatus();
  emitted_ = std::min(end, rows_before_);
  held_ = rows.Slice(end - emitted_, rows.rows - (end - emitted_));
  for (Vector& column : held_.columns) column = CopyOf(column);
  return held_memory_.Resize(held_.bytes());
}

}  // namespace starbit
