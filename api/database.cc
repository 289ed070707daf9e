#include "starbit/database.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "api/guard.h"
#include "api/session.h"
#include "base/fork.h"

namespace starbit {
namespace {

// A store and the directory that goes with it.
struct TemporaryStore {
  ~TemporaryStore() {
    store.reset();
    std::error_code ignored;
    if (!path.empty() && !origin.is_inherited()) std::filesystem::remove_all(path, ignored);
  }

  const Origin origin;
  std::string path;
  std::shared_ptr<Store> store;
};

StatusOr<std::string> MakePrivateDirectory() {
  const char* variable = std::getenv("TMPDIR");
  const std::string parent = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  std::string path = std::filesystem::absolute(parent) / "starbit-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return path;
  return FailedPrecondition("cannot make a temporary database in ", parent, ": ",
                            std::generic_category().message(errno));
}

Connection ConnectTo(const std::shared_ptr<Store>& store,
                     const std::shared_ptr<const Snapshot>& snapshot) {
  std::unique_ptr<Session> session;
  CatchExceptions([&] {
    session = std::make_unique<Session>(store, snapshot);
    return OkStatus();
  }).IgnoreError();
  return ApiAccess::MakeConnection(std::move(session));
}

}  // namespace

DatabaseSnapshot::DatabaseSnapshot(std::shared_ptr<Store> store,
                                   std::shared_ptr<const Snapshot> snapshot)
    : store_(std::move(store)), snapshot_(std::move(snapshot)) {}

uint64_t DatabaseSnapshot::version() const { return snapshot_->manifest().version; }

uint64_t DatabaseSnapshot::database_id() const { return snapshot_->manifest().database_id; }

Connection DatabaseSnapshot::Connect() const { return ConnectTo(store_, snapshot_); }

Database::Database(std::shared_ptr<Store> store) : store_(std::move(store)) {}

StatusOr<Database> Database::Open(const std::string& path, const DatabaseOptions& options) {
  return Guard([&]() -> StatusOr<Database> {
    STARBIT_ASSIGN_OR_RETURN(auto store, Store::Open(path, options));
    return Database(std::move(store));
  });
}

StatusOr<Database> Database::OpenTemporary(const DatabaseOptions& options) {
  return Guard([&]() -> StatusOr<Database> {
    if (options.read_only) return InvalidArgument("a temporary database cannot be read-only");
    DatabaseOptions adjusted = options;
    adjusted.create_if_missing = true;
    if (!options.file_system) adjusted.file_system = &FileSystem::Unsynced(options.use_io_uring);
    const auto temporary = std::make_shared<TemporaryStore>();
    STARBIT_ASSIGN_OR_RETURN(temporary->path, MakePrivateDirectory());
    STARBIT_ASSIGN_OR_RETURN(temporary->store, Store::Open(temporary->path, adjusted));
    return Database(std::shared_ptr<Store>(temporary, temporary->store.get()));
  });
}

Connection Database::Connect() const { return ConnectTo(store_, nullptr); }

StatusOr<DatabaseSnapshot> Database::GetSnapshot() const {
  return Guard([&]() -> StatusOr<DatabaseSnapshot> {
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, store_->GetSnapshot());
    return DatabaseSnapshot(store_, std::make_shared<const Snapshot>(std::move(snapshot)));
  });
}

StatusOr<DatabaseSnapshot> Database::GetSnapshotAt(CommitId commit) const {
  return Guard([&]() -> StatusOr<DatabaseSnapshot> {
    STARBIT_ASSIGN_OR_RETURN(Snapshot snapshot, store_->GetSnapshot());
    if (snapshot.manifest().database_id == commit.database) {
      STARBIT_ASSIGN_OR_RETURN(snapshot, store_->GetSnapshot(commit.version));
    }
    if (snapshot.manifest().database_id != commit.database) {
      return absl::NotFoundError(snapshot.directory().path + " holds another database");
    }
    return DatabaseSnapshot(store_, std::make_shared<const Snapshot>(std::move(snapshot)));
  });
}

StatusOr<SyncSummary> Database::SyncTo(const std::string& path) const {
  return Guard([&] { return store_->SyncTo(path, Cancellation()); });
}

StatusOr<std::vector<std::string>> Database::Check() const {
  return Guard([&] { return store_->Check(WorkContext()); });
}

}  // namespace starbit
