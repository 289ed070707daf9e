#include "query/exec/join/read_ahead.h"

#include <atomic>
#include <mutex>
#include <utility>

namespace starbit {

ReadAhead::ReadAhead(OperatorPtr input, const ExecContext& context)
    : input_(std::move(input)), context_(context), memory_(context.work.memory, "a join") {}

StatusOr<std::optional<std::vector<Chunk>>> ReadAhead::Start(size_t most_rows) {
  constexpr uint64_t kRoomPerTask = uint64_t{32} << 20;
  const WorkContext& work = context_.work;
  STARBIT_ASSIGN_OR_RETURN(const size_t tasks, input_->Prepare());
  outputs_.resize(tasks);
  if (tasks > 0 && input_->HasUnboundedTasks()) return std::nullopt;
  std::atomic<size_t> rows = 0;
  std::mutex mutex;
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(tasks, [&](size_t task, size_t worker) -> Status {
    if (const std::lock_guard lock(mutex);
        rows > most_rows ||
        work.memory.ShouldSpill(4 * memory_.bytes() + work.threads * kRoomPerTask)) {
      return OkStatus();
    }
    Output& output = outputs_[task];
    output.status = input_->Run(task, worker, [&](const Chunk& chunk) -> Status {
      output.chunks.push_back(chunk);
      rows += chunk.rows;
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      const size_t bytes = sizeof(Chunk) + chunk.bytes();
      const std::lock_guard lock(mutex);
      return memory_.Grow(bytes);
    });
    return OkStatus();
  }));
  std::vector<Chunk> chunks;
  for (const Output& output : outputs_) {
    if (!output.status.has_value() || !output.status->ok()) return std::nullopt;
    chunks.insert(chunks.end(), output.chunks.begin(), output.chunks.end());
  }
  return chunks;
}

Status ReadAhead::Run(size_t task, size_t worker, Emit emit) {
  const Output output = std::move(outputs_[task]);
  if (!output.status.has_value()) return input_->Run(task, worker, emit);
  for (const Chunk& chunk : output.chunks) STARBIT_RETURN_IF_ERROR(emit(chunk));
  return *output.status;
}

}  // namespace starbit
