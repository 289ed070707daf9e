#include "query/exec/short_tasks.h"

#include <algorithm>
#include <utility>

namespace starbit {
namespace {

class ShortTasks final : public Operator {
 public:
  ShortTasks(OperatorPtr input, size_t task_rows, const ExecContext& context)
      : input_(std::move(input)),
        task_rows_(task_rows),
        context_(context),
        memory_(context.work.memory, "a join") {}

  StatusOr<size_t> Prepare() override {
    constexpr size_t kEnoughTasksPerThread = 8;
    constexpr uint64_t kRoomPerTask = uint64_t{32} << 20;
    const WorkContext& work = context_.work;
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, input_->Prepare());
    if (tasks == 0 || tasks >= kEnoughTasksPerThread * work.threads || work.threads == 1 ||
        input_->HasUnboundedTasks() || work.memory.ShouldSpill(tasks * kRoomPerTask)) {
      return tasks;
    }
    outputs_.resize(tasks);
    STARBIT_RETURN_IF_ERROR(work.ParallelFor(tasks, [&](size_t task, size_t worker) {
      return input_->Run(task, worker, [&](const Chunk& chunk) {
        outputs_[task].push_back(chunk);
        return context_.CheckRunning();
      });
    }));
    for (const std::vector<Chunk>& chunks : outputs_) {
      for (const Chunk& chunk : chunks) {
        STARBIT_RETURN_IF_ERROR(memory_.Grow(chunk.bytes()));
        for (size_t first = 0; first < chunk.rows; first += task_rows_) {
          pieces_.push_back({&chunk, first});
        }
      }
    }
    return pieces_.size();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (outputs_.empty()) return input_->Run(task, worker, emit);
    const auto [chunk, first] = pieces_[task];
    return emit(chunk->Slice(first, std::min(task_rows_, chunk->rows - first)));
  }

  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  struct Piece {
    const Chunk* chunk;
    size_t first;
  };

  const OperatorPtr input_;
  const size_t task_rows_;
  const ExecContext& context_;
  MemoryReservation memory_;
  std::vector<std::vector<Chunk>> outputs_;  // By task of the input. Empty if those are kept.
  std::vector<Piece> pieces_;
};

}  // namespace

OperatorPtr WithShortTasks(OperatorPtr input, size_t task_rows, const ExecContext& context) {
  return std::make_unique<ShortTasks>(std::move(input), task_rows, context);
}

}  // namespace starbit
