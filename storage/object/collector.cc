#include "storage/object/collector.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "storage/object/append_entry.h"
#include "storage/object/object_files.h"

namespace starbit {
namespace {

// The files that nothing keeps. No writer may add one that was created below the floor, but a sync
// may, so in a replica only the `expired` are certain.
StatusOr<std::vector<std::string>> UnusedFiles(Bucket& bucket, const LogState& state,
                                               std::vector<FileName> expired) {
  const Manifest& manifest = *state.manifest;
  if (!manifest.is_replica) {
    STARBIT_ASSIGN_OR_RETURN(expired, ListDataFiles(bucket));
  }
  absl::flat_hash_set<uint64_t> kept;
  for (const FileRef& file : manifest.LiveFiles()) kept.insert(file.name.id);
  for (const RetiredFile& file : manifest.retired) kept.insert(file.name.id);
  std::vector<std::string> names;
  for (const FileName& name : expired) {
    if (name.creator < state.header.first_version && !kept.contains(name.id))
      names.push_back(NameOfDataFile(name));
  }
  return names;
}

}  // namespace

StatusOr<LogStatePtr> CollectExpired(Bucket& bucket, const LogState& newest) {
  STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing log, bucket.List(kLogFolder));
  // Both times are the store's. They are in whole seconds, which must not shorten the retention.
  const auto retention = bucket.url().retention;
  const auto margin = std::chrono::seconds(retention.count() > 0 ? 1 : 0);
  const auto last_old = std::ranges::find_if(log.objects, [&](const ObjectInfo& entry) {
    const uint64_t number = NumberOfEntry(entry.key);
    return number >= newest.header.first_entry && number <= newest.header.number &&
           entry.written + retention + margin <= log.date;
  });
  if (last_old == log.objects.end()) return LogStatePtr();
  // If it was collected and created again, there are newer floors, and the commit below loses.
  STARBIT_ASSIGN_OR_RETURN(const EntryHeader oldest_kept,
                           ReadEntryHeader(bucket, NumberOfEntry(last_old->key)));
  if (oldest_kept.version <= newest.header.first_version) return LogStatePtr();

  Manifest next = *newest.manifest;
  std::vector<FileName> expired;
  next.retired.EraseIf([&](const RetiredFile& file) {
    if (file.last < oldest_kept.version) expired.push_back(file.name);
    return file.last < oldest_kept.version;
  });
  STARBIT_ASSIGN_OR_RETURN(
      LogStatePtr state,
      AppendEntry(bucket, newest, std::move(next), {oldest_kept.checkpoint, oldest_kept.version}));
  if (state == nullptr) return state;

  STARBIT_ASSIGN_OR_RETURN(std::vector<std::string> names,
                           UnusedFiles(bucket, *state, std::move(expired)));
  for (const ObjectInfo& entry : log.objects) {
    const uint64_t number = NumberOfEntry(entry.key);
    if (number != 0 && number < state->header.first_entry) names.push_back(entry.key);
  }
  STARBIT_RETURN_IF_ERROR(bucket.Remove(names));
  return state;
}

}  // namespace starbit
