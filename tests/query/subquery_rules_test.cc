#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/query/plan_text.h"

namespace starbit::plan_text {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(ConvertMarksTest, MakesSemiAndAntiJoinsOfWholeConjuncts) {
  const std::string exists = "EXISTS (SELECT * FROM visit WHERE guests = qty)";
  EXPECT_EQ(From("sale WHERE " + exists), "Hash join (semi): qty = guests [sale] [visit]");
  EXPECT_EQ(From("sale WHERE NOT " + exists), "Hash join (anti): qty = guests [sale] [visit]");
  EXPECT_FALSE(Fires("convert_marks", "sale WHERE day = 1 OR " + exists));
}

TEST(ConvertMarksTest, KeepsNotInAwareOfNullsUnlessThereAreNone) {
  EXPECT_THAT(From("sale WHERE qty NOT IN (SELECT guests FROM visit)"),
              HasSubstr("Hash join (mark, NULL-aware): qty = guests"));
  EXPECT_THAT(From("shop WHERE id NOT IN (SELECT staff FROM rota WHERE staff > 0)"),
              HasSubstr("anti)"));
  EXPECT_THAT(From("shop WHERE id NOT IN (SELECT staff FROM rota)"), HasSubstr("NULL-aware"));
}

TEST(SimplifySubqueryJoinsTest, MakesADimensionOfASubqueryOnAKey) {
  for (const char* test : {"shop_id IN (SELECT id FROM shop WHERE kind = 'a')",
                           "EXISTS (SELECT 1 FROM shop WHERE id = shop_id AND kind = 'a')",
                           "(SELECT kind FROM shop WHERE id = shop_id) = 'a'"}) {
    EXPECT_EQ(From(StrCat("sale WHERE ", test)), "sale{shop_id -> shop{kind = 'a'}}") << test;
  }
  EXPECT_FALSE(Fires("simplify_subquery_joins", "sale WHERE shop_id IN (SELECT boss FROM shop)"));
  EXPECT_FALSE(Fires("simplify_subquery_joins",
                     "sale WHERE (SELECT kind FROM shop WHERE boss = shop_id) = 'a'"));
}

TEST(DecorrelateTest, GroupsAnAggregateByItsCorrelation) {
  const std::string text =
      From("sale WHERE qty > (SELECT max(guests) FROM visit v WHERE v.shop_id = day)");
  EXPECT_THAT(text, HasSubstr("Hash and range join (inner)"));
  EXPECT_THAT(text, HasSubstr("Aggregate by"));
  EXPECT_THAT(text, Not(HasSubstr("domain")));
}

TEST(DecorrelateTest, KeepsTheRowsThatCountNothing) {
  EXPECT_THAT(From("sale WHERE (SELECT count(*) FROM visit WHERE guests = qty) = 0"),
              HasSubstr("Hash join (left)"));
}

TEST(DecorrelateTest, JoinsOtherSubqueriesWithTheirDomain) {
  const std::string from =
      "sale WHERE day = 1 AND qty > (SELECT max(guests) FROM visit WHERE guests < qty)";
  EXPECT_THAT(From(from), HasSubstr("Read shared domain"));
  EXPECT_THAT(From(from), HasSubstr("[sale{day = 1}]"));
  EXPECT_THAT(From(from, With("optimizer", "off")), HasSubstr("Read shared domain"));
}

TEST(OrderJoinsTest, HoldsTheSmallerSideOfASemiJoin) {
  EXPECT_EQ(From("visit WHERE guests IN (SELECT qty FROM sale)"),
            "Hash join (right semi): qty = guests [sale] [visit]");
}

TEST(OrderJoinsTest, AppliesASemiJoinBeforeAJoinThatAddsRows) {
  EXPECT_THAT(From("sale JOIN visit ON qty = guests WHERE guests IN (SELECT boss FROM shop)"),
              HasSubstr("[Hash join (semi): guests = boss [visit] [shop]]"));
}

}  // namespace
}  // namespace starbit::plan_text
