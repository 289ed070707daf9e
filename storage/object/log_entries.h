#pragma once

// The commit log of a database in an object store is a chain of numbered objects. Their names count
// down, so the first of a listing is the newest. That one is never removed, and so is the only one
// that a reader takes on trust: a stalled writer can create an entry again under a number that was
// collected. Every other is known by the nonce that its successor holds.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/manifest.h"
#include "storage/object/bucket.h"

namespace starbit {

inline constexpr std::string_view kLogFolder = "log/";

std::string NameOfEntry(uint64_t number);
// 0 if it is the name of none.
uint64_t NumberOfEntry(std::string_view name);

struct EntryHeader {
  uint64_t number = 0;
  uint64_t nonce = 0;
  uint64_t parent_nonce = 0;
  uint64_t checkpoint = 0;  // The last entry up to this one that edits an empty manifest.
  Version version = 0;
  uint64_t first_entry = 0;   // Those before it may be gone.
  Version first_version = 0;  // Likewise the files of older versions, and all that these created.
};

std::string EncodeEntry(const EntryHeader& header, std::string_view edit);

// The database as of one entry.
struct LogState {
  EntryHeader header;
  std::string tag;  // Of its object, if that is known.
  std::shared_ptr<const Manifest> manifest;
  uint64_t checkpoint_bytes = 0;
  uint64_t bytes_since = 0;  // In the edits after the checkpoint.
};
using LogStatePtr = std::shared_ptr<const LogState>;

// Null if the log is empty. It reads only the entries after `known`, if that leads to the newest.
StatusOr<LogStatePtr> ReadNewestState(Bucket& bucket, LogStatePtr known = nullptr);

// Null if that version is not kept.
StatusOr<LogStatePtr> ReadEarlierState(Bucket& bucket, const LogState& newest, Version version);

// It holds one object, unless the log is empty.
StatusOr<Bucket::Listing> ListNewestEntry(Bucket& bucket);

// Of whatever entry has this number, and `tag` unless that is null. NotFound if none has.
StatusOr<EntryHeader> ReadEntryHeader(Bucket& bucket, uint64_t number,
                                      const std::string* tag = nullptr);

}  // namespace starbit
