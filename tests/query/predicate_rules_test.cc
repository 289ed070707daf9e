// The rules that move, copy and derive predicates, and the removal of joins.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/query/plan_text.h"

namespace starbit::plan_text {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(InferPredicatesTest, CrossesInnerJoinsBothWaysAndTransitively) {
  for (const char* column : {"qty", "a.guests", "b.guests"}) {
    const std::string text =
        From(StrCat("sale JOIN visit a ON qty = a.guests "
                    "JOIN visit b ON a.guests = b.guests WHERE ",
                    column, " = 5"));
    for (const char* scan : {"sale{qty = 5}", "a{a.guests = 5}", "b{b.guests = 5}"}) {
      EXPECT_THAT(text, HasSubstr(scan));
    }
  }
}

TEST(InferPredicatesTest, ReachesOnlyThePaddedSideOfAnOuterJoin) {
  EXPECT_THAT(From("sale LEFT JOIN visit ON qty = guests WHERE qty = 5"),
              HasSubstr("visit{guests = 5}"));
  EXPECT_THAT(From("visit RIGHT JOIN sale ON qty = guests WHERE qty = 5"),
              HasSubstr("visit{guests = 5}"));
  EXPECT_FALSE(Fires("infer_predicates", "sale LEFT JOIN visit ON qty = guests AND guests = 5"));
  EXPECT_FALSE(Fires("infer_predicates",
                     "(SELECT qty FROM sale WHERE qty = 5) FULL JOIN visit ON qty = guests"));
  EXPECT_FALSE(
      Fires("infer_predicates",
            "sale WHERE NOT EXISTS (SELECT 1 FROM visit WHERE guests = qty AND guests = 5)"));
}

TEST(InferPredicatesTest, FollowsAJoinThatHasBecomeInner) {
  EXPECT_EQ(From("sale LEFT JOIN visit ON qty = guests WHERE guests = 5"),
            "Hash join (inner): qty = guests [sale{qty = 5}] [visit{guests = 5}]");
}

TEST(InferPredicatesTest, NeedsTypesThatKeepTheMeaning) {
  const std::string from = "visit JOIN (SELECT id FROM town LIMIT 5) ON guests = id WHERE ";
  EXPECT_TRUE(Fires("infer_predicates", from + "guests IN (1, 2) OR guests > 7"));
  EXPECT_FALSE(Fires("infer_predicates", from + "CAST(guests AS VARCHAR) = '1'"));
  EXPECT_FALSE(Fires("infer_predicates", "sale JOIN visit ON qty / 2 = guests WHERE qty = 5"));
  EXPECT_FALSE(
      Fires("infer_predicates", "sale JOIN shop ON code = kind WHERE CAST(code AS INT) = 1"));
}

TEST(InferPredicatesTest, CopiesABoundedNumberToEachColumn) {
  std::string from = "visit v0";
  for (int i = 1; i < 100; ++i) {
    from +=
        StrCat(" JOIN visit v", i, " ON v", i, ".guests = v0.guests AND v", i, ".guests <> ", i);
  }
  EXPECT_LT(From(from).size(), 50'000U);
}

TEST(InferPredicatesTest, LeavesASmallDimensionWithoutTheFactsFilter) {
  EXPECT_EQ(From("sale JOIN shop ON shop_id = id WHERE id < 5"),
            "sale{shop_id < 5; shop_id -> shop}");
}

TEST(DeriveFromDisjunctionsTest, NeedsATermOfTheTableInEveryBranch) {
  const std::string from = "sale JOIN shop ON shop_id = id WHERE ";
  EXPECT_THAT(From(from + "(qty = 1 AND kind = 'a') OR (qty = 2 AND kind = 'b')"),
              HasSubstr("sale{qty = 1 OR qty = 2; shop_id -> shop{kind = 'a' OR kind = 'b'}; "));
  EXPECT_FALSE(Fires("derive_from_disjunctions", from + "qty = 1 OR kind = 'b'"));
  EXPECT_THAT(From("sale LEFT JOIN visit ON qty = guests "
                   "WHERE (day = 1 AND guests IS NULL) OR (day = 2 AND guests = 1)"),
              HasSubstr("[visit] [sale{day = 1 OR day = 2}]"));
}

TEST(PushDownFiltersTest, ReachesEveryInputOfAUnion) {
  EXPECT_EQ(From("(SELECT qty AS x FROM sale UNION ALL SELECT guests FROM visit) WHERE x = 1"),
            "Union all [sale{qty = 1}] [visit{guests = 1}]");
}

TEST(PushDownFiltersTest, PassesAWindowOnlyByItsPartition) {
  const std::string from =
      "(SELECT day, qty, rank() OVER (PARTITION BY day ORDER BY qty) AS r "
      "FROM sale) WHERE r = 1 AND ";
  EXPECT_THAT(From(from + "day = 1"), HasSubstr("[sale{day = 1}]"));
  EXPECT_THAT(From(from + "qty = 1"), HasSubstr("[sale]"));
}

TEST(PushDownFiltersTest, PassesGroupingSetsOnlyByAGroupOfAll) {
  const std::string from = "(SELECT day, qty FROM sale GROUP BY day, ROLLUP (qty)) WHERE ";
  EXPECT_THAT(From(from + "day = 1"), HasSubstr("[sale{day = 1}]"));
  EXPECT_THAT(From(from + "qty = 1"), HasSubstr("[sale]"));
}

TEST(PushDownFiltersTest, KnowsThatRowNumbersCannotOverflow) {
  EXPECT_THAT(From("numbers(9) a JOIN numbers(5) b ON a.number = b.number WHERE a.number + 1 = 3"),
              HasSubstr("[Filter: number + 1 = 3 [Numbers: 9]]"));
  EXPECT_THAT(Text("WITH r AS (SELECT day, rank() OVER (ORDER BY qty) AS n FROM sale) "
                   "SELECT 1 FROM r a, r b WHERE a.n = b.n + 1 AND a.day = b.day"),
              HasSubstr(" + 1 AND "));
}

TEST(FilterSharedPlansTest, NeedsAFilterFromEveryReader) {
  const std::string sql =
      "WITH d AS (SELECT day, sum(qty) AS s FROM sale GROUP BY day) "
      "SELECT 1 FROM d a JOIN d b ON a.s = b.s WHERE a.day = 1";
  EXPECT_THAT(Text(sql + " AND b.day = 2"), HasSubstr("[sale{day = 1 OR day = 2}]"));
  EXPECT_THAT(Text(sql), HasSubstr("[sale]"));
}

TEST(RemoveUnusedJoinsTest, NeedsAtMostOneMatch) {
  for (const char* from :
       {"sale LEFT JOIN shop ON shop_id = id AND qty > boss",
        "sale LEFT JOIN rota ON shop_id = shop AND rota.day = 3",
        "(SELECT guests FROM visit GROUP BY guests) RIGHT JOIN sale ON guests = qty + 0"}) {
    EXPECT_EQ(From(from), "sale") << from;
  }
  for (const char* from :
       {"sale LEFT JOIN rota ON shop_id = shop", "sale LEFT JOIN shop ON shop_id < id",
        "sale LEFT JOIN shop ON id = boss", "sale JOIN shop ON shop_id = id",
        "sale FULL JOIN shop ON shop_id = id",
        "sale LEFT JOIN shop ON shop_id = id WHERE boss IS NULL"}) {
    EXPECT_FALSE(Fires("remove_unused_joins", from)) << from;
  }
}

TEST(OrderJoinsTest, UsesImpliedEqualitiesAndEnforcesEachOnce) {
  EXPECT_EQ(From("shop, sale, visit WHERE boss = qty AND qty = guests AND kind = 'a'"),
            "Hash join (inner): qty = boss [sale] "
            "[Hash join (inner): guests = boss [visit] [shop{kind = 'a'}]]");
}

TEST(OrderJoinsTest, PrefersALeftJoinBetweenEqualSides) {
  EXPECT_EQ(From("visit a RIGHT JOIN visit b ON a.guests = b.guests"),
            "Hash join (left): b.guests = a.guests [b] [a]");
}

TEST(OrderJoinsTest, JoinsThirtyTablesWithoutACrossProduct) {
  std::string from = "visit v0";
  std::string where = "TRUE";
  for (int i = 1; i < 30; ++i) {
    from += StrCat(", visit v", i * 7 % 30);
    where += StrCat(" AND v", i - 1, ".guests = v", i, ".shop_id");
  }
  EXPECT_THAT(From(StrCat(from, " WHERE ", where)), Not(HasSubstr("Nested-loop")));
}

}  // namespace
}  // namespace starbit::plan_text
