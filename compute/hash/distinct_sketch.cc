#include "compute/hash/distinct_sketch.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace starbit {
namespace {

uint64_t Hash(int64_t value) {
  uint64_t x = (static_cast<uint64_t>(value) + 1) * 0x9E3779B97F4A7C15;
  x ^= x >> 32;
  return x * 0xD6E8FEB86659FD93;
}
uint64_t Hash(double value) { return Hash(std::bit_cast<int64_t>(value)); }
uint64_t Hash(Int128 value) { return XXH3_64bits(&value, sizeof(value)); }
uint64_t Hash(std::string_view value) { return XXH3_64bits(value.data(), value.size()); }

}  // namespace

void DistinctSketch::Add(const Vector& values) {
  VisitRepresentation(values.type(), [&]<typename T>(T) {
    const T* data = values.data<T>();
    const uint8_t* nulls = values.nulls();
    for (size_t i = 0, size = values.size(); i < size; ++i) {
      if (nulls != nullptr && nulls[i] != 0) continue;
      const uint64_t hash = Hash(data[i]);
      const auto rank = static_cast<uint8_t>(std::countl_zero(hash << 8 | 1) + 1);
      if (rank > registers[hash >> 56]) registers[hash >> 56] = rank;
    }
  });
}

void DistinctSketch::Merge(const DistinctSketch& other) {
  for (size_t i = 0; i < registers.size(); ++i) {
    registers[i] = std::max(registers[i], other.registers[i]);
  }
}

double DistinctSketch::Estimate() const {
  const auto size = static_cast<double>(registers.size());
  double sum = 0;
  double zeros = 0;
  for (const uint8_t rank : registers) {
    sum += std::ldexp(1, -rank);
    zeros += rank == 0;
  }
  const double estimate = 0.7213 / (1 + 1.079 / size) * size * size / sum;
  return estimate <= 2.5 * size && zeros > 0 ? size * std::log(size / zeros) : estimate;
}

}  // namespace starbit
