// Filters on stored columns and preimages of predicates, against a test of each row.

#include <gmock/gmock.h>

#include "compute/expr/expr_builder.h"
#include "compute/kernels/bitset.h"
#include "index/column_filter.h"
#include "index/key_set.h"
#include "index/preimage.h"
#include "storage/column_writer.h"
#include "storage/local/local_files.h"
#include "storage/roaring.h"
#include "tests/compute/random_vectors.h"
#include "tests/test_seed.h"

namespace starbit::filters_test {
namespace {

using Rows = std::vector<uint32_t>;

class FilterTest : public testing::Test {
 protected:
  static constexpr uint32_t kGranuleRows = 64;

  ColumnReaderPtr Store(const Vector& values) {
    SectionData data;
    EXPECT_EQ(WriteColumn(values, kGranuleRows, {}, data, work), OkStatus());
    const BlockRef root = AppendBlock(data.root.bytes(), {Codec::Kind::kNone}, data.blocks);
    const FileRef file{.bytes = data.blocks.size(),
                       .contents = std::make_shared<std::string>(data.blocks)};
    ByteReader in(std::string_view(*file.contents).substr(root.offset));
    return std::make_shared<const ColumnReader>(
        ColumnReader::Open(Section(&files, file, 0, root), in, cache).value());
  }

  // Half are sorted, which gives runs and granules that bounds can decide.
  Vector RandomColumn(Type type, size_t distinct) {
    Vector values = random.MakeFlat(type, 1 + random.Below(700), distinct);
    if (random.Below(2) == 0) return values;
    Rows order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
      return CompareValues(values.Get(a), values.Get(b)) < 0;
    });
    return values.Take(order);
  }

  // Every way to apply the filter keeps the `wanted` rows, and no others if it is `exact`.
  static void ExpectKeeps(ColumnFilter filter, const std::vector<bool>& wanted, bool exact = true) {
    const ColumnDirectory& column = filter.column().directory();
    const GranuleRange all{0, static_cast<uint32_t>(column.granules.size())};
    const GranuleRange searched = filter.Search(all);
    for (const bool use_bounds : {true, false}) {
      filter.Classify(all, use_bounds);
      std::vector<uint64_t> words(kMorselRows / 64);
      SetBits(words.data(), 0, column.rows);
      const Buffer memory(column.rows * sizeof(uint32_t));
      auto* const rows = memory.as<uint32_t>();
      size_t count = 0;
      for (uint32_t row = 0; row < column.rows; ++row) {
        const uint32_t granule = row / kGranuleRows;
        const Overlap overlap = filter.overlap(granule);
        if (wanted[row]) {
          ASSERT_TRUE(granule >= searched.begin && granule < searched.end) << "row " << row;
          ASSERT_NE(overlap, Overlap::kNone) << "row " << row;
        } else if (exact) {
          ASSERT_NE(overlap, Overlap::kAll) << "row " << row;
        }
        if (overlap != Overlap::kNone) rows[count++] = row;
      }
      if (!filter.tests_rows()) continue;
      count = filter.KeepRows(rows, count).value();
      const bool any = filter.KeepInMorsel(0, {words.data(), WordsFor(column.rows)}).value();
      for (uint32_t row = 0; row < column.rows; ++row) {
        if (!exact && !wanted[row]) continue;
        ASSERT_EQ(std::binary_search(rows, rows + count, row), wanted[row]) << "row " << row;
        ASSERT_EQ(any && TestBit(words.data(), row), wanted[row]) << "row " << row;
      }
    }
  }

  RandomVectors random{TestSeed()};
  WorkContext work;
  LocalFiles files{"unused", {}};
  BlockCache cache{uint64_t{4} << 20};
};

TEST_F(FilterTest, KeepsTheRowsWithinRanges) {
  for (int round = 0; round < 100; ++round) {
    SCOPED_TRACE(round);
    const size_t distinct = 1 + random.Below(round % 2 == 0 ? 20 : 2000);
    const Vector values = RandomColumn(random.AnyType(), distinct);
    const Vector others = random.MakeFlat(values.type(), 8, distinct);
    ValueSet set{.has_null = random.Below(2) == 0};
    std::vector<bool> wanted(values.size());
    for (size_t row = 0; row < values.size(); ++row)
      wanted[row] = set.has_null && values.IsNull(row);
    for (size_t i = random.Below(4); i > 0; --i) {
      Value low = values.Get(random.Below(values.size()));
      Value high = random.Below(2) == 0 ? low : others.Get(i);
      if (low.is_null() || high.is_null()) continue;
      if (CompareValues(low, high) > 0) std::swap(low, high);
      set = set.Union(ValueSet::Between(low, high));
      for (size_t row = 0; row < values.size(); ++row) {
        const Value value = values.Get(row);
        if (CompareValues(low, value) <= 0 && CompareValues(value, high) <= 0) wanted[row] = true;
      }
    }

    ColumnFilter filter(Store(values), set);
    ExpectKeeps(filter, wanted);
    if (!filter.tests_rows()) continue;
    filter.Negate();
    wanted.flip();
    ExpectKeeps(filter, wanted);
  }
}

TEST_F(FilterTest, KeepsTheRowsOfAKeySet) {
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const Vector values = RandomColumn(random.AnyType(), 1 + random.Below(200));
    const KeySet keys(std::array{random.Make(values.type(), 1 + random.Below(60), 200)});
    std::vector<uint8_t> found(values.size());
    keys.Test({&values, 1}, found.data());
    const KeySet::Filter filter = keys.FilterOn(Store(values));
    ExpectKeeps(filter.filter, {found.begin(), found.end()}, filter.exact);
  }
}

class PreimageTest : public FilterTest {
 protected:
  static ExprPtr Int(int64_t number) { return MakeConstant(Value::BigInt(number)); }
  static ExprPtr Call(std::string_view name, std::vector<ExprPtr> args) {
    return MakeCall(name, std::move(args)).value();
  }
  static ExprPtr Is(const ExprPtr& left, CompareOp op, int64_t right) {
    return MakeCompare(op, left, Int(right)).value();
  }

  // Within `spread` of zero, with some NULLs.
  Vector Around(Type type, int64_t spread) {
    Row values;
    for (int row = 0; row < 2000; ++row) {
      const int64_t value = static_cast<int64_t>(random.Below(2 * spread)) - spread;
      values.push_back(row % 50 == 7 ? Value::Null(type) : Value::Of(type, value));
    }
    return Vector::Of(type, values);
  }

  void ExpectExactPreimage(const ExprPtr& predicate, const Vector& values) {
    const ColumnReaderPtr column = Store(values);
    const auto found = Preimage(predicate, 0).Find(column->directory(), work).value();
    ASSERT_TRUE(found.has_value());
    const Vector truths = Evaluator(predicate, std::array<ColumnId, 1>{0})
                              .Evaluate({{values}, values.size()})
                              .value();
    std::vector<bool> wanted(values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      wanted[row] = truths.Get(row) == Value::Boolean(true);
    }
    EXPECT_THAT(wanted, testing::AllOf(testing::Contains(true), testing::Contains(false)));
    ExpectKeeps({column, std::make_shared<IntSet>(found->ranges), found->has_null}, wanted);
  }
};

TEST_F(PreimageTest, AgreesWithThePredicateOnEveryRow) {
  using enum CompareOp;
  const ExprPtr x = MakeColumn(0, TypeId::kBigInt);
  for (const ExprPtr& predicate :
       {Is(Call("//", {x, Int(10)}), kEqual, 0), Is(Call("*", {x, Int(-3)}), kLess, 100),
        Is(Call("%", {x, Int(7)}), kEqual, 3), Is(Call("abs", {x}), kLess, 40),
        MakeOr({MakeIsNull(x), MakeNot(Is(Call("+", {x, Int(1)}), kLess, 9))})}) {
    ExpectExactPreimage(predicate, Around(TypeId::kBigInt, 300));
  }
  const ExprPtr day = MakeColumn(0, TypeId::kDate);
  ExpectExactPreimage(Is(Call("year", {day}), kEqual, 1969), Around(TypeId::kDate, 900));
  ExpectExactPreimage(Is(Call("month", {day}), kEqual, 2), Around(TypeId::kDate, 900));
  const ExprPtr time = MakeColumn(0, TypeId::kTimestamp);
  ExpectExactPreimage(Is(Call("hour", {time}), kEqual, 23),
                      Around(TypeId::kTimestamp, 400'000'000'000));
}

TEST_F(PreimageTest, SearchesAMonotonicFunctionInsteadOfTryingEachValue) {
  const ExprPtr x = MakeColumn(0, TypeId::kBigInt);
  const Preimage preimage(Is(Call("//", {x, Int(1000)}), CompareOp::kEqual, 5), 0);
  const ColumnReaderPtr column = Store(Around(TypeId::kBigInt, int64_t{1} << 50));
  ASSERT_EQ(preimage.Pieces(column->directory()), 1);
  EXPECT_THAT(preimage.Find(column->directory(), work).value().value().ranges,
              testing::ElementsAre(IntRange{5000, 5999}));
}

TEST_F(PreimageTest, HasNoAnswerIfAValueWithinTheBoundsFails) {
  const ExprPtr product = Call("*", {MakeColumn(0, TypeId::kBigInt), Int(INT64_MAX / 10)});
  const ColumnReaderPtr column = Store(Around(TypeId::kBigInt, 300));
  const Preimage preimage(Is(product, CompareOp::kLess, 0), 0);
  EXPECT_FALSE(preimage.Find(column->directory(), work).value().has_value());
}

}  // namespace
}  // namespace starbit::filters_test
