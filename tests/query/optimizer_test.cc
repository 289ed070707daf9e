#include <gtest/gtest.h>

#include "tests/query/plan_text.h"

namespace starbit::plan_text {
namespace {

TEST(MergeProjectionsTest, SeesStarsInsideDerivedTables) {
  EXPECT_EQ(
      From("(SELECT shop_id AS s, qty + 1 AS q FROM sale) JOIN (SELECT * FROM shop) ON s = id "
           "WHERE q = 5 AND kind = 'mall'"),
      "sale{qty + 1 = 5; shop_id -> shop{kind = 'mall'}}");
}

TEST(MergeProjectionsTest, LeavesWhatAnOuterJoinPads) {
  EXPECT_EQ(Text("SELECT m FROM sale LEFT JOIN (SELECT id, 7 AS m FROM shop) ON shop_id = id"),
            "Hash join (left): shop_id = id [sale] [Project: id, 7 AS m [shop]]");
}

TEST(MergeProjectionsTest, NeverGrowsExponentially) {
  std::string sql = "SELECT qty AS x FROM sale";
  for (int i = 0; i < 60; ++i) sql = StrCat("SELECT x + x AS x FROM (", sql, ") WHERE x > 0");
  EXPECT_LT(Text(sql).size(), 20'000U);
}

TEST(InlineSharedPlansTest, NeverGrowsExponentially) {
  std::string sql = "WITH c0 AS (SELECT qty FROM sale)";
  for (int i = 0; i < 40; ++i) {
    sql += StrCat(", c", i + 1, " AS (SELECT * FROM c", i, " UNION ALL SELECT * FROM c", i, ")");
  }
  EXPECT_LT(Text(sql + " SELECT * FROM c40").size(), 20'000U);
}

TEST(FoldConstantsTest, FoldsAllButErrors) {
  EXPECT_EQ(From("(SELECT qty, 2 AS k FROM sale) WHERE qty = k * 3 AND (k = 2 OR qty = 1)"),
            "sale{qty = 6}");
  EXPECT_EQ(From("sale WHERE qty = 1 AND 1 = 2"), "Values: 0 rows");
  EXPECT_FALSE(Fires("fold_constants", "sale WHERE qty = 2147483647 + 1"));
}

TEST(SplitConjunctsTest, SplitsANegatedOrButNotANegatedAnd) {
  const std::string from = "sale JOIN shop ON shop_id = id WHERE ";
  EXPECT_EQ(From(from + "NOT (qty IS NULL OR NOT kind = 'a')"),
            "sale{qty IS NOT NULL; shop_id -> shop{kind = 'a'}}");
  EXPECT_FALSE(Fires("split_conjuncts", from + "NOT (qty = 1 AND kind = 'a')"));
}

TEST(FactorDisjunctionsTest, TakesOnlyTermsOfEveryBranch) {
  EXPECT_EQ(From("sale, shop WHERE (shop_id = id AND qty = 1) OR (id = shop_id AND kind = 'a')"),
            "sale{shop_id -> shop; qty = 1 OR kind = 'a'}");
  EXPECT_EQ(From("sale WHERE qty = 1 OR (qty = 1 AND day = 2)"), "sale{qty = 1}");
  EXPECT_FALSE(Fires("factor_disjunctions", "sale WHERE (qty = 1 AND day = 2) OR day = 3"));
  EXPECT_FALSE(Fires("factor_disjunctions",
                     "sale WHERE (day = 1 AND code::INT = 2) OR (day = 3 AND code::INT = 2)"));
}

TEST(SimplifyOuterJoinsTest, FiresOnlyWhenPaddedRowsAreDropped) {
  const std::string left = "sale LEFT JOIN shop ON shop_id = id WHERE ";
  EXPECT_EQ(From(left + "kind = 'a'"), "sale{shop_id -> shop{kind = 'a'}}");
  // A scan that absorbs the filter would drop the padding too.
  const auto fires = [&](const char* filter) {
    return From(left + filter, With("disabled_rules", "absorb_filters")) !=
           From(left + filter, With("disabled_rules", "absorb_filters, simplify_outer_joins"));
  };
  for (const char* rejecting :
       {"boss + qty > 1", "kind IS NOT NULL", "coalesce(boss, 0) = 1",
        "kind = 'a' OR boss IN (1, 2)", "NOT (kind LIKE 'a%' OR qty = 1)"}) {
    EXPECT_TRUE(fires(rejecting)) << rejecting;
  }
  for (const char* accepting : {"kind IS NULL", "kind = 'a' OR qty > 1", "coalesce(boss, 1) = 1",
                                "kind IS DISTINCT FROM 'a'", "NOT (kind = 'a' AND qty = 1)"}) {
    EXPECT_FALSE(fires(accepting)) << accepting;
  }
}

TEST(SimplifyOuterJoinsTest, HandlesFullJoinsAndJoinsAbove) {
  EXPECT_EQ(From("sale s FULL JOIN visit v ON s.shop_id = v.shop_id WHERE qty = 1"),
            "Hash join (right): v.shop_id = s.shop_id [v] [s{qty = 1}]");
  EXPECT_EQ(From("sale LEFT JOIN shop ON shop_id = shop.id JOIN town ON town_id = town.id"),
            "sale{shop_id -> shop{town_id -> town}}");
  EXPECT_FALSE(
      Fires("simplify_outer_joins",
            "(SELECT kind FROM sale LEFT JOIN shop ON shop_id = id LIMIT 5) WHERE kind = 'a'"));
}

TEST(PushDownFiltersTest, MindsOuterJoins) {
  EXPECT_EQ(From("sale s LEFT JOIN visit v ON s.shop_id = v.shop_id AND guests = 1 AND qty = 2 "
                 "WHERE day > 3 AND guests IS NULL"),
            "Filter: guests IS NULL [Hash join (left): s.shop_id = v.shop_id AND qty = 2 "
            "[s{day > 3}] [v{guests = 1}]]");
}

TEST(PushDownFiltersTest, PassesGroupsAndSortsButNotLimits) {
  EXPECT_EQ(From("(SELECT day, sum(qty) AS s FROM sale GROUP BY day ORDER BY day) WHERE day = 1 "
                 "AND s > 2"),
            "Sort: day [Project: day [Filter: sum(qty) > 2 [Aggregate by day: sum(qty) [sale{day = "
            "1}]]]]");
  EXPECT_EQ(From("(SELECT qty FROM sale LIMIT 3) WHERE qty = 1"),
            "Filter: qty = 1 [Limit 3 [sale]]");
  EXPECT_EQ(From("(SELECT count(*) AS n FROM sale) WHERE n = 1"),
            "Filter: count(*) = 1 [Aggregate: count(*) [sale]]");
}

TEST(PushDownFiltersTest, LeavesWhatMayFailBehindItsGuards) {
  const std::string from = "sale JOIN shop ON shop_id = id WHERE kind = 'a' AND ";
  EXPECT_EQ(From(from + "CAST(code AS INTEGER) = 1"),
            "sale{shop_id -> shop{kind = 'a'}; CAST(code AS INTEGER) = 1}");
  EXPECT_EQ(From(from + "qty * 1000000000 = 1"),
            "sale{shop_id -> shop{kind = 'a'}; qty * 1000000000 = 1}");
  EXPECT_EQ(From(from + "qty * 1000 = 1"), "sale{qty * 1000 = 1; shop_id -> shop{kind = 'a'}}");
}

TEST(AbsorbDimensionsTest, FindsASnowflakeHoweverItIsWritten) {
  for (const char* from :
       {"sale JOIN shop ON shop_id = shop.id JOIN town ON town_id = town.id",
        "town JOIN shop ON town_id = town.id JOIN sale ON shop.id = shop_id",
        "town, sale, shop WHERE town.id = town_id AND shop_id = shop.id",
        "sale JOIN (town JOIN shop ON town_id = town.id) ON shop_id = shop.id"}) {
    EXPECT_EQ(From(from), "sale{shop_id -> shop{town_id -> town}}") << from;
  }
}

TEST(AbsorbDimensionsTest, HandlesRolesCompositeKeysAndExtraConditions) {
  EXPECT_EQ(From("sale JOIN shop a ON shop_id = a.id JOIN shop b ON item_id = b.id"),
            "sale{shop_id -> a; item_id -> b}");
  EXPECT_EQ(From("sale JOIN rota ON shop_id = shop AND rota.day = sale.day AND qty > staff"),
            "sale{sale.day shop_id -> rota; qty > staff}");
  EXPECT_EQ(From("town JOIN shop ON town.id = shop.id"), "shop{shop.id -> town}");
  EXPECT_EQ(From("sale s LEFT JOIN visit ON qty = guests JOIN shop ON s.shop_id = id"),
            "Hash join (left): qty = guests [s{s.shop_id -> shop}] [visit]");
}

TEST(AbsorbDimensionsTest, TakesLeftJoinsOnlyOnTheKey) {
  EXPECT_EQ(Text("SELECT name FROM shop RIGHT JOIN sale ON shop_id = shop.id AND kind = 'a' "
                 "LEFT JOIN town ON town_id = town.id WHERE boss IS NULL"),
            "sale{shop_id ?> shop{kind = 'a'; town_id ?> town}; boss IS NULL}");
  EXPECT_FALSE(Fires("absorb_dimensions", "sale LEFT JOIN shop ON shop_id = id AND qty = 1"));
  EXPECT_FALSE(Fires("absorb_dimensions", "shop LEFT JOIN sale ON shop_id = id"));
  EXPECT_FALSE(Fires("absorb_dimensions", "sale FULL JOIN shop ON shop_id = id"));
}

TEST(AbsorbDimensionsTest, LeavesOtherJoins) {
  for (const char* from : {"sale JOIN rota ON shop_id = shop", "sale JOIN shop ON shop_id = boss",
                           "sale JOIN shop ON shop_id + 1 = id", "sale JOIN shop ON shop_id <= id",
                           "sale JOIN shop ON shop_id IS NOT DISTINCT FROM id",
                           "sale JOIN item ON item_id = id WHERE qty = 1"}) {
    EXPECT_FALSE(Fires("absorb_dimensions", from)) << from;
  }
  EXPECT_EQ(From("sale JOIN item ON item_id = id"), "sale{item_id -> item}");
  const std::string star = "sale JOIN shop ON shop_id = id";
  EXPECT_EQ(From(star, With("join_strategy", "hash")),
            "Hash join (inner): shop_id = id [sale] [shop]");
  EXPECT_EQ(From(star, With("join_strategy", "nested_loop")),
            "Nested-loop join (inner): shop_id = id [sale] [shop]");
}

TEST(OrderJoinsTest, JoinsTheSmallestResultFirstAndHoldsTheSmallerSide) {
  EXPECT_EQ(From("shop, sale, visit WHERE guests = qty AND visit.shop_id = boss AND kind = 'a'"),
            "Hash join (inner): qty = guests [sale] "
            "[Hash join (inner): visit.shop_id = boss [visit] [shop{kind = 'a'}]]");
  EXPECT_EQ(From("visit LEFT JOIN sale ON guests = qty"),
            "Hash join (right): qty = guests [sale] [visit]");
  EXPECT_FALSE(Fires("order_joins", "sale JOIN visit ON guests = qty"));
}

TEST(LimitSortsTest, NeedsALimitAboveTheSort) {
  EXPECT_EQ(Text("SELECT qty FROM sale ORDER BY day DESC LIMIT 3 OFFSET 2"),
            "Limit 3 OFFSET 2 [Sort (top 5): day DESC [sale]]");
  EXPECT_FALSE(Fires("limit_sorts", "sale ORDER BY day OFFSET 2"));
  EXPECT_FALSE(Fires("limit_sorts",
                     "(SELECT DISTINCT qty FROM (SELECT qty FROM sale ORDER BY day)) LIMIT 2"));
}

TEST(PruneColumnsTest, KeepsOnlyWhatIsUsedAbove) {
  const Plan plan =
      PlanOf("SELECT kind FROM (SELECT * FROM sale JOIN shop ON shop_id = id) WHERE qty = 1");
  const std::vector<ColumnId> outputs = plan.root->inputs[0]->Outputs();
  ASSERT_EQ(outputs.size(), 1U);
  EXPECT_EQ(plan.columns[outputs[0]].name, "shop.kind");
  EXPECT_EQ(From("(SELECT day, sum(qty) FROM sale GROUP BY day)"), "Aggregate by day [sale]");
}

TEST(PruneColumnsTest, DropsAnUnusedDimensionOnlyIfItIsLeftJoined) {
  EXPECT_EQ(From("sale LEFT JOIN shop ON shop_id = shop.id LEFT JOIN town ON town_id = town.id"),
            "sale");
  EXPECT_EQ(From("sale JOIN shop ON shop_id = id"), "sale{shop_id -> shop}");
}

TEST(JoinKeysTest, AreChosenEvenWithoutTheOptimizer) {
  EXPECT_EQ(From("town, sale, shop WHERE shop_id = shop.id AND qty = 1 AND town_id = town.id",
                 With("optimizer", "off")),
            "Project: 1 [Filter: qty = 1 [Hash join (inner): shop.id = shop_id "
            "[Hash join (inner): town.id = town_id [town] [shop]] [sale]]]");
}

TEST(JoinKeysTest, KeepTheirGuardsIfTheyMayFail) {
  EXPECT_EQ(From("sale LEFT JOIN visit ON qty > 1 AND CAST(code AS INTEGER) = guests"),
            "Hash join (left): CASE WHEN qty > 1 THEN CAST(code AS INTEGER) ELSE NULL END = guests "
            "AND qty > 1 "
            "[sale] [visit]");
  EXPECT_EQ(From("sale JOIN visit ON qty > guests AND CAST(code AS INTEGER) = guests"),
            "Range join (inner): qty > guests AND CAST(code AS INTEGER) = guests [sale] [visit]");
}

}  // namespace
}  // namespace starbit::plan_text
