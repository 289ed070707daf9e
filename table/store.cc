#include "table/store.h"

#include <bit>
#include <filesystem>

#include "storage/object/bucket.h"
#include "storage/replica.h"
#include "table/check.h"

namespace starbit {
namespace {

StatusOr<std::shared_ptr<Directory>> FindDirectory(const std::string& path,
                                                   const DatabaseOptions& options) {
  if (IsUrl(path)) {
    STARBIT_ASSIGN_OR_RETURN(const ObjectUrl url, ObjectUrl::OfDatabase(path));
    return std::make_shared<Directory>(url.ToString(), options, std::make_shared<Bucket>(url));
  }
  // Files are opened by name for as long as the database is, wherever the process goes.
  std::error_code error;
  const std::string absolute = std::filesystem::absolute(path, error);
  if (error) return InvalidArgument("cannot find ", path, ": ", error.message());
  return std::make_shared<Directory>(absolute, options);
}

}  // namespace

StatusOr<std::shared_ptr<Store>> Store::Open(const std::string& path,
                                             const DatabaseOptions& options) {
  if (path.empty()) return InvalidArgument("the path of the database is empty");
  if (!std::has_single_bit(options.granule_rows) || options.granule_rows < 2 ||
      options.granule_rows > kMaxGranuleRows) {
    return InvalidArgument("granule_rows must be a power of two from 2 to ", kMaxGranuleRows);
  }
  if (options.max_part_rows == 0 || options.max_part_rows > kMaxPartRows) {
    return InvalidArgument("max_part_rows must be from 1 to ", kMaxPartRows);
  }
  STARBIT_ASSIGN_OR_RETURN(auto directory, FindDirectory(path, options));
  STARBIT_ASSIGN_OR_RETURN(auto versions, VersionSet::Open(std::move(directory)));
  return std::shared_ptr<Store>(new Store(std::move(versions)),
                                [](const Store* store) { RunClose([store] { delete store; }); });
}

Store::Store(std::unique_ptr<VersionSet> versions)
    : path_(versions->directory().path),
      options_(versions->directory().options),
      bucket_(versions->directory().bucket) {
  opened_.Get(std::move(versions));
}

void Store::Opened::HeedQueries() {
  Directory& directory = versions->directory();
  if (!directory.wants_upkeep || !directory.wants_upkeep.exchange(false) ||
      directory.options.read_only || !directory.options.automatic_merges) {
    return;
  }
  maintenance.Wake({.memory_limit_bytes =
                        std::min(directory.demand.LargestLimit(), AvailableMemoryBytes() / 2)});
}

StatusOr<Store::Opened*> Store::Own() {
  if (Opened* opened = opened_.Find()) return opened;
  DatabaseOptions options = options_;
  options.create_if_missing = false;  // The parent may have removed a temporary one.
  const auto bucket = bucket_ != nullptr ? std::make_shared<Bucket>(bucket_->url()) : nullptr;
  auto versions = VersionSet::Open(std::make_shared<Directory>(path_, options, bucket));
  if (!versions.ok()) return WithContext(versions.status(), "after a fork");
  return &opened_.Get(*std::move(versions));
}

void Store::NoteMemoryLimit(CacheDemand::Claim& claim, uint64_t bytes) {
  // A failure to open is reported by the statement.
  if (const StatusOr<Opened*> own = Own(); own.ok())
    (*own)->versions->directory().demand.Note(claim, bytes);
}

StatusOr<Snapshot> Store::GetSnapshot() {
  STARBIT_ASSIGN_OR_RETURN(Opened * own, Own());
  own->HeedQueries();
  return own->versions->Pin();
}

StatusOr<Snapshot> Store::GetSnapshot(Version version) {
  STARBIT_ASSIGN_OR_RETURN(const Opened* own, Own());
  return own->versions->Pin(version);
}

StatusOr<std::unique_ptr<Transaction>> Store::Begin(const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(const Opened* own, Own());
  return Transaction::Begin(*own->versions, options_.lock_timeout, cancellation);
}

Status Store::Commit(std::unique_ptr<Transaction> transaction) {
  STARBIT_ASSIGN_OR_RETURN(Opened * own, Own());
  STARBIT_RETURN_IF_ERROR(transaction->Commit());
  const WriteProfile profile = transaction->profile();
  const bool has_changes = transaction->has_changes();
  transaction.reset();
  if (has_changes && options_.automatic_merges) own->maintenance.Wake(profile);
  return OkStatus();
}

void Store::Abandon(std::unique_ptr<Transaction> transaction) {
  Opened* own = opened_.Find();
  if (own == nullptr || !transaction->has_many_files()) return;
  const std::lock_guard lock(own->mutex);
  own->abandoning = std::jthread([ending = std::move(transaction)]() mutable { ending.reset(); });
}

Status Store::Optimize(TableId table, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(const Opened* own, Own());
  return OptimizeTable(*own->versions, table, work);
}

StatusOr<std::vector<std::string>> Store::Check(const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(const Opened* own, Own());
  return CheckDatabase(*own->versions, work);
}

StatusOr<SyncSummary> Store::SyncTo(const std::string& path, const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(const Opened* own, Own());
  DatabaseOptions options = options_;
  options.create_if_missing = true;
  options.read_only = false;
  STARBIT_ASSIGN_OR_RETURN(const auto replica, Open(path, options));
  return UpdateReplica(*own->versions, *replica->opened_.Find()->versions, cancellation);
}

}  // namespace starbit
