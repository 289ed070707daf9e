// What SQL cannot show: the shapes of built expressions, encodings of operands, and stored bytes.

#include "compute/expr/expr.h"

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/text/text.h"
#include "tests/compute/random_vectors.h"

namespace starbit {
namespace {

using ::testing::HasSubstr;
using Op = CompareOp;

constexpr std::array<ColumnId, 3> kLayout = {0, 1, 2};

ExprPtr Int(int value) { return MakeConstant(Value::Of(TypeId::kInteger, value)); }
ExprPtr Text(std::string_view text) { return MakeConstant(Value::Varchar(text)); }
ExprPtr Typed(std::string_view text, Type type) { return MakeCast(Text(text), type).value(); }
ExprPtr Call(std::string_view name, std::vector<ExprPtr> args) {
  return MakeCall(name, std::move(args)).value();
}
ExprPtr Compare(ExprPtr left, Op op, ExprPtr right) {
  return MakeCompare(op, std::move(left), std::move(right)).value();
}
std::string Sql(const ExprPtr& expr) {
  return FormatExpr(*expr, [](ColumnId id) { return std::string(1, static_cast<char>('a' + id)); });
}

// Every kind of node, over BIGINT a and b and VARCHAR c.
std::vector<ExprPtr> SampleExprs() {
  const ExprPtr a = MakeColumn(0, TypeId::kBigInt);
  const ExprPtr b = MakeColumn(1, TypeId::kBigInt);
  const ExprPtr c = MakeColumn(2, TypeId::kVarchar);
  const ExprPtr null = MakeConstant(Value());
  const ExprPtr nonzero = Compare(b, Op::kNotEqual, Int(0));
  const ExprPtr divides = Compare(Call("%", {a, b}), Op::kEqual, Int(0));
  const ExprPtr listed = *MakeIn(a, {Int(1), Int(-2), null});
  const ExprPtr like = Call("like", {c, Text("%b_")});
  return {
      Call("*", {a, b}),
      Call("-", {Int(1), Call("//", {a, Int(3)})}),
      Call("/", {a, b}),
      Call("greatest", {a, b, Int(0)}),
      Call("nullif", {a, b}),
      Call("||", {c, a}),
      MakeAnd({nonzero, divides, MakeNot(like)}),
      MakeOr({MakeNot(nonzero), divides, listed, MakeIsNull(c)}),
      Compare(a, Op::kDistinct, b),
      Compare(*MakeCast(a, Type::Decimal(38, 0)), Op::kLess, *MakeCast(b, Type::Decimal(38, 5))),
      *MakeCase({like, c, nonzero, *MakeCase({divides, Text("yes"), null}), Text("no")}),
      *MakeCoalesce({a, *MakeCase({nonzero, b, null}), Call("length", {c})}),
  };
}

TEST(ExprBuilderTest, MovesConstantsIntoTheTypeOfTheColumn) {
  const ExprPtr tiny = MakeColumn(0, TypeId::kTinyInt);
  const ExprPtr date = MakeColumn(0, TypeId::kDate);
  const ExprPtr half = Typed("2.5", Type::Decimal(2, 1));
  EXPECT_EQ(Sql(Compare(tiny, Op::kLess, half)), "a <= 2");
  EXPECT_EQ(Sql(Compare(half, Op::kLessEqual, tiny)), "a >= 3");
  EXPECT_EQ(Sql(Compare(tiny, Op::kEqual, half)), "a > 127");
  EXPECT_EQ(Sql(Compare(tiny, Op::kDistinct, half)), "TRUE");
  EXPECT_EQ(Sql(Compare(tiny, Op::kGreater, Int(-500))), "a <= 127");
  EXPECT_EQ(Sql(Compare(tiny, Op::kGreater, Typed("-2.5", TypeId::kDouble))), "a >= -2");
  EXPECT_EQ(
      Sql(Compare(MakeColumn(0, Type::Decimal(9, 2)), Op::kEqual, Typed("0.1", TypeId::kDouble))),
      "a = 0.10");
  EXPECT_EQ(Sql(Compare(date, Op::kLess, Typed("2024-02-29 00:00:01", TypeId::kTimestamp))),
            "a <= DATE '2024-02-29'");
  EXPECT_EQ(Sql(Compare(date, Op::kLess, Call("+", {Typed("2024-02-29", TypeId::kDate), Int(1)}))),
            "a < DATE '2024-03-01'");
  EXPECT_EQ(Sql(*MakeIn(tiny, {Int(7), MakeConstant(Value()), half, Int(999), Text("3"), Int(7)})),
            "a IN (3, 7, NULL)");
}

TEST(ExprTest, FormatsWithTheParenthesesThatAreNeeded) {
  const ExprPtr a = MakeColumn(0, TypeId::kInteger);
  EXPECT_EQ(Sql(Call("-", {Call("*", {a, Call("+", {a, Int(1)})}), Call("-", {a, Int(-2)})})),
            "a * (a + 1) - (a - -2)");
  EXPECT_EQ(Sql(Call("-", {Call("-", {a})})), "-(-a)");
  EXPECT_EQ(Sql(MakeAnd(
                {MakeOr({MakeIsNull(a), Compare(a, Op::kLess, Int(1))}), MakeNot(MakeIsNull(a))})),
            "(a IS NULL OR a < 1) AND a IS NOT NULL");
}

TEST(ExprTest, KnowsWhatCanFail) {
  const ExprPtr a = MakeColumn(0, TypeId::kInteger);
  EXPECT_TRUE(CanFail(*Call("+", {a, Int(1)})));
  EXPECT_TRUE(CanFail(*Call("%", {a, a})));
  EXPECT_FALSE(CanFail(*Call("%", {a, Int(7)})));
  EXPECT_FALSE(CanFail(*Call("+", {a, MakeColumn(1, Type::Decimal(15, 2))})));
  EXPECT_EQ(SkipKeyCasts(*MakeCast(a, Type::Decimal(38, 0))), a);
  EXPECT_NE(SkipKeyCasts(*MakeCast(a, TypeId::kUBigInt)), a);
}

TEST(ExprTest, ReadsWhatItWroteAndSurvivesDamage) {
  for (const ExprPtr& expr : SampleExprs()) {
    ByteWriter out;
    WriteExpr(*expr, out);
    ByteReader whole(out.bytes());
    const ExprPtr read = ReadExpr(whole);
    ASSERT_NE(read, nullptr) << Sql(expr);
    EXPECT_TRUE(SameExpr(*read, *expr)) << Sql(expr);
    for (size_t at = 0; at < out.bytes().size(); ++at) {
      ByteReader cut(std::string_view(out.bytes()).substr(0, at));
      EXPECT_EQ(ReadExpr(cut), nullptr);
      for (int bit = 0; bit < 8; ++bit) {
        std::string damaged = out.bytes();
        damaged[at] = static_cast<char>(damaged[at] ^ (1 << bit));
        ByteReader in(damaged);
        const ExprPtr other = ReadExpr(in);
        ASSERT_EQ(other != nullptr, in.ok());
        if (other != nullptr) {
          EXPECT_NE(Sql(other), "");
        }
      }
    }
  }
}

TEST(ExprTest, RefusesEndlessNesting) {
  std::string nots;
  for (int i = 0; i < 1'000'000; ++i) nots += "\x06\x01\x01";
  ByteReader in(nots);
  EXPECT_EQ(ReadExpr(in), nullptr);
}

// Compares a whole chunk with each of its rows put in as constants.
void ExpectSameAsRowByRow(const ExprPtr& expr, const Chunk& chunk) {
  SCOPED_TRACE(Sql(expr));
  const Evaluator evaluator(expr, kLayout);
  const StatusOr<Vector> values = evaluator.Evaluate(chunk);
  std::vector<uint32_t> true_rows;
  bool fails = false;
  for (uint32_t row = 0; row < chunk.rows && !fails; ++row) {
    const StatusOr<Value> expected = EvaluateConstant(ReplaceNodes(expr, [&](const ExprPtr& node) {
      return node->kind == ExprKind::kColumn ? MakeConstant(chunk.columns[node->column].Get(row))
                                             : nullptr;
    }));
    fails = !expected.ok();
    if (fails || !values.ok()) continue;
    ASSERT_EQ(ToText(values->Get(row)), ToText(*expected)) << "row " << row;
    if (*expected == Value::Boolean(true)) true_rows.push_back(row);
  }
  ASSERT_EQ(values.ok(), !fails);
  if (fails || expr->type != TypeId::kBoolean) return;
  const Buffer rows(chunk.rows * sizeof(uint32_t));
  const size_t count = evaluator.Select(chunk, rows.as<uint32_t>()).value();
  EXPECT_EQ(std::vector(rows.as<uint32_t>(), rows.as<uint32_t>() + count), true_rows);
}

TEST(EvaluatorTest, VectorsAgreeWithSingleRows) {
  const std::vector<ExprPtr> exprs = SampleExprs();
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(StrCat("seed ", seed));
    RandomVectors random(seed);
    Chunk chunk{.rows = random.Below(seed < 20 ? 3 : 150)};
    for (const TypeId type : {TypeId::kBigInt, TypeId::kBigInt, TypeId::kVarchar}) {
      chunk.columns.push_back(random.Make(type, chunk.rows, 1 + random.Below(40)));
    }
    for (const ExprPtr& expr : exprs) ExpectSameAsRowByRow(expr, chunk);
  }
}

TEST(EvaluatorTest, OnlyUsedDictionaryEntriesFail) {
  const std::array entries = {Value::Varchar("12"), Value::Varchar("junk")};
  Vector codes(std::make_shared<const Vector>(Vector::Of(TypeId::kVarchar, entries)), 10);
  std::fill_n(codes.mutable_codes(), 10, 0);
  const Chunk chunk{{codes}, 10};
  const Evaluator cast(*MakeCast(MakeColumn(0, TypeId::kVarchar), TypeId::kInteger), kLayout);
  EXPECT_EQ(ToText(cast.Evaluate(chunk).value().Get(9)), "12");
  codes.mutable_codes()[5] = 1;
  EXPECT_THAT(cast.Evaluate(chunk).status().ToString(), HasSubstr("cannot cast 'junk' to INTEGER"));
}

TEST(EvaluatorTest, TestsLongListsOnLongChunks) {
  constexpr int kRows = 1'000'000;
  Chunk chunk{{Vector(TypeId::kInteger, kRows)}, kRows};
  for (int i = 0; i < kRows; ++i) chunk.columns[0].mutable_data<int64_t>()[i] = i;
  const Buffer rows(kRows * sizeof(uint32_t));
  for (const int step : {10, 1000}) {
    std::vector<ExprPtr> items;
    for (int i = 0; i < 100'000; ++i) items.push_back(Int(i * step));
    const Evaluator in(*MakeIn(MakeColumn(0, TypeId::kInteger), std::move(items)), kLayout);
    ASSERT_EQ(in.Select(chunk, rows.as<uint32_t>()).value(), kRows / step);
    EXPECT_EQ(rows.as<uint32_t>()[7], 7 * step);
  }
}

std::string Parsed(std::string_view text, Type type) {
  return VisitRepresentation(type, [&]<typename T>(T value) -> std::string {
    if constexpr (std::is_arithmetic_v<T>) {
      const ParseOutcome outcome = ParseText(text, type, value);
      if (outcome == ParseOutcome::kMalformed) return "malformed";
      if (outcome == ParseOutcome::kOutOfRange) return "out of range";
      return (outcome == ParseOutcome::kRounded ? "~" : "") + ToText(Value::Of(type, value));
    }
    return "";
  });
}

TEST(TextTest, TellsExactFromRoundedAndBad) {
  EXPECT_EQ(Parsed(" +12.0e1 ", TypeId::kTinyInt), "120");
  EXPECT_EQ(Parsed("-2.5", TypeId::kTinyInt), "~-3");
  EXPECT_EQ(Parsed("127.5", TypeId::kTinyInt), "out of range");
  EXPECT_EQ(Parsed("18446744073709551615", TypeId::kUBigInt), "18446744073709551615");
  EXPECT_EQ(Parsed("1.230", Type::Decimal(4, 2)), "1.23");
  EXPECT_EQ(Parsed("1e-999", Type::Decimal(4, 2)), "~0.00");
  EXPECT_EQ(Parsed("1" + std::string(38, '0'), Type::Decimal(38, 0)), "out of range");
  EXPECT_EQ(Parsed("1e39", TypeId::kFloat), "out of range");
  EXPECT_EQ(Parsed("2024-02-29 00:00:00", TypeId::kDate), "2024-02-29");
  EXPECT_EQ(Parsed("2024-02-29 00:00:01", TypeId::kDate), "~2024-02-29");
  EXPECT_EQ(Parsed("2023-02-29", TypeId::kDate), "malformed");
  EXPECT_EQ(Parsed("0000-12-31", TypeId::kDate), "out of range");
  EXPECT_EQ(Parsed("2024-01-01T01:00:00.1234567+02:30", TypeId::kTimestamp),
            "~2023-12-31 22:30:00.123456");
  for (const char* text :
       {"", " ", "-", ".", "+-1", "0x10", "1_000", "1 2", "1e", "1x", "nan(1)"}) {
    EXPECT_EQ(Parsed(text, TypeId::kInteger), "malformed") << text;
    EXPECT_EQ(Parsed(text, TypeId::kDouble), "malformed") << text;
  }
}

TEST(TextTest, DatesReadBackAsWritten) {
  const IntegerBounds bounds = BoundsOf(TypeId::kDate);
  for (auto day = static_cast<int64_t>(bounds.min); day <= bounds.max; day += 13) {
    int64_t read = 0;
    ASSERT_EQ(ParseText(ToText(Value::Of(TypeId::kDate, day)), TypeId::kDate, read),
              ParseOutcome::kExact);
    ASSERT_EQ(read, day);
  }
}

TEST(TextTest, ValidatesUtf8) {
  EXPECT_TRUE(IsValidUtf8("aé€😀"));
  EXPECT_EQ(CountCharacters("aé€😀"), 4);
  for (const char* text :
       {"\x80", "a\x80", "\xC3", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xFF"}) {
    EXPECT_FALSE(IsValidUtf8(text));
  }
}

}  // namespace
}  // namespace starbit
