#include "storage/object/log_entries.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "base/bytes.h"
#include "storage/block.h"
#include "storage/manifest_format.h"

namespace starbit {
namespace {

constexpr std::string_view kEntryMagic = "STARLOG\n";
constexpr uint64_t kLastNumber = std::numeric_limits<uint64_t>::max();
constexpr std::array kHeaderFields = {&EntryHeader::number,       &EntryHeader::nonce,
                                      &EntryHeader::parent_nonce, &EntryHeader::checkpoint,
                                      &EntryHeader::version,      &EntryHeader::first_entry,
                                      &EntryHeader::first_version};

struct Entry {
  EntryHeader header;
  std::string edit;
  std::string tag;
};

StatusOr<Entry> DecodeEntry(const ObjectResponse& object, uint64_t number,
                            const std::string& path) {
  ByteReader in(object.body);
  if (in.Raw(kEntryMagic.size()) != kEntryMagic) return Damaged(path, "it is no entry of a log");
  if (const auto format = in.Fixed<uint32_t>(); format > kFormatVersion) {
    return FailedPrecondition(path, " has format version ", format,
                              ", but this Starbit reads versions up to ", kFormatVersion,
                              Remedy("use a newer release"));
  }
  const auto checksum = in.Fixed<uint64_t>();
  if (Checksum(in.rest()) != checksum) return Damaged(path, "checksum mismatch");
  Entry entry{.tag = object.tag};
  for (const auto field : kHeaderFields) entry.header.*field = in.Fixed<uint64_t>();
  if (!in.ok() || entry.header.number != number || entry.header.checkpoint - 1 >= number)
    return Damaged(path, "its header is malformed");
  entry.edit = in.rest();
  return entry;
}

// Those from `first` to `last`. NotFound if one is missing.
StatusOr<std::vector<Entry>> ReadEntries(Bucket& bucket, uint64_t first, uint64_t last) {
  std::vector<Bucket::Range> names;
  for (uint64_t number = first; number <= last; ++number) names.push_back({NameOfEntry(number)});
  STARBIT_ASSIGN_OR_RETURN(const std::vector<ObjectResponse> objects, bucket.Get(names));
  std::vector<Entry> entries(objects.size());
  for (size_t i = 0; i < objects.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(entries[i],
                             DecodeEntry(objects[i], first + i, bucket.url().Below(names[i].name)));
  }
  return entries;
}

Status Replaced(const Bucket& bucket, uint64_t number) {
  return absl::NotFoundError(bucket.url().Below(NameOfEntry(number)) + " is not of this log");
}

// Puts before `entries` those from `first` on, and checks that they form a chain.
Status ExtendBackTo(Bucket& bucket, uint64_t first, std::vector<Entry>& entries) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<Entry> chain,
                           ReadEntries(bucket, first, entries[0].header.number - 1));
  std::ranges::move(entries, std::back_inserter(chain));
  entries = std::move(chain);
  for (size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].header.parent_nonce != entries[i - 1].header.nonce)
      return Replaced(bucket, entries[i - 1].header.number);
  }
  return OkStatus();
}

// Requires: the first is a checkpoint, or follows `state`.
StatusOr<LogStatePtr> Replay(const Bucket& bucket, std::span<const Entry> entries, LogState state) {
  Manifest manifest = state.manifest != nullptr ? *state.manifest : Manifest();
  for (const auto& [header, edit, tag] : entries) {
    state.bytes_since += edit.size();
    if (header.checkpoint == header.number) {
      manifest = Manifest();
      state = {.checkpoint_bytes = edit.size()};
    }
    STARBIT_RETURN_IF_ERROR(
        ApplyEdit(edit, bucket.url().Below(NameOfEntry(header.number)), manifest));
  }
  state.header = entries.back().header;
  state.tag = entries.back().tag;
  state.manifest = std::make_shared<const Manifest>(std::move(manifest));
  return std::make_shared<const LogState>(std::move(state));
}

// NotFound if the collector has taken an entry since `listed` was the newest.
StatusOr<LogStatePtr> ReadState(Bucket& bucket, const ObjectInfo& listed, const LogState* known) {
  constexpr uint64_t kMostToCatchUp = 32;
  const uint64_t number = NumberOfEntry(listed.key);
  const bool is_near = known != nullptr && number - known->header.number - 1 < kMostToCatchUp;
  STARBIT_ASSIGN_OR_RETURN(
      std::vector<Entry> entries,
      ReadEntries(bucket, is_near ? known->header.number + 1 : number, number));
  if (entries.back().tag != listed.tag) return Replaced(bucket, number);
  const bool follows = is_near && entries[0].header.parent_nonce == known->header.nonce;
  const uint64_t first = follows ? entries[0].header.number : entries.back().header.checkpoint;
  STARBIT_RETURN_IF_ERROR(ExtendBackTo(bucket, first, entries));
  const auto start =
      std::ranges::find(entries, first, [](const Entry& entry) { return entry.header.number; });
  return Replay(bucket, {start, entries.end()}, follows ? *known : LogState());
}

}  // namespace

std::string NameOfEntry(uint64_t number) {
  return StrCat(kLogFolder, absl::StrCat(absl::Dec(kLastNumber - number, absl::kZeroPad20)));
}

uint64_t NumberOfEntry(std::string_view name) {
  uint64_t left = 0;
  const bool is_number = name.starts_with(kLogFolder) &&
                         absl::SimpleAtoi(ToAbsl(name.substr(kLogFolder.size())), &left);
  return is_number && NameOfEntry(kLastNumber - left) == name ? kLastNumber - left : 0;
}

std::string EncodeEntry(const EntryHeader& header, std::string_view edit) {
  ByteWriter checked;
  for (const auto field : kHeaderFields) checked.Fixed(header.*field);
  checked.Raw(edit);
  ByteWriter out;
  out.Raw(kEntryMagic);
  out.Fixed(kFormatVersion);
  out.Fixed(Checksum(checked.bytes()));
  out.Raw(checked.bytes());
  return out.Finish();
}

StatusOr<Bucket::Listing> ListNewestEntry(Bucket& bucket) {
  // Every name starts so, and no mark that a tool leaves for the folder does.
  return bucket.List(StrCat(kLogFolder, "1"), 1);
}

StatusOr<LogStatePtr> ReadNewestState(Bucket& bucket, LogStatePtr known) {
  Status failure;
  for (std::string failed_tag;;) {
    STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing listing, ListNewestEntry(bucket));
    if (listing.objects.empty()) return LogStatePtr();
    const ObjectInfo& newest = listing.objects[0];
    const uint64_t number = NumberOfEntry(newest.key);
    if (number == 0) return Damaged(bucket.url().Below(newest.key), "it is no entry of a log");
    if (known != nullptr && known->header.number == number && known->tag == newest.tag)
      return known;
    // All that the newest entry needs is kept.
    if (!failure.ok() && newest.tag == failed_tag)
      return DataLoss("the log is damaged: ", MessageOf(failure));
    StatusOr<LogStatePtr> state = ReadState(bucket, newest, known.get());
    if (!absl::IsNotFound(state.status())) return state;
    if (std::exchange(known, nullptr) != nullptr) continue;
    failure = state.status();
    failed_tag = newest.tag;
  }
}

StatusOr<LogStatePtr> ReadEarlierState(Bucket& bucket, const LogState& newest, Version version) {
  if (version < newest.header.first_version) return LogStatePtr();
  // Stands for the successor of the entries still to be read.
  EntryHeader after{.number = newest.header.number + 1, .parent_nonce = newest.header.nonce};
  while (after.number > newest.header.first_entry) {
    std::vector<Entry> entries = {{after}};
    Status status = ExtendBackTo(bucket, after.number - 1, entries);
    entries.pop_back();
    if (status.ok()) status = ExtendBackTo(bucket, entries[0].header.checkpoint, entries);
    if (absl::IsNotFound(status)) break;
    STARBIT_RETURN_IF_ERROR(status);
    after = entries[0].header;
    while (!entries.empty() && entries.back().header.version > version) entries.pop_back();
    if (entries.empty()) continue;
    if (entries.back().header.version == version) return Replay(bucket, entries, {});
    break;
  }
  return LogStatePtr();
}

StatusOr<EntryHeader> ReadEntryHeader(Bucket& bucket, uint64_t number, const std::string* tag) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<Entry> entries, ReadEntries(bucket, number, number));
  if (tag != nullptr && entries[0].tag != *tag) return Replaced(bucket, number);
  return entries[0].header;
}

}  // namespace starbit
