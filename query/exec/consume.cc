#include "query/exec/consume.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace starbit {

Status ConsumeAll(Operator& input, const ExecContext& context, ChunkConsumer consume) {
  STARBIT_ASSIGN_OR_RETURN(const size_t tasks, input.Prepare());
  return context.work.ParallelFor(tasks, [&](size_t task, size_t worker) {
    return input.Run(task, worker, [&](const Chunk& chunk) {
      STARBIT_RETURN_IF_ERROR(context.CheckRunning());
      return consume(chunk, task, worker);
    });
  });
}

StatusOr<std::vector<Chunk>> CollectAll(Operator& input, const ExecContext& context,
                                        absl::FunctionRef<StatusOr<Chunk>(const Chunk&)> transform,
                                        MemoryReservation& memory) {
  std::mutex mutex;
  std::vector<std::pair<size_t, Chunk>> collected;
  STARBIT_RETURN_IF_ERROR(
      ConsumeAll(input, context, [&](const Chunk& chunk, size_t task, size_t /*worker*/) -> Status {
        STARBIT_ASSIGN_OR_RETURN(Chunk kept, transform(chunk));
        const size_t bytes = sizeof(Chunk) + kept.bytes();
        const std::lock_guard lock(mutex);
        collected.emplace_back(task, std::move(kept));
        return memory.Grow(bytes);
      }));
  std::stable_sort(collected.begin(), collected.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Chunk> chunks;
  chunks.reserve(collected.size());
  for (auto& [task, chunk] : collected) chunks.push_back(std::move(chunk));
  return chunks;
}

}  // namespace starbit
