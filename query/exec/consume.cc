#include "query/exec/consume.h"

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

}  // namespace starbit
