#pragma once

// The MANIFEST file: a header, a checkpoint that holds a whole version, and then one record for
// each commit, whose checksum continues that of the record before it.
//
// Once a record is durable, its writer seals it: it writes the record's end to the header, without
// a sync. A bad or missing record before the seal is damage. One after it is a torn tail, a commit
// that was never acknowledged. Nothing is appended unless the file ends at its seal, so no commit
// ever rests on bytes that a failed sync may have lost.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "storage/manifest.h"

namespace starbit {

// What has been read of one such file.
struct LogFile {
  // Reads up to the version `last`, or to the end. Errors name `path`. FailedPrecondition for a
  // newer format, and DataLoss for damage.
  static StatusOr<LogFile> Read(std::shared_ptr<ReadableFile> file, const std::string& path,
                                std::optional<Version> last = std::nullopt);
  // Reads the seals again, and the records that have been added.
  Status ReadOn(const std::string& path, std::optional<Version> last = std::nullopt);

  // The bytes of a new file, which is not sealed.
  static std::string Checkpoint(const Manifest& manifest);
  // The bytes to write at `end`, which this then takes to be there.
  std::string Append(std::string_view edit);
  // Requires: the file and its name are durable up to `end`.
  Status Seal(PatchableFile& patched);

  // Whether it still is the newest version of the directory. False if unsure.
  bool IsCurrent() const;
  bool is_sealed() const { return std::max(seals[0], seals[1]) == end; }
  bool can_append() const { return is_sealed() && end == file_bytes; }

  std::shared_ptr<ReadableFile> file;
  std::shared_ptr<const Manifest> manifest;
  Version first_version = 0;
  bool has_records = false;  // Unlike format 1, which is never sealed.
  uint64_t checkpoint_end = 0;
  uint64_t end = 0;  // Of the last sound record.
  uint64_t checksum = 0;
  uint64_t file_bytes = 0;
  // They are written in turn, so that one is whole while the other changes. 0 if it is not.
  std::array<uint64_t, 2> seals = {};
};

}  // namespace starbit
