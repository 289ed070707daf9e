#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "base/status.h"
#include "base/vector.h"
#include "base/work_context.h"

namespace starbit {

// Where a chunk lies in its spill file.
struct SpilledChunk {
  uint64_t offset = 0;
  uint64_t bytes = 0;  // About the memory that it takes when read.
  uint64_t checksum = 0;
  size_t rows = 0;
};

// A file in $TMPDIR, or else /var/tmp or /tmp. It has no name, so its space comes back when it is
// destroyed or the process ends, however it ends.
StatusOr<TemporaryFile> CreateScratchFile(const WorkContext& work);

// Chunks that wait on disk, to be read in any order and any number of times. The first write
// creates a scratch file. Thread-safe.
class SpillFile {
 public:
  explicit SpillFile(const WorkContext& work) : work_(work) {}
  ~SpillFile();

  StatusOr<SpilledChunk> Write(const Chunk& chunk);
  // Likewise for several, in one write.
  StatusOr<std::vector<SpilledChunk>> Write(std::span<const Chunk> chunks);

  // The columns come back flat, and own their strings.
  StatusOr<Chunk> Read(const SpilledChunk& chunk) const;

 private:
  Status Create();
  // Returns the offset of the bytes.
  StatusOr<uint64_t> Append(std::string_view bytes);

  const WorkContext& work_;
  std::mutex mutex_;
  TemporaryFile file_;
  uint64_t size_ = 0;
  Status status_;  // After a failed write, the size is unknown.
};

}  // namespace starbit
