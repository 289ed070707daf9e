#include "query/plan/check_tree.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compute/expr/expr_builder.h"
#include "query/plan/plan_tree.h"
#include "tests/query/plan_text.h"

namespace starbit::plan_text {
namespace {

constexpr std::string_view kGroupedJoin =
    "SELECT a.qty, count(*) FROM sale a JOIN sale b ON a.qty = b.shop_id GROUP BY 1";

template <typename Node>
Node& NodeOfKind(Plan& plan) {
  Node* found = nullptr;
  ForEachNode(plan.root, [&](PlanPtr& node) {
    if (node->kind == Node::kKind) found = node->As<Node>();
  });
  STARBIT_ASSERT(found != nullptr);
  return *found;
}

const PlanNode* FaultOf(const Plan& plan, TreeStage stage = TreeStage::kRunnable) {
  return FindUnsoundNode(*plan.root, stage, plan, ShopCatalog());
}

TEST(CheckTreeTest, FindsAColumnThatDoesNotReachItsReader) {
  Plan plan = PlanOf(kGroupedJoin);
  ASSERT_EQ(FaultOf(plan), nullptr);
  NodeOfKind<JoinNode>(plan).outputs.clear();
  EXPECT_EQ(FaultOf(plan), &NodeOfKind<AggregateNode>(plan));
  EXPECT_EQ(FaultOf(plan, TreeStage::kRewriting), nullptr);
}

TEST(CheckTreeTest, FindsAColumnThatIsMadeTwice) {
  Plan plan = PlanOf("SELECT qty FROM sale UNION ALL SELECT qty FROM sale");
  auto& all = NodeOfKind<UnionAllNode>(plan);
  all.inputs[1]->As<ScanNode>()->columns = all.inputs[0]->As<ScanNode>()->columns;
  EXPECT_EQ(FaultOf(plan, TreeStage::kRewriting), all.inputs[1].get());
}

TEST(CheckTreeTest, FindsADependentJoinThatIsLeftToRun) {
  Plan plan = PlanOf(kGroupedJoin);
  NodeOfKind<JoinNode>(plan).dependent = true;
  EXPECT_EQ(FaultOf(plan), &NodeOfKind<JoinNode>(plan));
}

TEST(CheckTreeTest, RunsInTheOptimizerOfEveryTest) {
  Plan plan = std::move(std::get<BoundQuery>(ShopCatalog().BindSql(kGroupedJoin).value()).plan);
  NodeOfKind<AggregateNode>(plan).groups[0].expr = MakeConstant(Value::Varchar("another type"));
  const Status status = Optimize(plan, ShopCatalog(), {});
  EXPECT_EQ(status.code(), absl::StatusCode::kInternal);
  EXPECT_THAT(std::string(MessageOf(status)), testing::HasSubstr("after binding, at Aggregate"));
}

}  // namespace
}  // namespace starbit::plan_text
