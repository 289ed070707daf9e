#include "table/maintenance.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "table/merge.h"

namespace starbit {
namespace {

// How often to look again at files that a reader still pins, and at a lock that a writer holds.
constexpr std::chrono::seconds kRetryInterval{1};
// Small commits come in bursts. Their parts are merged together, since each merge is a commit too.
constexpr std::chrono::milliseconds kPauseBetweenRounds{10};

// A chore is dropped if another writer has replaced the indexes of its parts, or has deleted one.
constexpr int kMostDroppedChores = 8;

}  // namespace

class Maintenance::Worker {
 public:
  explicit Worker(VersionSet& versions) : versions_(versions), thread_([this] { Serve(); }) {}

  ~Worker() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_one();
    thread_.join();
  }

  void Wake(const WriteProfile& profile) {
    const std::lock_guard lock(mutex_);
    profile_ = {profile_.rows + profile.rows, profile.threads, profile.memory_limit_bytes};
    if (!std::exchange(woken_, true)) changed_.notify_one();
  }

 private:
  void Serve() {
    using Clock = std::chrono::steady_clock;
    bool files_left = false;
    // A redistribution begins a while after a commit, so not in a process that loads and leaves.
    std::optional<Clock::time_point> review;
    for (bool closing = false; !closing;) {
      std::unique_lock lock(mutex_);
      const auto has_news = [&] { return woken_ || closing_; };
      if (files_left || review) {
        changed_.wait_until(lock, review.value_or(Clock::now() + kRetryInterval), has_news);
      } else {
        changed_.wait(lock, has_news);
      }
      changed_.wait_for(lock, kPauseBetweenRounds, [&] { return closing_; });
      const bool woken = std::exchange(woken_, false);
      closing = closing_;
      lock.unlock();
      const bool reviews = !closing && review && Clock::now() >= *review;
      if (reviews) review.reset();
      if (woken && !review) review = Clock::now() + kRetryInterval;
      CatchExceptions([&] {
        if (woken) RunChores(Effort::kRoutine);
        if (reviews) RunChores(Effort::kPatient);
        files_left = versions_.CollectRetiredFiles();
        return OkStatus();
      }).IgnoreError();
    }
  }

  // The tables take turns, so that a busy one does not starve the others.
  void RunChores(Effort effort) {
    std::vector<TableId> tables = TablesWithChores(effort);
    while (!tables.empty()) {
      std::erase_if(tables, [&](TableId table) {
        if (HasDoneItsShare()) return true;
        uint64_t rows = 0;
        const Status outcome = CatchExceptions([&]() -> Status {
          STARBIT_ASSIGN_OR_RETURN(rows, RunOneChore(table, effort));
          return OkStatus();
        });
        versions_.directory().merge_failures.Note(table, outcome);
        if (IsClosing()) rows_since_closing_ += rows;
        return rows == 0;
      });
      // After another commit, all tables are looked at afresh.
      const std::lock_guard lock(mutex_);
      if (woken_) return;
    }
  }

  std::vector<TableId> TablesWithChores(Effort effort) {
    SharedList<Table>& settled = effort == Effort::kRoutine ? settled_ : reviewed_;
    std::vector<TableId> tables;
    const StatusOr<Snapshot> snapshot = versions_.Pin();
    if (!snapshot.ok()) return tables;
    const WorkContext work = Allowance();
    const SharedList<Table>& all = snapshot->manifest().tables;
    const std::vector<size_t> positions = all.NotSharedWith(settled);
    settled = all;
    for (auto position = positions.rbegin(); position != positions.rend(); ++position) {
      const Table& table = all[*position];
      const auto chore = PickChore(*snapshot, table, effort, work);
      // A query may yet find that pending changes make many rows stale, or spoil cells.
      const auto has_log = [](const Index& index) { return !index.log.empty(); };
      if (!chore.ok() || chore->has_value() || std::ranges::any_of(table.indexes, has_log) ||
          !table.aggregates.empty()) {
        settled.Erase(*position);
      }
      if (chore.ok() && chore->has_value()) {
        tables.push_back(table.id);
      } else {
        versions_.directory().merge_failures.Note(table.id, chore.status());
      }
    }
    return tables;
  }

  // Returns the rows that it worked on, 0 if there was nothing to do.
  StatusOr<uint64_t> RunOneChore(TableId table, Effort effort) {
    const WorkContext work = Allowance();
    STARBIT_RETURN_IF_ERROR(versions_.CheckWritable());
    STARBIT_ASSIGN_OR_RETURN(const auto lock, versions_.log().TryLockForMaintenance(table));
    if (lock == nullptr) return 0;
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, versions_.Pin());
    const Table* found = snapshot.manifest().FindTable(table);
    if (found == nullptr) return 0;
    STARBIT_ASSIGN_OR_RETURN(
        const auto chore,
        PickChore(snapshot, *found, IsClosing() ? Effort::kRoutine : effort, work));
    if (!chore) return 0;
    const uint64_t rows = chore->Rows(*found);
    STARBIT_RETURN_IF_ERROR(RunChore(std::move(snapshot), table, *chore, work, [&] {
                              while (true) {
                                auto transaction = Transaction::Begin(versions_, kRetryInterval,
                                                                      work.cancellation);
                                if (!IsLockTimeout(transaction.status()) || IsClosing())
                                  return transaction;
                              }
                            }).status());
    // The next process to write goes on with it.
    return chore->redistributes && IsClosing() ? 0 : rows;
  }

  // One core, until somebody waits for the close.
  WorkContext Allowance() {
    const std::lock_guard lock(mutex_);
    return {.threads = closing_ ? profile_.threads : 1,
            .memory = MemoryBudget(profile_.memory_limit_bytes)};
  }

  bool IsClosing() {
    const std::lock_guard lock(mutex_);
    return closing_;
  }

  bool HasDoneItsShare() {
    const std::lock_guard lock(mutex_);
    return rows_since_closing_ > versions_.directory().options.max_part_rows / 2 + profile_.rows;
  }

  VersionSet& versions_;
  uint64_t rows_since_closing_ = 0;
  SharedList<Table> settled_;   // These need no chore until they change.
  SharedList<Table> reviewed_;  // Likewise with Effort::kPatient.

  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
  bool closing_ = false;
  WriteProfile profile_;  // The rows of all commits, and the limits of the last.

  std::thread thread_;
};

Maintenance::Maintenance(VersionSet& versions) : versions_(versions) {}
Maintenance::~Maintenance() = default;

void Maintenance::Wake(const WriteProfile& profile) {
  // The commit has happened, so a thread that cannot start is no error. The next one tries again.
  CatchExceptions([&] {
    const std::lock_guard lock(mutex_);
    if (worker_ == nullptr) worker_ = std::make_unique<Worker>(versions_);
    worker_->Wake(profile);
    return OkStatus();
  }).IgnoreError();
}

Status OptimizeTable(VersionSet& versions, TableId table, const WorkContext& work) {
  STARBIT_RETURN_IF_ERROR(versions.CheckWritable());
  const Directory& directory = versions.directory();
  STARBIT_ASSIGN_OR_RETURN(const auto lock, versions.LockForMaintenance(table, work.cancellation));
  absl::flat_hash_map<uint64_t, Standing> known;  // By the parts' files.
  const auto standing = [&](const Part& part) {
    const auto found = known.find(part.file.name.id);
    return found == known.end() ? Standing::kForeign : found->second;
  };
  for (int dropped = 0; dropped < kMostDroppedChores;) {
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, versions.Pin());
    const Table* found = snapshot.manifest().FindTable(table);
    if (found == nullptr) break;
    if (known.empty()) {
      for (const Part& part : found->parts) known[part.file.name.id] = Standing::kFound;
    }
    STARBIT_ASSIGN_OR_RETURN(const auto chore,
                             PickChore(snapshot, *found, Effort::kThorough, work, standing));
    if (!chore) break;
    Standing next = chore->redistributes ? Standing::kRedistributed : Standing::kRepaired;
    for (const size_t i : chore->parts) next = std::max(next, standing(found->parts[i]));
    STARBIT_ASSIGN_OR_RETURN(const std::optional<uint64_t> written,
                             RunChore(std::move(snapshot), table, *chore, work, [&] {
                               return Transaction::Begin(versions, directory.options.lock_timeout,
                                                         work.cancellation);
                             }));
    dropped = written ? 0 : dropped + 1;
    if (written) known[*written] = next;
  }
  versions.directory().merge_failures.Note(table, OkStatus());
  return OkStatus();
}

}  // namespace starbit
