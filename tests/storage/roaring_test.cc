#include "storage/roaring.h"

#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "compute/kernels/bitset.h"

namespace starbit {
namespace {

constexpr uint32_t kBitmapRows = 5 * kMorselRows - 77;

// Each morsel has its own density and length of runs, and so its own kind of container.
std::vector<uint32_t> RandomBitmapRows(std::mt19937_64& random) {
  std::vector<uint32_t> rows;
  for (uint32_t first = 0; first < kBitmapRows; first += kMorselRows) {
    const uint32_t gap = std::array{2, 40, 3000, 900'000}[random() % 4];
    const uint32_t run = std::array{1, 7, 150}[random() % 3];
    const uint32_t end = std::min(kBitmapRows, first + kMorselRows);
    for (uint32_t row = first + random() % gap; row < end; row += 1 + random() % gap) {
      for (uint32_t left = 1 + random() % run; left > 0 && row < end; --left) rows.push_back(row++);
    }
  }
  return rows;
}

TEST(RoaringTest, ReadsInPlaceWhatTheLibraryWrote) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937_64 random(seed);
    const std::vector<uint32_t> rows = RandomBitmapRows(random);
    const std::string bytes = MakeBitmap(rows);
    ASSERT_TRUE(IsValidBitmap(bytes, rows.size(), kBitmapRows));
    const BitmapView view(bytes.data());
    std::vector<uint32_t> listed;
    view.AppendRows(listed);
    ASSERT_EQ(listed, rows);

    std::vector<uint64_t> expected(5 * kMorselRows / 64);
    std::vector<uint64_t> words = expected;
    for (const uint32_t row : rows) SetBit(expected.data(), row);
    for (size_t morsel = 0; morsel < 5; ++morsel) {
      view.Find(morsel).AddTo(&words[morsel * kMorselRows / 64], kMorselRows / 64);
    }
    ASSERT_EQ(words, expected);
  }
}

TEST(RoaringTest, AcceptsOnlyBitmapsThatAreSafeToRead) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937_64 random(seed);
    const std::vector<uint32_t> rows = RandomBitmapRows(random);
    const std::string bytes = MakeBitmap(rows);
    EXPECT_FALSE(IsValidBitmap(bytes, rows.size() + 1, kBitmapRows));
    EXPECT_FALSE(IsValidBitmap(bytes.substr(0, bytes.size() - 1), rows.size(), kBitmapRows));
    for (int trial = 0; trial < 30; ++trial) {
      std::string damaged = bytes;
      damaged[random() % std::min<size_t>(bytes.size(), 100)] = static_cast<char>(random());
      if (!IsValidBitmap(damaged, rows.size(), kBitmapRows)) continue;
      std::vector<uint32_t> listed;
      BitmapView(damaged.data()).AppendRows(listed);
      ASSERT_EQ(listed.size(), rows.size());
      ASSERT_TRUE(std::is_sorted(listed.begin(), listed.end()));
      ASSERT_TRUE(listed.empty() || listed.back() < kBitmapRows);
    }
  }
}

}  // namespace
}  // namespace starbit
