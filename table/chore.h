#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <absl/functional/function_ref.h>

#include "storage/manifest.h"

namespace starbit {

// One piece of upkeep on a table, which is one commit. It never changes an answer.
struct Chore {
  bool is_merge() const { return stale_indexes.empty() && stale_cells.empty(); }
  // The rows that it reads.
  uint64_t Rows(const Table& table) const {
    uint64_t rows = 0;
    for (size_t i = 0; i < parts.size(); ++i)
      rows += EndOf(i, table) - table.parts[parts[i]].moved_rows;
    return rows;
  }
  uint32_t EndOf(size_t input, const Table& table) const {
    return ends.empty() ? table.parts[parts[input]].rows : ends[input];
  }

  // Positions of parts, ascending. In a merge, their rows go into one new part.
  std::vector<size_t> parts;
  // Unless it is empty, only the rows before these go, and the inputs keep the others.
  std::vector<uint32_t> ends = {};
  bool redistributes = false;

  // Otherwise these are rebuilt, for the one part.
  std::vector<Index> stale_indexes = {};
  std::vector<IndexId> stale_cells = {};
  bool leaves_strays = false;  // See Part::has_strays.
};

enum class Effort : uint8_t {
  kRoutine,   // Only what pays: each row is rewritten a few times in its life.
  kPatient,   // Likewise, and it may begin to redistribute rows, which takes many chores.
  kThorough,  // For OPTIMIZE: until no parts overlap or fit together, and no row is deleted or
              // stale.
};

// What an OPTIMIZE has to do with a part. It does not chase other writers, so each part only moves
// down this list. To routine upkeep, all parts are kFound.
enum class Standing : uint8_t {
  kFound,          // It was there at the start.
  kRepaired,       // It has been written or indexed since, and may still overlap others.
  kRedistributed,  // It can only be merged whole.
  kForeign,        // Another writer has added it.
};
using StandingOf = absl::FunctionRef<Standing(const Part&)>;

// The largest part that a merge may write.
struct PartLimits {
  // How much of that the live rows of a part take.
  double Fullness(const Part& part) const {
    const double live_bytes = static_cast<double>(part.memory_bytes) * part.live_rows() / part.rows;
    return std::max(static_cast<double>(part.live_rows()) / rows,
                    live_bytes / static_cast<double>(bytes));
  }

  static constexpr double kFull = 1 + 1e-9;  // A sum of shares may be rounded up.
  static constexpr size_t kMaxInputs = 256;  // Of a merge of whole parts.

  uint32_t rows;
  uint64_t bytes;
};

}  // namespace starbit
