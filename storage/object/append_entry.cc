#include "storage/object/append_entry.h"

#include <algorithm>
#include <utility>

#include "base/cancellation.h"
#include "base/work_context.h"
#include "storage/commit_log.h"
#include "storage/manifest_format.h"

namespace starbit {
namespace {

// A new reader gets the last checkpoint and all entries since.
bool IsCheckpointDue(const LogState& parent) {
  constexpr uint64_t kMostEntries = 64;
  constexpr uint64_t kLeastBytes = uint64_t{256} << 10;
  return parent.manifest == nullptr ||
         parent.header.number + 1 - parent.header.checkpoint >= kMostEntries ||
         parent.bytes_since > std::max(kLeastBytes, parent.checkpoint_bytes / 2);
}

// Whether `state` is in the log, once its number is known to be taken. Notes its tag, if it can.
StatusOr<bool> Settle(Bucket& bucket, Bucket::Creation creation, LogState& state) {
  const EntryHeader& own = state.header;
  bool is_own = creation == Bucket::Creation::kCreated;
  if (!is_own) {
    STARBIT_ASSIGN_OR_RETURN(const EntryHeader found, ReadEntryHeader(bucket, own.number));
    is_own = found.nonce == own.nonce;
  }
  // What was seen there counts only if that number has still not been collected. The collector
  // commits a floor before it removes anything, so that is asked last.
  for (uint64_t missed = 0;;) {
    STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing listing, ListNewestEntry(bucket));
    const uint64_t newest = listing.objects.empty() ? 0 : NumberOfEntry(listing.objects[0].key);
    if (newest < own.number || newest == missed) return DataLoss("the log has been removed");
    if (newest == own.number) {
      if (is_own) state.tag = listing.objects[0].tag;
      return is_own;
    }
    const StatusOr<EntryHeader> header = ReadEntryHeader(bucket, newest, &listing.objects[0].tag);
    missed = newest;
    if (absl::IsNotFound(header.status())) continue;
    STARBIT_RETURN_IF_ERROR(header.status());
    if (header->first_entry <= own.number) return is_own;
    return FailedPrecondition("it took longer than the retention time");
  }
}

}  // namespace

StatusOr<LogStatePtr> AppendEntry(Bucket& bucket, const LogState& parent, Manifest next,
                                  Floors floors) {
  const Cancellation never;
  const CancellationScope scope(never);
  const bool is_checkpoint = IsCheckpointDue(parent);
  const std::string edit = EncodeEdit(is_checkpoint ? Manifest() : *parent.manifest, next);
  const uint64_t number = parent.header.number + 1;
  const EntryHeader header = {.number = number,
                              .nonce = NewRandomId(),
                              .parent_nonce = parent.header.nonce,
                              .checkpoint = is_checkpoint ? number : parent.header.checkpoint,
                              .version = next.version,
                              .first_entry = floors.first_entry,
                              .first_version = floors.first_version};
  const auto state = std::make_shared<LogState>(
      LogState{.header = header,
               .manifest = std::make_shared<const Manifest>(std::move(next)),
               .checkpoint_bytes = is_checkpoint ? edit.size() : parent.checkpoint_bytes,
               .bytes_since = is_checkpoint ? 0 : parent.bytes_since + edit.size()});
  const std::string bytes = EncodeEntry(header, edit);

  Status refusal;
  bool is_committed = false;
  const Status settled = CatchExceptions([&]() -> Status {
    const StatusOr<Bucket::Creation> creation = bucket.Create(NameOfEntry(number), bytes);
    if (absl::IsUnknown(creation.status())) return creation.status();
    refusal = creation.status();
    if (creation.ok()) {
      STARBIT_ASSIGN_OR_RETURN(is_committed, Settle(bucket, *creation, *state));
    }
    return OkStatus();
  });
  if (!settled.ok()) {
    bucket.NoteOutdated();
    return OutcomeUnknown(settled, "look for its effect before you repeat it");
  }
  STARBIT_RETURN_IF_ERROR(refusal);
  return is_committed ? LogStatePtr(state) : nullptr;
}

Status ProbeConditionalWrites(Bucket& bucket) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    const auto creation =
        bucket.Create(std::string(kProbeName), "Creating this again must fail.\n");
    if (absl::IsUnknown(creation.status()))
      return absl::UnavailableError(creation.status().message());
    STARBIT_RETURN_IF_ERROR(creation.status());
    if (*creation == Bucket::Creation::kExists) return OkStatus();
  }
  return FailedPrecondition("cannot write to ", bucket.url().ToString(),
                            ": the store ignores If-None-Match, so commits could be lost");
}

}  // namespace starbit
