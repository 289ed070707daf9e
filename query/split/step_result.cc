// A result names its query, its step, its range and its piece. Then come its chunks, each as its
// count of rows and a string of its columns, and last the error that ended them, if any.
//
// An error in the rows themselves, such as an overflow, travels with them and is raised by the
// reader that comes to it. So a query fails no sooner than on one machine, where a LIMIT or an
// empty join spares the rest.

#include "query/split/step_result.h"

#include <algorithm>
#include <map>
#include <utility>

#include <absl/algorithm/container.h>

#include "compute/hash/hash_partition.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/projection.h"
#include "query/plan/shared_plans.h"
#include "query/split/envelope.h"

namespace starbit {
namespace {

Status MalformedResult(std::string_view cause) { return Malformed(EnvelopeKind::kResult, cause); }

bool IsErrorOfRows(absl::StatusCode code) {
  return code == absl::StatusCode::kInvalidArgument || code == absl::StatusCode::kOutOfRange;
}

ByteWriter StartResult(uint64_t query, size_t step_number, size_t piece,
                       const ExecContext& context) {
  ByteWriter out = StartEnvelope(EnvelopeKind::kResult);
  const MorselRange range = context.range.value_or(MorselRange());
  out.Fixed(query);
  out.Varint(step_number);
  out.Varint(range.begin);
  out.Varint(range.end);
  out.Varint(piece);
  return out;
}

std::string SealResult(ByteWriter out, const Status& error) {
  out.Varint(0);
  out.Varint(static_cast<uint64_t>(error.code()));
  out.String(MessageOf(error));
  return SealEnvelope(std::move(out));
}

void WriteResultChunk(const Chunk& chunk, ByteWriter& out) {
  ByteWriter columns;
  for (const Vector& column : chunk.columns) columns.WriteVector(column);
  out.Varint(chunk.rows);
  out.String(columns.bytes());
}

// Fills `tasks` with the chunks of each, up to the first error in the order of the rows.
Status EncodeTasks(const PlanNode& root, const ExecContext& context,
                   std::vector<ByteWriter>& tasks) {
  const OperatorPtr source = BuildOperator(root, context);
  STARBIT_ASSIGN_OR_RETURN(const size_t count, source->Prepare());
  tasks.resize(count);
  std::vector<uint8_t> finished(count);
  Status status = context.work.ParallelFor(count, [&](size_t task, size_t worker) {
    Status outcome = source->Run(task, worker, [&](const Chunk& chunk) {
      WriteResultChunk(chunk, tasks[task]);
      return context.CheckRunning();
    });
    finished[task] = outcome.ok();
    return outcome;
  });
  if (!status.ok()) tasks.resize(absl::c_find(finished, 0) - finished.begin() + 1);
  return status;
}

struct ResultOfRange {
  struct Piece {
    size_t rows;
    std::string_view columns;
  };

  std::shared_ptr<const std::string> bytes;
  size_t step_number;
  MorselRange range;
  size_t partition;
  std::vector<Piece> pieces;
  Status error;
};

StatusOr<ResultOfRange> ParseResult(std::string bytes, uint64_t query) {
  ResultOfRange result{.bytes = std::make_shared<const std::string>(std::move(bytes))};
  STARBIT_ASSIGN_OR_RETURN(const auto body, OpenEnvelope(EnvelopeKind::kResult, *result.bytes));
  ByteReader in(body);
  if (in.Fixed<uint64_t>() != query) return InvalidArgument("a result is of another query");
  result.step_number = in.Varint();
  result.range = {in.Varint(), in.Varint()};
  result.partition = in.Varint();
  while (const size_t rows = in.Varint()) result.pieces.push_back({rows, in.String()});
  const absl::StatusCode code = in.Bounded(absl::StatusCode::kOutOfRange);
  result.error = Status(code, ToAbsl(in.String()));
  in.Expect(in.rest().empty() && (result.error.ok() || IsErrorOfRows(code)));
  if (!in.ok()) return MalformedResult("its chunks cannot be told apart");
  return result;
}

// Sorts `results` by their ranges.
Status CheckWhole(std::vector<ResultOfRange>& results, const PlanStep& step, size_t partition) {
  absl::c_sort(results, [](const ResultOfRange& a, const ResultOfRange& b) {
    return std::pair(a.range.begin, a.range.end) < std::pair(b.range.begin, b.range.end);
  });
  const auto refuse = [&](const auto&... cause) {
    return InvalidArgument("the results of step ", step.number + 1, " ", cause...);
  };
  if (results.empty()) return refuse("are missing");
  const bool runs_once = step.kind == StepKind::kOnce || step.kind == StepKind::kCoordinator;
  if (runs_once && results.size() > 1) return refuse("come twice");
  uint64_t next = step.morsels.begin;
  for (const ResultOfRange& result : results) {
    if (result.partition != (step.pieces > 0 ? partition : 0))
      return refuse("hold a piece for partition ", result.partition);
    if (result.range.begin < next) return refuse("hold morsel ", result.range.begin, " twice");
    if (result.range.begin > next) break;
    next = result.range.end;
  }
  return next == step.morsels.end ? OkStatus() : refuse("lack morsel ", next);
}

// Decodes each chunk when it is read, so that threads share the work.
class ReceivedRows final : public SharedRows {
 public:
  ReceivedRows(const SharedPlan& shared, const Plan& plan, std::vector<ResultOfRange> results)
      : results_(std::move(results)), checks_types_(!shared.step->gives_partial_groups) {
    for (const ColumnId column : shared.root->Outputs())
      types_.push_back(plan.columns[column].type);
    for (const ResultOfRange& result : results_) {
      pieces_.insert(pieces_.end(), result.pieces.begin(), result.pieces.end());
      error_ = result.error;
      if (!error_.ok()) break;
    }
  }

  StatusOr<size_t> Prepare(const ExecContext& /*context*/) override {
    return pieces_.size() + (error_.ok() ? 0 : 1);
  }

  Status EmitPiece(size_t piece, Emit emit) const override {
    if (piece == pieces_.size()) return error_;
    Chunk chunk{.rows = pieces_[piece].rows};
    ByteReader in(pieces_[piece].columns);
    while (!in.rest().empty()) {
      in.Expect(chunk.columns.emplace_back(in.ReadVector()).size() == chunk.rows);
    }
    in.Expect(!checks_types_ || std::ranges::equal(chunk.columns, types_, {}, &Vector::type));
    return in.ok() ? emit(chunk) : MalformedResult("it lacks the columns of its step");
  }

 private:
  const std::vector<ResultOfRange> results_;  // They own the bytes of the pieces.
  const bool checks_types_;                   // An aggregate checks its own partial groups.
  std::vector<Type> types_;
  std::vector<ResultOfRange::Piece> pieces_;
  Status error_;
};

}  // namespace

StatusOr<std::string> RunStep(const PlanNode& root, uint64_t query, size_t step_number,
                              const ExecContext& context) {
  STARBIT_RETURN_IF_ERROR(context.CheckRunning());
  std::vector<ByteWriter> tasks;
  Status status = EncodeTasks(root, context, tasks);
  if (!status.ok() && !IsErrorOfRows(status.code())) return status;

  ByteWriter out = StartResult(query, step_number, 0, context);
  for (ByteWriter& task : tasks) out.Raw(task.Finish());
  return SealResult(std::move(out), status);
}

StatusOr<Pieces> Pieces::Deal(const PlanNode& root, const PlanStep& step,
                              const ExecContext& context) {
  STARBIT_RETURN_IF_ERROR(context.CheckRunning());
  Pieces pieces;
  for (size_t i = 0; i < step.pieces; ++i)
    pieces.rows_.push_back(std::make_unique<ChunkStore>(context.work, "the pieces of a shuffle"));
  const Projection keys_of(step.keys, root.Outputs(), context.EvaluationMemory());
  const auto deal = [&](const Chunk& chunk, size_t task, size_t /*worker*/) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const Chunk keys, keys_of.Evaluate(chunk));
    const std::vector<Chunk> dealt = DealByHash(chunk, keys.columns, step.pieces);
    for (size_t i = 0; i < dealt.size(); ++i) {
      if (dealt[i].rows > 0) STARBIT_RETURN_IF_ERROR(pieces.rows_[i]->Add(task, dealt[i]));
    }
    return context.CheckRunning();
  };
  pieces.error_ = ConsumeAll(*BuildOperator(root, context), context, deal);
  if (!pieces.error_.ok() && !IsErrorOfRows(pieces.error_.code())) return pieces.error_;
  return pieces;
}

StatusOr<std::string> Pieces::Take(size_t piece, uint64_t query, size_t step_number,
                                   const ExecContext& context) {
  const std::unique_ptr<ChunkStore> rows = std::move(rows_[piece]);
  ByteWriter out = StartResult(query, step_number, piece, context);
  for (size_t i = 0, count = rows->Finish(); i < count; ++i) {
    STARBIT_RETURN_IF_ERROR(rows->EmitPiece(i, [&](const Chunk& chunk) {
      WriteResultChunk(chunk, out);
      return context.CheckRunning();
    }));
  }
  return SealResult(std::move(out), error_);
}

Status ReceiveResults(const PlanNode& reader, uint64_t query, std::vector<std::string> results,
                      const ExecContext& context, size_t partition) {
  std::map<size_t, std::vector<ResultOfRange>> by_step;
  for (std::string& bytes : results) {
    STARBIT_ASSIGN_OR_RETURN(ResultOfRange result, ParseResult(std::move(bytes), query));
    by_step[result.step_number].push_back(std::move(result));
  }
  std::map<uint32_t, std::shared_ptr<SharedRows>> received;
  for (const uint32_t position : SharedPlansOfStep(reader, context.plan)) {
    const SharedPlan& shared = context.plan.shared[position];
    if (!shared.step) continue;
    std::vector<ResultOfRange> own = std::move(by_step[shared.step->number]);
    by_step.erase(shared.step->number);
    STARBIT_RETURN_IF_ERROR(CheckWhole(own, *shared.step, partition));
    received[position] = std::make_shared<ReceivedRows>(shared, context.plan, std::move(own));
  }
  if (!by_step.empty()) {
    return InvalidArgument("step ", by_step.begin()->first + 1, " is no input of this step");
  }
  const std::lock_guard lock(context.shared_results->mutex);
  context.shared_results->by_plan.merge(received);
  return OkStatus();
}

}  // namespace starbit
