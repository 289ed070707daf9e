#pragma once

#include <cstdint>
#include <iostream>

#include <gtest/gtest.h>

namespace starbit {

// The seed of a random test, which it prints. It is 1 unless the tests are shuffled, so the long
// mode is `--gtest_shuffle --gtest_repeat=N`. Adding `--gtest_random_seed=S` replays a run.
inline uint32_t TestSeed() {
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1;
  std::cout << "Seed: " << seed << '\n';
  return seed;
}

}  // namespace starbit
