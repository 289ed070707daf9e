#include <array>
#include <optional>

#include <gmock/gmock.h>

#include "compute/eval/evaluator.h"
#include "compute/join/pair_program.h"
#include "tests/query/operator_harness.h"
#include "tests/thinning.h"

namespace starbit {
namespace {

constexpr size_t kJoinKinds = static_cast<size_t>(JoinKind::kSingle) + 1;

// The rows of a join of two ValuesNodes, by its definition: each left row is put beside all right
// rows, and the predicates are evaluated for them.
class NaiveJoin {
 public:
  explicit NaiveJoin(const JoinNode& join) : join_(join), layout_(join.inputs[0]->Outputs()) {
    for (const ColumnId id : join.inputs[1]->Outputs()) layout_.push_back(id);
    std::vector<ExprPtr> conjuncts;
    for (const JoinKey& key : join.keys) {
      const CompareOp op = key.nulls_match ? CompareOp::kNotDistinct : CompareOp::kEqual;
      conjuncts.push_back(*MakeCompare(op, key.left, key.right));
    }
    test_ = join.mark_test != nullptr ? join.mark_test : MakeAnd({});
    if (join.key_is_test) {
      test_ = MakeAnd({conjuncts.begin() + join.plain_keys, conjuncts.end()});
      conjuncts.resize(join.plain_keys);
      if (join.join_kind == JoinKind::kAnti) {
        conjuncts.push_back(
            *MakeCompare(CompareOp::kDistinct, test_, MakeConstant(Value::Boolean(false))));
      }
    }
    conjuncts.insert(conjuncts.end(), join.conditions.begin(), join.conditions.end());
    condition_ = MakeAnd(conjuncts);
  }

  StatusOr<std::vector<Row>> Run() {
    const JoinKind kind = join_.join_kind;
    std::vector<bool> right_matched(Input(1).rows);
    for (size_t row = 0; row < Input(0).rows; ++row) {
      const Row left = RowOf(Input(0).columns, row);
      STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> matches, MatchesOf(left));
      if (kind == JoinKind::kSingle && matches.size() > 1) return InvalidArgument("two rows");
      for (const uint32_t match : matches) {
        right_matched[match] = true;
        if (kind <= JoinKind::kFull || kind == JoinKind::kSingle) {
          Add(left, RowOf(Input(1).columns, match));
        }
      }
      if (kind == JoinKind::kMark) Add(left, {MarkOf(left, matches)});
      if (kind == (matches.empty() ? JoinKind::kAnti : JoinKind::kSemi)) Add(left, {});
      if (matches.empty() &&
          (kind == JoinKind::kLeft || kind == JoinKind::kFull || kind == JoinKind::kSingle)) {
        Add(left, Row(Input(1).columns.size()));
      }
    }
    for (size_t row = 0; row < Input(1).rows; ++row) {
      const Row right = RowOf(Input(1).columns, row);
      if (kind == (right_matched[row] ? JoinKind::kRightSemi : JoinKind::kRightAnti))
        Add({}, right);
      if (!right_matched[row] && (kind == JoinKind::kRight || kind == JoinKind::kFull)) {
        Add(Row(Input(0).columns.size()), right);
      }
    }
    return result_;
  }

 private:
  const Chunk& Input(size_t side) const { return join_.inputs[side]->As<ValuesNode>()->rows; }

  Chunk Beside(const Row& left) const {
    Chunk pairs{.rows = Input(1).rows};
    for (const Value& value : left) pairs.columns.push_back(Vector::Repeat(value, pairs.rows));
    for (const Vector& column : Input(1).columns) pairs.columns.push_back(column);
    return pairs;
  }

  StatusOr<std::vector<uint32_t>> MatchesOf(const Row& left) const {
    const Buffer rows(Input(1).rows * sizeof(uint32_t));
    STARBIT_ASSIGN_OR_RETURN(
        const size_t count,
        Evaluator(condition_, layout_).Select(Beside(left), rows.as<uint32_t>()));
    return std::vector(rows.as<uint32_t>(), rows.as<uint32_t>() + count);
  }

  Value MarkOf(const Row& left, RowSpan matches) const {
    const Vector outcomes = *Evaluator(test_, layout_).Evaluate(Beside(left).Take(matches));
    Value mark = Value::Boolean(false);
    for (size_t i = 0; i < matches.size(); ++i) {
      if (outcomes.Get(i) == Value::Boolean(true)) return Value::Boolean(true);
      if (outcomes.IsNull(i)) mark = outcomes.Get(i);
    }
    return mark;
  }

  void Add(Row left, const Row& right) {
    left.insert(left.end(), right.begin(), right.end());
    result_.push_back(std::move(left));
  }

  const JoinNode& join_;
  std::vector<ColumnId> layout_;
  ExprPtr condition_;
  ExprPtr test_;
  std::vector<Row> result_;
};

testing::AssertionResult AgreesWithDefinition(OperatorHarness& harness, const JoinNode& join) {
  const StatusOr<std::vector<Row>> expected = NaiveJoin(join).Run();
  if (expected.ok()) return SameRows(harness.Run(join), *expected);
  if (!harness.Run(join).ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no error, but expected " << expected.status();
}

std::unique_ptr<JoinNode> RandomJoin(OperatorHarness& harness, RandomVectors& random, JoinKind kind,
                                     size_t probe_rows, size_t build_rows, size_t distinct) {
  const size_t keys = random.Below(3);
  std::vector<Type> types(keys + 1);
  for (Type& type : types) type = random.AnyType();
  const auto input = [&](size_t size) {
    std::vector<Vector> columns;
    for (const Type type : types) columns.push_back(random.Make(type, size, distinct));
    return harness.Values(std::move(columns));
  };
  PlanPtr probe = input(probe_rows);
  PlanPtr build = input(build_rows);
  const auto compare_last = [a = harness.Column(probe->Outputs().back()),
                             b = harness.Column(build->Outputs().back())](CompareOp op) {
    return *MakeCompare(op, a, b);
  };
  auto join = Join(harness, kind, std::move(probe), std::move(build), keys);
  if (kind == JoinKind::kMark && keys == 1 && random.Below(2) == 0) {
    join->key_is_test = true;
    return join;
  }
  for (JoinKey& key : join->keys) key.nulls_match = random.Below(4) == 0;
  if (random.Below(2) == 0) {
    join->conditions = {compare_last(random.Below(2) == 0 ? CompareOp::kLess : CompareOp::kEqual)};
  } else if (kind == JoinKind::kMark && random.Below(2) == 0) {
    join->mark_test = compare_last(CompareOp::kGreater);
  }
  return join;
}

TEST(JoinOperatorTest, AgreesWithItsDefinition) {
  constexpr std::array<std::pair<size_t, size_t>, 7> kSizes = {
      {{3, 3}, {9, 9}, {40, 40}, {40, 40}, {200, 100}, {5000, 6}, {6, 5000}}};
  for (uint64_t seed = 0; seed < 1000 / kThinning; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    OperatorHarness harness(1 + random.Below(3));
    const size_t probe_rows = random.Below(kSizes[seed % kSizes.size()].first);
    const size_t build_rows = random.Below(kSizes[seed % kSizes.size()].second);
    const auto join = RandomJoin(harness, random, static_cast<JoinKind>(seed % kJoinKinds),
                                 probe_rows, build_rows, size_t{2} << random.Below(8));
    ASSERT_TRUE(AgreesWithDefinition(harness, *join));
    ASSERT_EQ(harness.counters.hash_joins, join->keys.empty() ? 0 : 1);
    ASSERT_EQ(harness.counters.nested_loop_joins, join->keys.empty() ? 1 : 0);
  }
}

// Few distinct keys make partitions that no split can shrink.
TEST(JoinOperatorTest, SpillsWithinItsMemoryLimit) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    OperatorHarness harness(1 + random.Below(2), 1 << 20);
    const auto join = RandomJoin(harness, random, static_cast<JoinKind>(seed % kJoinKinds),
                                 random.Below(5), 30'000, seed % 3 == 0 ? 3 : 5000);
    ASSERT_TRUE(AgreesWithDefinition(harness, *join));
    ASSERT_TRUE(harness.work.spilled_bytes > 0 || (join->keys.empty() && join->conditions.empty()));
  }
}

// Both inputs have columns of the same random types.
std::unique_ptr<JoinNode> JoinOfRandomColumns(OperatorHarness& harness, RandomVectors& random,
                                              JoinKind kind, size_t keys, size_t other_columns,
                                              bool spills) {
  std::vector<Type> types(keys + other_columns);
  for (Type& type : types) type = random.AnyType();
  const size_t key_values = size_t{2} << random.Below(4);
  const size_t other_values = size_t{2} << random.Below(9);
  const auto input = [&](size_t size) {
    std::vector<Vector> columns;
    for (const Type type : types) {
      columns.push_back(random.Make(type, size, columns.size() < keys ? key_values : other_values));
    }
    return harness.Values(std::move(columns));
  };
  const bool is_large = spills || random.Below(8) == 0;
  PlanPtr probe = input(random.Below(is_large ? 6 : 60));
  PlanPtr build = input(spills ? 20'000 : random.Below(is_large ? 2500 : 60));
  return Join(harness, kind, std::move(probe), std::move(build), keys);
}

TEST(JoinOperatorTest, RangesAgreeWithTheDefinition) {
  using enum CompareOp;
  for (uint64_t seed = 0; seed < 1500 / kThinning; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    const bool spills = seed % 151 == 0;
    OperatorHarness harness(1 + random.Below(2), spills ? 2 << 20 : 1 << 30);
    const size_t keys = random.Below(2);
    const auto join = JoinOfRandomColumns(harness, random, static_cast<JoinKind>(seed % kJoinKinds),
                                          keys, 3, spills);
    const auto column = [&](size_t side, size_t i) {
      return harness.Column(join->inputs[side]->Outputs()[keys + i]);
    };
    const auto add = [&](bool is_lower, size_t probe_column, size_t build_column) {
      const CompareOp op = random.Below(2) == 0 ? (is_lower ? kLess : kGreater)
                                                : (is_lower ? kLessEqual : kGreaterEqual);
      join->conditions.push_back(
          *MakeCompare(op, column(0, probe_column), column(1, build_column)));
    };
    const bool is_lower = random.Below(2) == 0;
    add(is_lower, 0, 0);
    if (column(0, 2)->type == column(0, 0)->type) add(!is_lower, 2, 0);
    if (random.Below(3) != 0) add(random.Below(2) == 0, 1, 1);
    for (uint32_t i = 0; i < join->conditions.size(); ++i) join->range_conditions.push_back(i);
    if (random.Below(3) == 0) add(true, 2, 2);
    ASSERT_TRUE(AgreesWithDefinition(harness, *join));
  }
}

TEST(JoinOperatorTest, NullAwareKeysAgreeWithTheDefinition) {
  for (uint64_t seed = 0; seed < 1000 / kThinning; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomVectors random(seed);
    const bool spills = seed % 101 == 0;
    OperatorHarness harness(1 + random.Below(2), spills ? 2 << 20 : 1 << 30);
    const size_t keys = seed % 25 == 1 ? 12 : 1 + random.Below(4);
    const auto join = JoinOfRandomColumns(
        harness, random, seed % 2 == 0 ? JoinKind::kMark : JoinKind::kAnti, keys, 0, spills);
    join->key_is_test = true;
    join->plain_keys = static_cast<uint32_t>(random.Below(keys));
    for (size_t i = 0; i < join->plain_keys; ++i) join->keys[i].nulls_match = random.Below(2) == 0;
    ASSERT_TRUE(AgreesWithDefinition(harness, *join));
  }
}

// One period that spans all others must not make each probe row try them all.
TEST(JoinOperatorTest, SearchesPastALongPeriod) {
  constexpr size_t kRows = 300'000;
  OperatorHarness harness;
  const auto end = [&](size_t row) { return row == 0 ? kRows : row + 1; };
  PlanPtr probe = harness.Values({RowNumbers(kRows)});
  const auto join = Join(harness, JoinKind::kInner, std::move(probe),
                         harness.Values({RowNumbers(kRows), Integers(kRows, end)}), 0);
  const auto column = [&](size_t i) { return harness.Column(join->outputs[i]); };
  join->conditions = {*MakeCompare(CompareOp::kGreaterEqual, column(0), column(1)),
                      *MakeCompare(CompareOp::kLess, column(0), column(2))};
  join->range_conditions = {0, 1};
  join->outputs.clear();
  EXPECT_EQ(harness.Run(*join).value().size(), 2 * kRows - 1);
}

TEST(JoinOperatorTest, BuildsALargeSideOfAnyShape) {
  constexpr size_t kRows = 200'000;
  for (size_t shape = 0; shape < 16; ++shape) {
    SCOPED_TRACE(testing::Message() << "shape " << shape);
    const int64_t stride = shape & 1 ? 1'000'003 : 3;
    const size_t copies = shape & 2 ? 2 : 1;
    const size_t shuffle = shape & 4 ? 7919 : 1;
    // With little memory, the partitions on disk are split once more.
    OperatorHarness harness(2, shape & 8 ? 256 << 10 : 1 << 30);
    const auto probe_key = [&](size_t row) { return row * 50 * stride; };
    const auto build_key = [&](size_t row) { return row * shuffle % kRows / copies * stride; };
    const auto join = Join(harness, JoinKind::kInner, harness.Values({Integers(5000, probe_key)}),
                           harness.Values({Integers(kRows, build_key), RowNumbers(kRows)}), 1);
    std::vector<Row> expected;
    for (size_t row = 0; row < kRows; ++row) {
      const Value key = Value::BigInt(build_key(row));
      if (build_key(row) / stride % 50 == 0) expected.push_back({key, key, Value::BigInt(row)});
    }
    EXPECT_TRUE(SameRows(harness.Run(*join), expected));
  }
}

TEST(JoinOperatorTest, ExistenceJoinsSkipRepeatedKeys) {
  constexpr size_t kRows = 100'000;
  for (const JoinKind kind : {JoinKind::kSemi, JoinKind::kRightSemi}) {
    for (const int64_t stride : {int64_t{1}, int64_t{1} << 40, int64_t{1} << 61}) {
      OperatorHarness harness;
      // Only the key 0 is on both sides, where it makes over a billion pairs.
      const auto side = [&](int64_t sign) {
        return harness.Values({Integers(
            kRows, [&](size_t row) { return int64_t{row % 2 == 0 ? 0 : 3} * sign * stride; })});
      };
      PlanPtr probe = side(1);
      const auto join = Join(harness, kind, std::move(probe), side(-1), 1);
      EXPECT_TRUE(SameRows(harness.Run(*join), std::vector(kRows / 2, Row{Value::BigInt(0)})));
    }
  }
}

// Random arithmetic over columns of several types and sizes. Null where the types do not meet.
class RandomConditions {
 public:
  RandomConditions(RandomVectors& random, std::vector<ExprPtr> columns)
      : random_(random), columns_(std::move(columns)) {}

  ExprPtr Predicate(size_t depth) {
    if (depth > 0 && random_.Below(2) == 0) {
      std::vector<ExprPtr> parts = {Predicate(depth - 1), Predicate(depth - 1)};
      const ExprPtr both = random_.Below(2) == 0 ? MakeAnd(parts) : MakeOr(parts);
      return random_.Below(3) == 0 ? MakeNot(both) : both;
    }
    const ExprPtr left = Number(2);
    const auto comparison = MakeCompare(static_cast<CompareOp>(random_.Below(7)), left, Number(1));
    return comparison.ok() ? *comparison : Predicate(depth);
  }

 private:
  ExprPtr Number(size_t depth) {
    constexpr std::array kOperators = {"+", "-", "*", "//", "%", "/", "abs", "greatest", "least"};
    if (depth == 0 || random_.Below(4) == 0) {
      if (random_.Below(4) != 0) return columns_[random_.Below(columns_.size())];
      return MakeConstant(Value::BigInt(static_cast<int64_t>(random_.Below(40)) - 9));
    }
    const std::string_view name = kOperators[random_.Below(kOperators.size())];
    std::vector<ExprPtr> args = {Number(depth - 1)};
    if (name != "abs") args.push_back(Number(depth - 1));
    if (name.size() > 3 && random_.Below(2) == 0) args.push_back(Number(0));
    return MakeCall(name, args).value_or(args[0]);
  }

  RandomVectors& random_;
  const std::vector<ExprPtr> columns_;
};

Vector RandomNumbers(RandomVectors& random, size_t rows) {
  constexpr std::array<Type, 7> kTypes = {
      TypeId::kBigInt, TypeId::kBigInt,      TypeId::kInteger,    TypeId::kUBigInt,
      TypeId::kDouble, Type::Decimal(18, 2), Type::Decimal(20, 1)};
  const Type type = kTypes[random.Below(kTypes.size())];
  if (type.is_floating()) return random.Make(type, rows, 20);
  const size_t bits =
      std::array{3, 8, 15, 30, 31, 52, 59}[random.Below(type == TypeId::kInteger ? 5 : 7)];
  const int64_t least =
      type == TypeId::kUBigInt || random.Below(2) == 0 ? 0 : -(int64_t{1} << bits);
  Row values;
  for (size_t row = 0; row < rows; ++row) {
    const int64_t value =
        least + 1 + static_cast<int64_t>(random.Below((size_t{1} << bits) - least - 1));
    values.push_back(random.Below(12) == 0 ? Value::Null(type) : Value::Of(type, value));
  }
  return Vector::Of(type, values);
}

TEST(NestedLoopTest, LanesAgreeWithTheEvaluatorAlsoOnErrors) {
  size_t compiled = 0;
  for (uint64_t seed = 0; seed < 3000 / kThinning; ++seed) {
    RandomVectors random(seed);
    OperatorHarness harness(1);
    const size_t larger = seed % 100 < 2 ? 1500 : 70;
    std::array<PlanPtr, 2> inputs;
    for (size_t side = 0; side < 2; ++side) {
      const size_t rows = 1 + random.Below(seed % 2 == side ? larger : 6);
      inputs[side] = harness.Values({RandomNumbers(random, rows), RandomNumbers(random, rows)});
    }
    const auto join =
        Join(harness, JoinKind::kInner, std::move(inputs[0]), std::move(inputs[1]), 0);
    std::vector<ExprPtr> columns;
    for (const ColumnId id : join->outputs) columns.push_back(harness.Column(id));
    // Under NOT, it stays one conjunct, whose errors do not depend on the order of testing.
    join->conditions = {MakeNot(RandomConditions(random, columns).Predicate(2))};
    SCOPED_TRACE(testing::Message()
                 << "seed " << seed << ": " << FormatExpr(*join->conditions[0], [&](ColumnId id) {
                      return harness.plan.columns[id].type.ToString();
                    }));
    ASSERT_TRUE(AgreesWithDefinition(harness, *join));
    const std::vector<ColumnId> left = join->inputs[0]->Outputs();
    compiled += PairProgram::Compile(join->conditions, left).other_conjuncts.empty() ? 1 : 0;
  }
  EXPECT_GT(compiled, 1000 / kThinning);
}

}  // namespace
}  // namespace starbit
