#include "base/work_context.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <new>

#include "base/thread_pool.h"

namespace starbit {
namespace {

Status RunTasks(size_t count, size_t threads, const Cancellation& cancellation,
                WorkContext::Task run) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t failed_task = count;
  Status failure;
  const auto work = [&](size_t worker) {
    const CancellationScope scope(cancellation);
    for (size_t task = next++; task < count; task = next++) {
      Status status = cancellation.Check();
      if (status.ok()) status = CatchExceptions([&] { return run(task, worker); });
      if (status.ok()) continue;
      next = count;
      const std::lock_guard lock(mutex);
      if (task < failed_task) {
        failed_task = task;
        failure = std::move(status);
      }
    }
  };
  RunOnThreadPool(std::min(threads, count), work);
  return failure;
}

}  // namespace

Status WorkContext::ParallelFor(size_t count, Task run) const {
  return RunTasks(count, threads, cancellation, run);
}

Status WorkContext::ParallelForWithin(
    size_t count, uint64_t wanted_bytes,
    absl::FunctionRef<Status(size_t task, Share& share)> run) const {
  const uint64_t room = memory.RoomForSlices();
  const uint64_t bytes = std::clamp<uint64_t>(wanted_bytes, 1, room);
  const size_t workers = std::min<uint64_t>(room / bytes, threads);
  return RunTasks(count, workers, cancellation, [&](size_t task, size_t /*worker*/) {
    Share share{bytes, {memory, "a slice of rows"}};
    share.memory.ResizeUpTo(bytes);
    return run(task, share);
  });
}

Status WorkContext::ParallelForRanges(
    size_t size, size_t step, absl::FunctionRef<Status(size_t first, size_t count)> run) const {
  return ParallelFor((size + step - 1) / step, [&](size_t task, size_t /*worker*/) {
    return run(task * step, std::min(step, size - task * step));
  });
}

Status CatchExceptions(absl::FunctionRef<Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the system is out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(error.what());
  }
}

}  // namespace starbit
