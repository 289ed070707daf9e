#pragma once

#include <cstdint>

namespace starbit::bench {

// SplitMix64. Unlike the standard distributions, it gives the same numbers everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) {
    const auto count = static_cast<unsigned __int128>(high - low) + 1;
    return low + static_cast<int64_t>((Next() * count) >> 64);
  }

  template <typename List>
  const auto& OneOf(const List& list) {
    return list[Between(0, static_cast<int64_t>(list.size()) - 1)];
  }

 private:
  uint64_t state_;
};

}  // namespace starbit::bench
