// Each kernel against a plain loop, on every instruction set that this machine has.

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"
#include "compute/kernels/masked.h"
#include "compute/kernels/packed_filter.h"
#include "tests/test_seed.h"

namespace starbit {
namespace {

std::vector<int64_t> MachineTargets() {
  std::vector<int64_t> targets;
  for (int64_t rest = hwy::SupportedTargets(); rest != 0; rest &= rest - 1) {
    targets.push_back(rest & -rest);
  }
  return targets;
}

class KernelTest : public testing::TestWithParam<int64_t> {
 protected:
  static constexpr uint32_t kFirstRow = 3 << 16;
  static constexpr size_t kSpare = kPaddingBytes / sizeof(uint32_t);

  // Values of one width, and their packed form.
  struct Sample {
    Packed packed() const { return {bytes.as<char>(), width, base}; }

    int width;
    int64_t base;
    std::vector<int64_t> values;
    Buffer bytes;
  };

  void SetUp() override {
    // The portable target stays, for one that the kernels are not compiled for.
    hwy::SetSupportedTargetsForTest(GetParam() | HWY_SCALAR | HWY_EMU128);
  }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  uint64_t Below(uint64_t limit) { return random() % limit; }

  Sample MakeSample(int width) {
    Sample sample{width, width == 64 ? INT64_MIN : static_cast<int64_t>(Below(2000)) - 1000};
    sample.values.resize(1 + Below(Below(2) == 0 ? 70 : 1500));
    const uint64_t mask = Packed{nullptr, width, 0}.mask();
    for (int64_t& value : sample.values) {
      const uint64_t offset = Below(8) == 0 ? mask * Below(2) : random() & mask >> Below(2) * 40;
      value = static_cast<int64_t>(offset + sample.base);
    }
    // Values that follow the order of the rows, with a stray one now and then.
    if (width >= 12 && width < 64 && Below(3) == 0) {
      uint64_t offset = Below(mask);
      for (int64_t& value : sample.values) {
        offset = (offset + Below(3)) & mask;
        if (Below(300) > 0) value = static_cast<int64_t>(offset + sample.base);
      }
    }
    sample.bytes = Buffer(PackedBytes(sample.values.size(), width));
    Pack(sample.values, sample.base, width, sample.bytes.as<char>());
    return sample;
  }

  // Ascending from kFirstRow, and never empty.
  std::vector<uint32_t> SomeRows(size_t limit) {
    const uint64_t per_mille = std::array{1000, 1000, 970, 800, 500, 110, 16, 1}[Below(8)];
    std::vector<uint32_t> rows = {kFirstRow + static_cast<uint32_t>(Below(std::min(limit, 20UL)))};
    for (uint32_t row = rows[0] + 1; row < kFirstRow + limit; ++row) {
      if (Below(1000) < per_mille) rows.push_back(row);
    }
    return rows;
  }

  IntSet SomeSet(const Sample& sample) {
    std::vector<int64_t> ends(std::array{2, 2, 6, 300}[Below(4)]);
    for (int64_t& end : ends) end = sample.values[Below(sample.values.size())];
    if (sample.width < 64 && Below(3) == 0) ends[0] = sample.base - 5;
    std::sort(ends.begin(), ends.end());
    std::vector<IntRange> ranges;
    for (size_t i = 0; i < ends.size(); i += 2) {
      if (i == 0 || ends[i] > ends[i - 1]) ranges.push_back({ends[i], ends[i + 1]});
    }
    return IntSet(ranges);
  }

  template <typename Check>
  void ForEachWidth(Check check) {
    for (int round = 0; round < 12; ++round) {
      for (int width = 0; width <= 58; ++width) {
        SCOPED_TRACE(testing::Message() << "round " << round << ", width " << width);
        check(MakeSample(width == 58 ? 64 : width));
        if (HasFailure()) return;
      }
    }
  }

  static std::vector<uint64_t> BitsOf(RowSpan rows, size_t limit) {
    std::vector<uint64_t> words(WordsFor(limit));
    for (const uint32_t row : rows) SetBit(words.data(), row - kFirstRow);
    return words;
  }

  // What `write` puts in a padded copy of `list`. It returns the count.
  template <typename T, typename Write>
  static std::vector<T> Rewritten(std::vector<T> list, Write write) {
    list.resize(list.size() + kSpare);
    list.resize(write(list.data()));
    return list;
  }

  std::mt19937_64 random{TestSeed()};
};

TEST_P(KernelTest, UnpacksWhatWasPacked) {
  ForEachWidth([&](const Sample& sample) {
    const size_t size = sample.values.size();
    const auto all = [&](int64_t* out) { return Unpack(sample.packed(), size, out), size; };
    EXPECT_EQ(Rewritten(std::vector<int64_t>(size), all), sample.values);

    // The same array serves two stretches, with a stepped one between them.
    const std::array<Step, 3> steps = {{{5, 2}, {6, 0}, {700, 9}}};
    std::vector<uint32_t> rows;
    std::vector<int64_t> expected;
    std::vector<Stretch> stretches;
    for (const uint32_t shift : {0, 8192, 16384}) {
      const bool is_stepped = shift == 8192;
      for (const uint32_t row : SomeRows(is_stepped ? 700 : size)) {
        const uint32_t at = row - kFirstRow;
        rows.push_back(row + shift);
        expected.push_back(is_stepped ? (at < 5 ? 9 : at < 6 ? 7 : 16) : sample.values[at]);
      }
      const Packed stepped{reinterpret_cast<const char*>(steps.data()), 4, 7};
      stretches.push_back({is_stepped ? stepped : sample.packed(), kFirstRow + shift,
                           static_cast<uint32_t>(rows.size()), is_stepped});
    }
    const auto some = [&](auto* out) { return Unpack(stretches, rows.data(), out), rows.size(); };
    EXPECT_EQ(Rewritten(std::vector<int64_t>(rows.size()), some), expected);
    EXPECT_EQ(Rewritten(std::vector<uint32_t>(rows.size()), some),
              std::vector<uint32_t>(expected.begin(), expected.end()));
  });
}

TEST_P(KernelTest, KeepsTheMembersOfASet) {
  ForEachWidth([&](const Sample& sample) {
    const IntSet set = SomeSet(sample);
    const std::vector<uint32_t> rows = SomeRows(sample.values.size());
    std::vector<uint32_t> expected = rows;
    std::erase_if(expected,
                  [&](uint32_t row) { return !set.Contains(sample.values[row - kFirstRow]); });
    const auto keep = [&](uint32_t* list) {
      return KeepMembers(sample.packed(), set, {list, rows.size()}, kFirstRow, list);
    };
    EXPECT_EQ(Rewritten(rows, keep), expected);
    std::vector<uint64_t> words = BitsOf(rows, sample.values.size());
    KeepMembers(sample.packed(), set, words);
    EXPECT_EQ(words, BitsOf(expected, sample.values.size()));
  });
}

TEST_P(KernelTest, ConvertsBetweenBitsAndLists) {
  for (int round = 0; round < 100; ++round) {
    const size_t limit = 1 + Below(round % 4 == 0 ? 65536 : 900);
    const std::vector<uint32_t> rows = SomeRows(limit);
    const std::vector<uint16_t> positions(rows.begin(), rows.end());
    const std::vector<uint32_t> blank(rows.size());
    std::vector<uint64_t> words(WordsFor(limit));
    SetBitsAt(words.data(), positions.data(), positions.size());
    ASSERT_EQ(words, BitsOf(rows, limit));
    EXPECT_EQ(CountBits(words.data(), words.size()), rows.size());
    const auto from_bits = [&](uint32_t* out) {
      return BitsToRows(words.data(), words.size(), kFirstRow, out);
    };
    EXPECT_EQ(Rewritten(blank, from_bits), rows);
    const auto from_positions = [&](uint32_t* out) {
      return ListPositions(positions.data(), rows.size(), kFirstRow, out), rows.size();
    };
    EXPECT_EQ(Rewritten(blank, from_positions), rows);

    const bool wanted = Below(2) == 0;
    const std::vector<uint32_t> others = SomeRows(limit);
    std::vector<uint32_t> expected = others;
    std::erase_if(expected,
                  [&](uint32_t row) { return TestBit(words.data(), row - kFirstRow) != wanted; });
    const auto probe = [&](uint32_t* list) {
      return KeepRowsByBit(words.data(), wanted, kFirstRow, list, others.size());
    };
    EXPECT_EQ(Rewritten(others, probe), expected);
    std::vector<uint64_t> combined = BitsOf(others, limit);
    CombineBits(wanted ? BitOp::kAnd : BitOp::kAndNot, combined.data(), words.data(), words.size());
    EXPECT_EQ(combined, BitsOf(expected, limit));
  }
}

TEST_P(KernelTest, SummarizesValuesAndLooksThemUp) {
  ForEachWidth([&](const Sample& sample) {
    const std::vector<int64_t>& values = sample.values;
    EXPECT_EQ(BoundsOf(values).low, *std::min_element(values.begin(), values.end()));
    EXPECT_EQ(BoundsOf(values).high, *std::max_element(values.begin(), values.end()));
    EXPECT_TRUE(SumOf(values) == std::accumulate(values.begin(), values.end(), Int128{0}));
    std::vector<int64_t> runs = values;
    EXPECT_EQ(CountRuns(values), std::unique(runs.begin(), runs.end()) - runs.begin());

    constexpr uint32_t kLimit = 999;
    std::vector<uint32_t> slots(values.size());
    OffsetsUpTo(values, -3, kLimit, slots.data());
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(slots[i], values[i] >= -3 && values[i] < kLimit - 3 ? values[i] + 3 : kLimit);
    }
    const auto check_gather = [&]<typename Code>(Code) {
      std::vector<Code> table(kLimit + kPaddingBytes);
      for (Code& code : table) code = static_cast<Code>(random());
      std::vector<uint32_t> codes(slots.size());
      uint32_t bits = GatherCodes(table.data(), slots, codes.data());
      AppendDigits(slots, 7, codes.data());
      uint32_t expected_bits = 0;
      for (size_t i = 0; i < slots.size(); ++i) {
        ASSERT_EQ(codes[i], table[slots[i]] * 7U + slots[i]);
        expected_bits |= table[slots[i]];
      }
      EXPECT_EQ(bits, expected_bits);
    };
    check_gather(uint8_t{});
    check_gather(uint16_t{});
    check_gather(uint32_t{});
  });
}

TEST_P(KernelTest, GathersBytesAndBits) {
  for (int round = 0; round < 200; ++round) {
    const size_t limit = 1 + Below(round % 2 == 0 ? 5000 : 200);
    std::vector<uint8_t> table(limit + kPaddingBytes);
    for (uint8_t& byte : table) byte = static_cast<uint8_t>(random());
    const std::vector<uint32_t> rows = SomeRows(limit);
    std::vector<uint32_t> positions;
    std::vector<uint8_t> bytes;
    std::vector<uint8_t> bits;
    for (const uint32_t row : rows) {
      const uint32_t at = row - kFirstRow;
      positions.push_back(round % 3 == 0 ? Below(limit) : at);
      bytes.push_back(table[positions.back()]);
      bits.push_back(table[at / 8] >> at % 8 & 1);
    }
    std::vector<uint8_t> out(rows.size() + kPaddingBytes);
    GatherBytes(table.data(), positions, out.data());
    EXPECT_TRUE(std::equal(bytes.begin(), bytes.end(), out.begin()));
    GatherBits(reinterpret_cast<const char*>(table.data()), rows, kFirstRow, out.data());
    EXPECT_TRUE(std::equal(bits.begin(), bits.end(), out.begin()));
  }
}

TEST_P(KernelTest, SummarizesMarkedRows) {
  ForEachWidth([&](const Sample& sample) {
    const size_t size = sample.values.size();
    const std::vector<uint32_t> rows = SomeRows(size);
    if (rows[0] >= kFirstRow + size) return;
    std::vector<uint32_t> codes(size + kSpare, 3);
    for (const uint32_t row : rows) codes[row - kFirstRow] = 7;
    std::vector<uint64_t> marks(WordsFor(size));
    MarkEqual({codes.data(), size}, 7, marks.data());
    ASSERT_EQ(marks, BitsOf(rows, size));

    const auto check = [&]<typename T>(T) {
      std::vector<T> padded(size + kPaddingBytes);
      // Doubles of 16 bits add up exactly in any order.
      using Kept = std::conditional_t<std::is_integral_v<T>, T, int16_t>;
      std::ranges::transform(sample.values, padded.begin(),
                             [](int64_t value) { return static_cast<Kept>(value); });
      const std::span<const T> values(padded.data(), size);
      std::vector<Kept> marked;
      marked.reserve(rows.size());
      for (const uint32_t row : rows) marked.push_back(static_cast<Kept>(values[row - kFirstRow]));
      const Int128 sum = std::accumulate(marked.begin(), marked.end(), Int128{0});
      EXPECT_TRUE(static_cast<Int128>(SumWhere(values, marks.data())) == sum);
      if constexpr (std::is_integral_v<T>) {
        EXPECT_EQ(BoundsWhere(values, marks.data()).low, std::ranges::min(marked));
        EXPECT_EQ(BoundsWhere(values, marks.data()).high, std::ranges::max(marked));
      } else {
        const Deviations deviations = DeviationsWhere(values, 0, marks.data());
        EXPECT_EQ(deviations.sum, static_cast<double>(sum));
        EXPECT_EQ(deviations.squares,
                  std::inner_product(marked.begin(), marked.end(), marked.begin(), 0.0));
      }
    };
    check(int32_t{});
    check(int64_t{});
    check(double{});
  });
}

INSTANTIATE_TEST_SUITE_P(Targets, KernelTest, testing::ValuesIn(MachineTargets()),
                         [](const auto& target) { return std::to_string(target.param); });

}  // namespace
}  // namespace starbit
