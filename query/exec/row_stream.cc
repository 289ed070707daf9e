#include "query/exec/row_stream.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "compute/spill/spill_file.h"
#include "query/exec/run_in_order.h"

namespace starbit {
namespace {

// Up to this many bounded tasks run within the first call to Next.
constexpr size_t kMaxDirectTasks = 4;

}  // namespace

class RowStream::Impl {
 public:
  Impl(OperatorPtr root, WorkContext& work) : root_(std::move(root)), work_(work) {}

  ~Impl() { StopProducer(); }

  StatusOr<std::optional<Chunk>> Next() {
    std::optional<Chunk> chunk;
    if (root_ != nullptr) {
      status_ = CatchExceptions([&] {
        STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
        const CancellationScope scope(work_.cancellation);
        if (!std::exchange(started_, true)) STARBIT_RETURN_IF_ERROR(Start());
        return Pop(chunk);
      });
    }
    if (!chunk.has_value()) {
      StopProducer();
      root_ = nullptr;  // Gives back the operators' memory.
    }
    if (!status_.ok()) return status_;
    return chunk;
  }

 private:
  struct Waiting {
    Chunk chunk;
    size_t bytes = 0;
    std::optional<SpilledChunk> spilled;  // In place of the chunk.
  };

  Status Start() {
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, root_->Prepare());
    if (tasks == 0 || (tasks <= kMaxDirectTasks && !root_->HasUnboundedTasks())) {
      outcome_ = RunInOrder(*root_, tasks, work_, [&](const Chunk& chunk) { return Keep(chunk); });
    } else {
      producer_ = std::thread([this, tasks] { Produce(tasks); });
    }
    return OkStatus();
  }

  // Even a few rows can have long texts, and nobody takes any until all are there.
  Status Keep(const Chunk& chunk) {
    if (queued_bytes_ <= work_.memory.limit_bytes() / 8) {
      queued_bytes_ += queue_.emplace_back(Waiting{chunk, chunk.bytes()}).bytes;
      return OkStatus();
    }
    if (!file_) file_.emplace(work_);
    STARBIT_ASSIGN_OR_RETURN(const SpilledChunk spilled, file_->Write(chunk));
    queue_.push_back({.spilled = spilled});
    return OkStatus();
  }

  void Produce(size_t tasks) {
    Status status = CatchExceptions([&] {
      return RunInOrder(*root_, tasks, work_, [&](const Chunk& chunk) { return Push(chunk); });
    });
    const std::lock_guard lock(mutex_);
    outcome_ = std::move(status);
    changed_.notify_all();
  }

  Status Push(const Chunk& chunk) {
    Waiting waiting{chunk, sizeof(Waiting) + chunk.bytes()};
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || queued_bytes_ <= WaitingRowsLimitBytes(work_); });
    queued_bytes_ += waiting.bytes;
    queue_.push_back(std::move(waiting));
    changed_.notify_all();
    return work_.cancellation.Check();
  }

  // Leaves `chunk` empty at the end.
  Status Pop(std::optional<Chunk>& chunk) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !queue_.empty() || outcome_.has_value(); });
    if (queue_.empty()) return outcome_.value_or(OkStatus());
    if (const std::optional<SpilledChunk>& spilled = queue_.front().spilled) {
      STARBIT_ASSIGN_OR_RETURN(queue_.front().chunk, file_->Read(*spilled));
    }
    chunk = std::move(queue_.front().chunk);
    queued_bytes_ -= queue_.front().bytes;
    queue_.pop_front();
    changed_.notify_all();
    return OkStatus();
  }

  void StopProducer() {
    if (!producer_.joinable()) return;
    {
      const std::lock_guard lock(mutex_);
      if (!outcome_.has_value()) work_.cancellation.Cancel();
      closed_ = true;
    }
    changed_.notify_all();
    producer_.join();
  }

  OperatorPtr root_;  // Null once the caller has seen the end or an error.
  WorkContext& work_;
  bool started_ = false;
  Status status_;
  std::thread producer_;
  std::optional<SpillFile> file_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Waiting> queue_;
  size_t queued_bytes_ = 0;
  std::optional<Status> outcome_;  // Set when no more chunks will be queued.
  bool closed_ = false;
};

RowStream::RowStream(OperatorPtr root, WorkContext& work)
    : impl_(std::make_unique<Impl>(std::move(root), work)) {}

RowStream::~RowStream() = default;

StatusOr<std::optional<Chunk>> RowStream::Next() { return impl_->Next(); }

}  // namespace starbit
