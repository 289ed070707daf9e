#include <cstdlib>
#include <filesystem>
#include <map>

#include <gmock/gmock.h>

#include "compute/spill/spilled_partitions.h"
#include "tests/compute/random_vectors.h"
#include "tests/temp_directory.h"

namespace starbit {
namespace {

// Points TMPDIR at a path while it lives.
class ScopedSpillDirectory {
 public:
  // NOLINTBEGIN(concurrency-mt-unsafe)
  explicit ScopedSpillDirectory(const std::string& path) {
    if (const char* old = std::getenv("TMPDIR")) old_ = old;
    setenv("TMPDIR", path.c_str(), 1);
  }
  ~ScopedSpillDirectory() { setenv("TMPDIR", old_.c_str(), 1); }
  // NOLINTEND(concurrency-mt-unsafe)

 private:
  std::string old_;
};

TEST(SpillFileTest, ReadsBackEveryTypeAndLeavesNoName) {
  const TempDirectory directory;
  const ScopedSpillDirectory scope(directory.path());
  const WorkContext work;
  SpillFile file(work);
  std::vector<std::pair<Chunk, SpilledChunk>> written;
  for (uint64_t seed = 0; seed < 40; ++seed) {
    RandomVectors random(seed);
    Chunk chunk{.rows = random.Below(60)};
    for (size_t i = random.Below(5); i > 0; --i) {
      chunk.columns.push_back(random.Make(random.AnyType(), chunk.rows, 30));
    }
    written.emplace_back(chunk, file.Write(chunk).value());
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
  for (size_t seed = written.size(); seed-- > 0;) {
    const auto& [expected, place] = written[seed];
    const Chunk actual = file.Read(place).value();
    ASSERT_EQ(actual.rows, expected.rows) << "seed " << seed;
    for (size_t row = 0; row < actual.rows; ++row) {
      ASSERT_TRUE(RowOf(actual.columns, row) == RowOf(expected.columns, row)) << "seed " << seed;
    }
  }
}

TEST(SpillFileTest, ReportsAnUnusableDirectoryAndDamage) {
  const WorkContext work;
  const Chunk chunk{{Vector::Repeat(Value::BigInt(1), 10)}, 10};
  SpillFile file(work);
  SpilledChunk place = file.Write(chunk).value();
  ++place.checksum;
  EXPECT_TRUE(absl::IsDataLoss(file.Read(place).status()));

  const TempDirectory directory;
  const ScopedSpillDirectory scope(directory.PathOf("missing"));
  EXPECT_THAT(SpillFile(work).Write(chunk).status().ToString(),
              testing::AllOf(testing::HasSubstr("TMPDIR"), testing::HasSubstr("/missing")));
}

TEST(SpilledPartitionsTest, KeepsEqualKeysTogether) {
  const WorkContext work{.threads = 2, .memory = MemoryBudget(1 << 20)};
  SpilledPartitions partitions({1}, work);
  RandomVectors random(1);
  for (size_t i = 0; i < 20; ++i) {
    const Chunk chunk{
        {random.Make(TypeId::kDouble, 300, 9), random.Make(TypeId::kVarchar, 300, 500)}, 300};
    ASSERT_TRUE(partitions.Add(i % 2, chunk).ok());
  }
  ASSERT_TRUE(partitions.Finish().ok());
  EXPECT_EQ(work.memory.used_bytes(), 0);
  std::map<Row, size_t, RowLess> partition_of;
  size_t rows = 0;
  for (size_t partition = 0; partition < SpilledPartitions::kCount; ++partition) {
    EXPECT_GT(partitions.rows(partition), 0);
    for (const SpilledChunk& place : partitions.chunks(partition)) {
      const Chunk chunk = partitions.Read(place).value();
      for (size_t row = 0; row < chunk.rows; ++row, ++rows) {
        const Row key = {chunk.columns[1].Get(row)};
        ASSERT_EQ(partition_of.emplace(key, partition).first->second, partition);
      }
    }
  }
  EXPECT_EQ(rows, 6000);
}

}  // namespace
}  // namespace starbit
