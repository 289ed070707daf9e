#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"

namespace starbit {

// Maps values of any type to 64-bit integers, such that any value compares with each of a given set
// of values as their integers do. Numbers map by their bits. Text, and numbers too wide for that,
// map to twice their rank in the set, or to the odd number between their neighbours. Thread-safe.
class Ordinals {
 public:
  // The flat vector `values` becomes the set, and is replaced by its integers.
  static StatusOr<Ordinals> For(Vector& values, const WorkContext& work, MemoryReservation& memory);

  // Those of NULLs mean nothing. Requires: `values` is flat.
  void Encode(const Vector& values, int64_t* out) const;

 private:
  // The eight bytes after `prefix_`, as a number in the order of the texts.
  uint64_t HeadOf(std::string_view text) const;
  void EncodeTexts(std::span<const std::string_view> texts, int64_t* out) const;

  bool uses_ranks_ = false;
  Vector sorted_;                // Distinct, and without NULL.
  std::string_view prefix_;      // That all sorted texts have.
  std::vector<uint64_t> heads_;  // Theirs, which spare most steps of a search the texts.
};

}  // namespace starbit
