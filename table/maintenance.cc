#include "table/maintenance.h"

#include <chrono>

#include "storage/locks.h"
#include "table/merge.h"

namespace starbit {
namespace {

// How often to look again at files that a reader still pins, and at a lock that a writer holds.
constexpr std::chrono::seconds kRetryInterval{1};

StatusOr<std::optional<Chore>> PickChoreOf(const Snapshot& snapshot, TableId id, Effort effort) {
  const Table* table = snapshot.manifest().FindTable(id);
  if (table == nullptr) return std::nullopt;
  return PickChore(snapshot, *table, effort);
}

}  // namespace

Maintenance::~Maintenance() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Maintenance::Wake() {
  const std::lock_guard lock(mutex_);
  woken_ = true;
  changed_.notify_one();
  if (thread_.joinable()) return;
  CatchExceptions([&] {
    thread_ = std::thread([this] { Serve(); });
    return OkStatus();
  }).IgnoreError();
}

bool Maintenance::IsClosing() {
  const std::lock_guard lock(mutex_);
  return closing_;
}

void Maintenance::Serve() {
  bool files_left = false;
  for (bool closing = false; !closing;) {
    std::unique_lock lock(mutex_);
    const auto has_news = [&] { return woken_ || closing_; };
    if (files_left) {
      changed_.wait_for(lock, kRetryInterval, has_news);
    } else {
      changed_.wait(lock, has_news);
    }
    const bool woken = std::exchange(woken_, false);
    closing = closing_;
    lock.unlock();
    CatchExceptions([&] {
      if (woken) RunChores();
      files_left = versions_.RemoveUnusedFiles({.retired = true});
      return OkStatus();
    }).IgnoreError();
  }
}

// The tables take turns, so that a busy one does not starve the others.
void Maintenance::RunChores() {
  std::vector<TableId> tables;
  if (const auto snapshot = versions_.Pin(); snapshot.ok()) {
    for (const Table& table : snapshot->manifest().tables) {
      if (PickChore(*snapshot, table, Effort::kRoutine).value_or(std::nullopt)) {
        tables.push_back(table.id);
      }
    }
  }
  const uint64_t budget = versions_.directory().options.max_part_rows / 2;
  while (!tables.empty() && rows_since_closing_ <= budget) {
    std::erase_if(tables, [&](TableId table) {
      if (rows_since_closing_ > budget) return true;
      const uint64_t rows = RunOneChore(table).value_or(0);
      if (IsClosing()) rows_since_closing_ += rows;
      return rows == 0;
    });
    // After another commit, all tables are looked at afresh.
    const std::lock_guard lock(mutex_);
    if (woken_) return;
  }
}

StatusOr<uint64_t> Maintenance::RunOneChore(TableId table) {
  const WorkContext work{.threads = 1};
  STARBIT_RETURN_IF_ERROR(versions_.CheckWritable());
  STARBIT_ASSIGN_OR_RETURN(
      const auto lock, LockForMaintenance(versions_.directory(), table, false, work.cancellation));
  if (lock == nullptr) return 0;
  STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, versions_.Pin());
  STARBIT_ASSIGN_OR_RETURN(const auto chore, PickChoreOf(snapshot, table, Effort::kRoutine));
  if (!chore) return 0;
  uint64_t rows = 0;
  for (const size_t i : chore->parts) rows += snapshot.manifest().table(table).parts[i].rows;
  STARBIT_RETURN_IF_ERROR(RunChore(std::move(snapshot), table, *chore, work, [&] {
    while (true) {
      auto transaction = Transaction::Begin(versions_, kRetryInterval, work.cancellation);
      if (!IsLockTimeout(transaction.status()) || IsClosing()) return transaction;
    }
  }));
  return rows;
}

Status OptimizeTable(VersionSet& versions, TableId table, const WorkContext& work) {
  STARBIT_RETURN_IF_ERROR(versions.CheckWritable());
  const Directory& directory = versions.directory();
  STARBIT_ASSIGN_OR_RETURN(const auto lock,
                           LockForMaintenance(directory, table, true, work.cancellation));
  // Each part can need a merge and a rebuild. Without a bound, a steady writer would never let
  // this end.
  std::optional<size_t> chores_left;
  while (chores_left != 0) {
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, versions.Pin());
    STARBIT_ASSIGN_OR_RETURN(const auto chore, PickChoreOf(snapshot, table, Effort::kThorough));
    if (!chore) break;
    chores_left = chores_left.value_or(2 * snapshot.manifest().table(table).parts.size()) - 1;
    STARBIT_RETURN_IF_ERROR(RunChore(std::move(snapshot), table, *chore, work, [&] {
      return Transaction::Begin(versions, directory.options.lock_timeout, work.cancellation);
    }));
  }
  return OkStatus();
}

}  // namespace starbit
