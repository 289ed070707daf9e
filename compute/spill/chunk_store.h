#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/spill/spill_file.h"

namespace starbit {

// Rows that are written once and then read any number of times. Those for which memory has no room
// go to disk.
class ChunkStore {
 public:
  // `purpose` is as for a MemoryReservation.
  ChunkStore(const WorkContext& work, std::string_view purpose)
      : work_(work), memory_(work.memory, purpose), file_(work) {}

  // Chunks come back in the order of their `place`, and then of the calls. Thread-safe.
  Status Add(size_t place, const Chunk& chunk);

  // Ends the input. Returns the number of pieces.
  size_t Finish();

  // Thread-safe.
  Status EmitPiece(size_t piece, absl::FunctionRef<Status(const Chunk&)> emit) const;

 private:
  struct Entry {
    size_t place;
    Chunk chunk;  // Without columns if it is spilled.
    std::optional<SpilledChunk> spilled;
  };

  const WorkContext& work_;
  std::mutex mutex_;
  MemoryReservation memory_;
  SpillFile file_;
  std::vector<Entry> entries_;
  std::vector<size_t> piece_starts_;
};

}  // namespace starbit
