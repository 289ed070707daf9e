#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/fork.h"

namespace starbit {
namespace {

// Waking a thread takes a large share of a short query, above all in a virtual machine. So a thread
// that has run out of work looks for more for this long, which spans the planning of the next one.
constexpr std::chrono::microseconds kSpinTime{1000};

void SpinUntil(absl::FunctionRef<bool()> done) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!done() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

class ThreadPool {
 public:
  void Run(size_t workers, absl::FunctionRef<void(size_t)> work) {
    Job job{work, workers};
    {
      const std::lock_guard lock(mutex_);
      open_jobs_.push_back(&job);
      has_work_ = true;
      AddThreads(workers - 1);
    }
    for (size_t i = 1; i < workers; ++i) work_offered_.notify_one();
    work(0);
    {
      const std::lock_guard lock(mutex_);
      Close(&job);
    }
    const auto finished = [&] { return job.running == 0; };
    SpinUntil(finished);
    std::unique_lock lock(mutex_);
    work_done_.wait(lock, finished);
  }

 private:
  struct Job {
    absl::FunctionRef<void(size_t)> work;
    size_t workers;
    size_t next_worker = 1;
    std::atomic<size_t> running = 0;
  };

  void AddThreads(size_t wanted) {
    try {
      for (; threads_ < wanted; ++threads_) std::thread([this] { Serve(); }).detach();
    } catch (const std::system_error&) {
      // The callers do the work with the threads that there are.
    }
  }

  void Close(Job* job) {
    std::erase(open_jobs_, job);
    has_work_ = !open_jobs_.empty();
  }

  [[noreturn]] void Serve() {
    const auto has_work = [this] { return has_work_.load(); };
    while (true) {
      SpinUntil(has_work);
      std::unique_lock lock(mutex_);
      work_offered_.wait(lock, has_work);
      Job* job = open_jobs_.front();
      const size_t worker = job->next_worker++;
      if (job->next_worker == job->workers) Close(job);
      ++job->running;
      lock.unlock();
      job->work(worker);
      lock.lock();
      if (--job->running == 0) work_done_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_offered_;
  std::condition_variable work_done_;
  std::vector<Job*> open_jobs_;
  std::atomic<bool> has_work_ = false;
  size_t threads_ = 0;
};

ThreadPool& ProcessPool() {
  return MadeOnce<[] { return PerProcess<ThreadPool>(); }>().Get();
}

}  // namespace

void RunOnThreadPool(size_t workers, absl::FunctionRef<void(size_t worker)> work) {
  if (workers <= 1) return work(0);
  ProcessPool().Run(workers, work);
}

}  // namespace starbit
