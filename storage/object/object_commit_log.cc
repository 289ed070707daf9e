#include "storage/object/object_commit_log.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "storage/object/append_entry.h"
#include "storage/object/collector.h"
#include "storage/object/object_files.h"
#include "storage/object/turns.h"

namespace starbit {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

class ObjectCommitLog final : public CommitLog {
 public:
  ObjectCommitLog(std::shared_ptr<Bucket> bucket, bool read_only)
      : bucket_(std::move(bucket)), path_(bucket_->url().ToString()), read_only_(read_only) {}

  Status Open(bool may_create) {
    STARBIT_ASSIGN_OR_RETURN(const bool exists, Refresh());
    if (exists) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing some, bucket_->List("", 4));
    for (const ObjectInfo& object : some.objects) {
      if (object.key == kProbeName || object.key.empty() || object.key.ends_with('/')) continue;
      // Another process may have made it meanwhile.
      STARBIT_ASSIGN_OR_RETURN(const bool exists_now, Refresh());
      if (exists_now) return OkStatus();
      if (ParseNameOfDataFile(object.key)) return DataLoss("the log of ", path_, " is missing");
      return FailedPrecondition(path_, " is not a Starbit database: it holds ",
                                QuoteString(object.key), " and no log");
    }
    if (!may_create) return absl::NotFoundError(StrCat("there is no database at ", path_));
    STARBIT_ASSIGN_OR_RETURN(const bool is_object, bucket_->IsObject());
    if (is_object) return FailedPrecondition(path_, " is a file, not a Starbit database");
    STARBIT_RETURN_IF_ERROR(Probe());
    const Manifest empty{.database_id = NewRandomId(), .version = kFirstVersion};
    STARBIT_RETURN_IF_ERROR(AppendEntry(*bucket_, {}, empty, {}).status());
    return Load({}).status();
  }

  // A write checks keys and reports what it has changed, so it always starts from the newest.
  StatusOr<Pinned> Pin() override {
    STARBIT_ASSIGN_OR_RETURN(const LogStatePtr state,
                             Load(writers_->is_taken() ? milliseconds() : bucket_->url().max_age));
    return Pinned{state->manifest};
  }

  StatusOr<Pinned> Pin(Version version) override {
    {
      const std::lock_guard lock(mutex_);
      for (const LogStatePtr& state : {newest_, earlier_}) {
        if (state != nullptr && state->header.version == version &&
            version >= newest_->header.first_version) {
          return Pinned{state->manifest};
        }
      }
    }
    STARBIT_ASSIGN_OR_RETURN(const LogStatePtr newest, Load({}));
    if (newest->header.version == version) return Pinned{newest->manifest};
    STARBIT_ASSIGN_OR_RETURN(const LogStatePtr state, ReadEarlierState(*bucket_, *newest, version));
    if (state == nullptr) {
      return absl::NotFoundError(StrCat(path_, " does not hold version ", version,
                                        "; its newest is ", newest->header.version));
    }
    const std::lock_guard lock(mutex_);
    earlier_ = state;
    return Pinned{state->manifest};
  }

  Status CheckWritable() const override {
    if (!read_only_) return OkStatus();
    return FailedPrecondition("the database ", path_, " was opened read-only");
  }

  StatusOr<Hold> LockForWriting(milliseconds timeout, const Cancellation& cancellation) override {
    STARBIT_ASSIGN_OR_RETURN(Hold lock, writers_->Take(timeout, cancellation));
    if (lock == nullptr) return LockTimeout(path_, timeout);
    STARBIT_RETURN_IF_ERROR(Probe());
    return lock;
  }

  StatusOr<Hold> TryLockForMaintenance(TableId table) override {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Turns>& turns = maintainers_[table];
    if (turns == nullptr) turns = std::make_shared<Turns>();
    return turns->Take({}, Cancellation());
  }

  Status Commit(const Manifest& current, Manifest next) override {
    const FileChanges changes = CompareFiles(current, next);
    // After a long transaction, the number that follows its parent's may have been collected, and
    // the outcome would be unknown for no good reason.
    for (milliseconds max_age = bucket_->url().retention / 4;; max_age = {}) {
      STARBIT_ASSIGN_OR_RETURN(const LogStatePtr parent, Load(max_age));
      // Only a collector's entry, which keeps the version, may have come between.
      if (parent->manifest->version != current.version ||
          parent->manifest->database_id != current.database_id) {
        return LostRace(path_);
      }
      const auto is_too_old = [&](const FileRef& file) {
        return !file.is_inline() && file.name.creator < parent->header.first_version;
      };
      if (!next.is_replica && std::ranges::any_of(changes.added, is_too_old))
        return LostRace(path_);
      next.retired = parent->manifest->retired;
      for (const FileRef& file : changes.removed) {
        if (!file.is_inline()) next.retired.Append({file.name, current.version});
      }
      const Clock::time_point start = Clock::now();
      STARBIT_ASSIGN_OR_RETURN(
          const LogStatePtr state,
          AppendEntry(*bucket_, *parent, next,
                      {parent->header.first_entry, parent->header.first_version}));
      if (state == nullptr) continue;
      Note(state, start);
      has_committed_ = true;
      return OkStatus();
    }
  }

  bool outlasts_unknown_outcomes() const override { return true; }
  bool IsDurable(const Manifest& /*newest*/) override { return true; }
  void Flush() override {}

  Status Verify() override { return ReadNewestState(*bucket_).status(); }

  // It takes two listings and a commit, so it runs a few times in each retention time.
  bool CollectRetiredFiles() override {
    const Clock::time_point start = Clock::now();
    if (has_committed_ && start >= next_collection_.load()) {
      next_collection_ = start + bucket_->url().retention / 4;
      if (const StatusOr<LogStatePtr> newest = Load({}); newest.ok()) {
        const LogStatePtr state = CollectExpired(*bucket_, **newest).value_or(nullptr);
        if (state != nullptr) Note(state, start);
      }
    }
    const std::lock_guard lock(mutex_);
    return !newest_->manifest->retired.empty();
  }

  // They may be those of a writer elsewhere, and go once the floor has passed them.
  void CollectUnlistedFiles() override {}

 private:
  Status Probe() {
    if (!is_probed_) STARBIT_RETURN_IF_ERROR(ProbeConditionalWrites(*bucket_));
    is_probed_ = true;
    return OkStatus();
  }

  // `state` was the newest at some time after `since`.
  void Note(const LogStatePtr& state, Clock::time_point since) {
    const std::lock_guard lock(mutex_);
    // A lower number is news only if it was asked for after the other had come: the log is new.
    if (newest_ != nullptr && state->header.number < newest_->header.number && since < noted_)
      return;
    newest_ = state;
    asked_ = since;
    noted_ = Clock::now();
  }

  // Returns whether there is a log.
  StatusOr<bool> Refresh() {
    const Clock::time_point start = Clock::now();
    const LogStatePtr known = [&] {
      const std::lock_guard lock(mutex_);
      return newest_;
    }();
    STARBIT_ASSIGN_OR_RETURN(const LogStatePtr state, ReadNewestState(*bucket_, known));
    if (state != nullptr) Note(state, start);
    return state != nullptr;
  }

  // A state that has every commit from more than `max_age` ago.
  StatusOr<LogStatePtr> Load(milliseconds max_age) {
    {
      const std::lock_guard lock(mutex_);
      if (newest_ != nullptr && Clock::now() - asked_ < max_age && asked_ > bucket_->outdated_at())
        return newest_;
    }
    STARBIT_ASSIGN_OR_RETURN(const bool exists, Refresh());
    if (!exists) return DataLoss("the log of ", path_, " is missing");
    const std::lock_guard lock(mutex_);
    return newest_;
  }

  const std::shared_ptr<Bucket> bucket_;
  const std::string path_;
  const bool read_only_;
  const std::shared_ptr<Turns> writers_ = std::make_shared<Turns>();
  std::atomic<bool> is_probed_ = false;
  std::atomic<bool> has_committed_ = false;
  std::atomic<Clock::time_point> next_collection_ = Clock::time_point::min();

  std::mutex mutex_;
  LogStatePtr newest_;
  Clock::time_point asked_;  // When it was asked for,
  Clock::time_point noted_;  // and when it came.
  LogStatePtr earlier_;      // The last that was pinned by its version.
  std::map<TableId, std::shared_ptr<Turns>> maintainers_;
};

}  // namespace

StatusOr<std::unique_ptr<CommitLog>> OpenObjectCommitLog(std::shared_ptr<Bucket> bucket,
                                                         const DatabaseOptions& options) {
  auto log = std::make_unique<ObjectCommitLog>(std::move(bucket), options.read_only);
  STARBIT_RETURN_IF_ERROR(log->Open(options.create_if_missing && !options.read_only));
  return log;
}

}  // namespace starbit
