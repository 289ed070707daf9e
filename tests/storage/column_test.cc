#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "compute/vectors/arrange.h"
#include "storage/column_reader.h"
#include "storage/column_writer.h"
#include "storage/local/local_files.h"
#include "tests/compute/random_vectors.h"
#include "tests/temp_directory.h"

namespace starbit {
namespace {

class ColumnTest : public testing::Test {
 protected:
  // Writes a file with just this column, and opens it.
  ColumnReader Store(const Vector& values, uint32_t granule_rows, Codec codec = {}) {
    const FileName name = FileName::New(FileKind::kPart, 1);
    SectionData data;
    EXPECT_EQ(WriteColumn(values, granule_rows, codec, data, WorkContext()), OkStatus());
    SectionFileWriter writer(name, {.create = [&] { return store.Create(name); }});
    EXPECT_EQ(writer.Add(7, std::move(data)), OkStatus());
    const Section section = *SectionFile::Open(store, *writer.Finish())->Get(7);
    const BlockData root = *section.ReadRoot();
    ByteReader in(root.bytes);
    return *ColumnReader::Open(section, in, cache);
  }

  std::string EncodingsOf(Type type, absl::FunctionRef<Value(int64_t row)> value_at) {
    std::vector<Value> values;
    for (int64_t row = 0; row < 8192; ++row) values.push_back(value_at(row));
    return Store(Vector::Of(type, values), 8192).directory().DescribeEncodings();
  }

  static void ExpectSameValues(const Vector& actual, const Vector& expected) {
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t row = 0; row < actual.size(); ++row) {
      ASSERT_EQ(CompareValues(actual.Get(row), expected.Get(row)), 0) << "row " << row;
    }
  }

  static constexpr uint64_t kCacheBytes = 1 << 20;

  TempDirectory directory;
  BlockCache cache{kCacheBytes};
  LocalFiles store{directory.path(), {}};
};

TEST_F(ColumnTest, ReadsBackAnyRowsOfAnyColumn) {
  for (uint64_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    const size_t size = 1 + random.Below(seed % 5 == 0 ? 20'000 : 300);
    const Vector drawn = random.Make(random.AnyType(), size, 1 + random.Below(1 << seed % 16));
    const size_t run_rows = std::array{1, 1, 5, 700}[random.Below(4)];
    std::vector<uint32_t> sources(size);
    for (size_t row = 0; row < size; ++row) sources[row] = row / run_rows;
    const Vector values = drawn.Take(sources);
    const ColumnReader column = Store(values, std::array{2, 64, 8192}[random.Below(3)],
                                      {static_cast<Codec::Kind>(random.Below(4))});

    ExpectSameValues(*column.ReadAll(), values);
    for (const size_t rarity : {1, 3, 200}) {
      std::vector<uint32_t> rows;
      for (uint32_t row = 0; row < size; ++row) {
        if (random.Below(rarity) == 0) rows.push_back(row);
      }
      ExpectSameValues(*column.Read(rows), values.Take(rows));
    }
  }
}

TEST_F(ColumnTest, ReadsBackFramesOfEveryWidth) {
  std::mt19937 random(1);
  for (int width = 3; width <= 14; ++width) {
    SCOPED_TRACE(testing::Message() << "width " << width);
    Vector values(TypeId::kBigInt, 8192);
    for (size_t first = 0; first < values.size(); first += 64) {
      const int64_t span = int64_t{1} << random() % (width + 1);
      const auto least = static_cast<int64_t>(random() % ((1 << width) - span + 1)) - 100;
      for (size_t row = first; row < first + 64; ++row) {
        values.mutable_data<int64_t>()[row] = least + static_cast<int64_t>(random() % span);
        if (width % 3 == 0 && random() % 50 == 0) values.mutable_nulls()[row] = 1;
      }
    }
    const ColumnReader column = Store(values, 8192);
    EXPECT_EQ(column.directory().DescribeEncodings(), "frames");
    ExpectSameValues(*column.ReadAll(), values);
    ExpectSameValues(*column.ReadRange(0, 8192), values);
  }
}

TEST_F(ColumnTest, ChoosesEncodingsFromTheData) {
  const Type number = TypeId::kBigInt;
  const Type text = TypeId::kVarchar;
  EXPECT_EQ(EncodingsOf(number, [](int64_t) { return Value::BigInt(7); }), "constant");
  EXPECT_EQ(EncodingsOf(number, [](int64_t row) { return Value::BigInt(row * 977 % 8192); }),
            "packed");
  EXPECT_EQ(EncodingsOf(number, [](int64_t row) { return Value::BigInt(row); }), "frames");
  EXPECT_EQ(EncodingsOf(number, [](int64_t row) { return Value::BigInt(row / 50); }), "runs");
  EXPECT_EQ(EncodingsOf(TypeId::kDouble,
                        [](int64_t row) {
                          return Value::Of(TypeId::kDouble, static_cast<double>(row) / 100);
                        }),
            "frames, scaled");
  EXPECT_EQ(EncodingsOf(text, [](int64_t row) { return Value::Varchar(StrCat(row % 9)); }),
            "dictionary, packed");
  EXPECT_EQ(EncodingsOf(text, [](int64_t row) { return Value::Varchar(StrCat("name ", row)); }),
            "bytes, lz4");
}

TEST_F(ColumnTest, CacheStaysWithinItsCapacity) {
  Vector values(TypeId::kBigInt, kCacheBytes / 2);
  std::generate_n(values.mutable_data<int64_t>(), values.size(), std::mt19937_64(1));
  const ColumnReader column = Store(values, 1024);
  for (uint32_t step = 0; step < 2000; ++step) {
    const uint32_t row = step * 7919 % values.size();
    ASSERT_EQ(column.ReadRange(row, 1)->data<int64_t>()[0], values.data<int64_t>()[row]);
    ASSERT_LE(cache.bytes(), kCacheBytes);
  }
}

TEST_F(ColumnTest, PiecesAreArrangedAsTheirPlacesSay) {
  for (uint64_t seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    const Type type = random.AnyType();
    std::vector<Vector> pieces(1 + random.Below(4));
    for (Vector& piece : pieces) piece = random.Make(type, 1 + random.Below(90), 1 << seed % 12);
    const Vector joined = Concatenate(type, pieces);
    std::vector<uint32_t> places(joined.size());
    std::iota(places.begin(), places.end(), 0);
    std::shuffle(places.begin(), places.end(), std::mt19937_64(seed));
    ExpectSameValues(Arrange(type, pieces, places, {})->Take(places), joined);
    ExpectSameValues(*Arrange(type, pieces, {}, {}), joined);
  }
}

}  // namespace
}  // namespace starbit
