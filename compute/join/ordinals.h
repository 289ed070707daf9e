#pragma once

#include <cstdint>

#include "base/vector.h"
#include "base/work_context.h"

namespace starbit {

// Maps values of any type to 64-bit integers, such that any value compares with each of a given set
// of values as their integers do. Numbers map by their bits. Text, and numbers too wide for that,
// map to twice their rank in the set, or to the odd number between their neighbours. Thread-safe.
class Ordinals {
 public:
  // Writes the integers of the flat vector `values`, which become the set, to `out`.
  static StatusOr<Ordinals> For(const Vector& values, int64_t* out, const WorkContext& work,
                                MemoryReservation& memory);

  // Those of NULLs mean nothing. Requires: `values` is flat.
  void Encode(const Vector& values, int64_t* out) const;

 private:
  bool uses_ranks_ = false;
  Vector sorted_;  // Distinct, and without NULL.
};

}  // namespace starbit
