#include "query/exec/run_in_order.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace starbit {
namespace {

// Workers queue their chunks by task. Whichever finds the front of the queue ready while nobody is
// emitting becomes the emitter, until it is not ready any more.
class OrderedRun {
 public:
  OrderedRun(Operator& source, size_t tasks, const WorkContext& work, Emit emit)
      : source_(source),
        work_(work),
        emit_(emit),
        limit_bytes_(WaitingRowsLimitBytes(work)),
        end_task_(tasks) {}

  void Work(size_t worker) {
    Lock lock(mutex_);
    while (status_.ok() && front_task_ + outputs_.size() < end_task_) {
      const size_t task = front_task_ + outputs_.size();
      Output& output = outputs_.emplace_back();
      lock.unlock();
      Status status = CatchExceptions([&] {
        STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
        return source_.Run(task, worker, [&](const Chunk& chunk) { return Push(output, chunk); });
      });
      lock.lock();
      if (!status.ok()) end_task_ = std::min(end_task_, task + 1);
      output.outcome = std::move(status);
      EmitWhatIsReady(lock);
    }
  }

  const Status& status() const { return status_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Waiting {
    Chunk chunk;
    size_t bytes;
  };
  struct Output {
    std::deque<Waiting> chunks;
    std::optional<Status> outcome;  // Set when the task ends.
  };

  Status Push(Output& output, const Chunk& chunk) {
    Waiting waiting{chunk, sizeof(Waiting) + chunk.bytes()};
    Lock lock(mutex_);
    waiting_bytes_ += waiting.bytes;
    output.chunks.push_back(std::move(waiting));
    EmitWhatIsReady(lock);
    // A task whose chunks are all out must go on, as those that fill the buffer wait for it.
    progress_.wait(lock, [&] {
      return !status_.ok() || waiting_bytes_ <= limit_bytes_ || output.chunks.empty();
    });
    return status_;
  }

  void EmitWhatIsReady(Lock& lock) {
    if (emitting_) return;
    emitting_ = true;
    while (status_.ok() && !outputs_.empty()) {
      Output& front = outputs_.front();
      if (!front.chunks.empty()) {
        const Waiting next = std::move(front.chunks.front());
        front.chunks.pop_front();
        lock.unlock();
        Status status = CatchExceptions([&] { return emit_(next.chunk); });
        lock.lock();
        status_ = std::move(status);
        waiting_bytes_ -= next.bytes;
      } else if (front.outcome.has_value()) {
        status_ = *std::move(front.outcome);
        outputs_.pop_front();
        ++front_task_;
      } else {
        break;
      }
      progress_.notify_all();
    }
    emitting_ = false;
  }

  Operator& source_;
  const WorkContext& work_;
  const Emit emit_;
  const size_t limit_bytes_;

  std::mutex mutex_;
  std::condition_variable progress_;
  std::deque<Output> outputs_;  // Of the tasks that have started, from `front_task_`.
  size_t front_task_ = 0;
  size_t end_task_;
  size_t waiting_bytes_ = 0;
  bool emitting_ = false;
  Status status_;
};

}  // namespace

Status RunInOrder(Operator& source, size_t tasks, const WorkContext& work, Emit emit) {
  const size_t workers = std::min(work.threads, tasks);
  if (workers <= 1) {
    return work.ParallelFor(
        tasks, [&](size_t task, size_t worker) { return source.Run(task, worker, emit); });
  }
  OrderedRun run(source, tasks, work, emit);
  const Status status = work.ParallelFor(workers, [&](size_t /*task*/, size_t worker) {
    run.Work(worker);
    return OkStatus();
  });
  return run.status().ok() ? status : run.status();
}

size_t WaitingRowsLimitBytes(const WorkContext& work) {
  constexpr size_t kBytesPerThread = size_t{8} << 20;
  return std::min<uint64_t>(work.threads * kBytesPerThread, work.memory.limit_bytes() / 16);
}

}  // namespace starbit
