#pragma once

#include <array>
#include <cstdint>

#include "base/vector.h"

namespace starbit {

// A HyperLogLog sketch: counts distinct values to about 7%. Its hashes are part of the file format.
struct DistinctSketch {
  // Adds the values of a flat vector, but not NULL.
  void Add(const Vector& values);
  void Merge(const DistinctSketch& other);
  double Estimate() const;

  std::array<uint8_t, 256> registers = {};
};

}  // namespace starbit
