#pragma once

// Optimized plans over ShopCatalog as one line of text, for the tests of rules.

#include <string>
#include <vector>

#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "query/optimize/optimizer.h"
#include "query/plan/describe_node.h"
#include "tests/query/fake_catalog.h"

namespace starbit::plan_text {

// Such as "sale{qty > 1; shop_id -> shop{kind = 'mall'}}". A left dimension's arrow is "?>".
inline std::string ScanText(const ScanNode& scan, const Plan& plan) {
  const auto name = [&](ColumnId column) { return plan.columns[column].name; };
  std::vector<std::string> parts;
  for (const ExprPtr& filter : scan.filters) parts.push_back(FormatExpr(*filter, name));
  for (const Dimension& dimension : scan.dimensions) {
    std::string key;
    for (const ColumnId column : dimension.foreign_key) key += name(column) + " ";
    parts.push_back(
        StrCat(key, dimension.keeps_unmatched ? "?> " : "-> ", ScanText(*dimension.scan, plan)));
  }
  for (const ExprPtr& filter : scan.joined_filters) parts.push_back(FormatExpr(*filter, name));
  return parts.empty() ? scan.alias : StrCat(scan.alias, "{", absl::StrJoin(parts, "; "), "}");
}

inline std::string NodeText(const PlanNode& node, const Plan& plan) {
  if (const auto* scan = node.As<ScanNode>()) return ScanText(*scan, plan);
  std::string text = DescribeNode(node, plan, ShopCatalog());
  for (const PlanPtr& input : node.inputs) text += StrCat(" [", NodeText(*input, plan), "]");
  return text;
}

inline Plan PlanOf(std::string_view sql, const Settings& settings = {}) {
  StatusOr<BoundStatement> bound = ShopCatalog().BindSql(sql);
  EXPECT_EQ(bound.status(), OkStatus());
  Plan plan = std::move(std::get<BoundQuery>(bound.value()).plan);
  EXPECT_EQ(Optimize(plan, ShopCatalog(), settings), OkStatus());
  return plan;
}

// The plan under the result's projection, and then the shared plans.
inline std::string Text(std::string_view sql, const Settings& settings = {}) {
  const Plan plan = PlanOf(sql, settings);
  std::string text = NodeText(*plan.root->inputs[0], plan);
  for (const SharedPlan& shared : plan.shared) {
    if (shared.root != nullptr)
      text += StrCat(" WITH ", shared.name, ": ", NodeText(*shared.root, plan));
  }
  return text;
}

inline Settings With(std::string_view name, std::string_view value) {
  Settings settings;
  EXPECT_EQ(settings.Set(name, value), OkStatus());
  return settings;
}

inline std::string From(std::string_view from, const Settings& settings = {}) {
  return Text(StrCat("SELECT 1 FROM ", from), settings);
}

inline bool Fires(std::string_view rule, std::string_view from) {
  return From(from) != From(from, With("disabled_rules", rule));
}

}  // namespace starbit::plan_text
