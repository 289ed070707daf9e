#include "query/exec/join/join_layout.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"

namespace starbit {

JoinSide::JoinSide(const JoinNode& node, size_t input, const Plan& plan) {
  std::vector<ExprPtr> predicates = node.conditions;
  if (node.mark_test != nullptr && !node.key_is_test) predicates.push_back(node.mark_test);
  const std::vector<ColumnId> tested = ColumnsOf(*MakeAnd(std::move(predicates)));
  const std::vector<ColumnId> layout = node.inputs[input]->Outputs();
  std::vector<ExprPtr> taken;
  for (size_t i = 0; i < layout.size(); ++i) {
    if (!HasColumn(node.outputs, layout[i]) && !HasColumn(tested, layout[i])) continue;
    columns_.push_back(layout[i]);
    sources_.push_back(i);
    taken.push_back(MakeColumn(layout[i], plan.columns[layout[i]].type));
  }
  for (const JoinKey& pair : node.keys) {
    const ExprPtr& key = input == 0 ? pair.left : pair.right;
    const auto same = [&](const ExprPtr& expr) { return SameExpr(*expr, *key); };
    key_positions_.push_back(std::find_if(taken.begin(), taken.end(), same) - taken.begin());
    if (key_positions_.back() < taken.size()) continue;
    taken.push_back(key);
    other_keys_.emplace_back(key, layout);
  }
  partition_keys_ = key_positions_;
  if (node.key_is_test && !TestsOneKey(node)) partition_keys_.resize(node.plain_keys);
}

StatusOr<Chunk> JoinSide::Take(const Chunk& input) const {
  Chunk taken = TakeWithoutKeys(input);
  for (const Evaluator& key : other_keys_) {
    STARBIT_ASSIGN_OR_RETURN(taken.columns.emplace_back(), key.Evaluate(input));
  }
  for (const size_t position : key_positions_) {
    Vector& key = taken.columns[position];
    if (key.is_dictionary() && key.type().representation() != Representation::kString) {
      key = key.Flatten();
    }
  }
  return taken;
}

Chunk JoinSide::TakeWithoutKeys(const Chunk& input) const {
  Chunk taken{.rows = input.rows};
  taken.columns.reserve(sources_.size() + other_keys_.size());
  for (const size_t source : sources_) taken.columns.push_back(input.columns[source]);
  return taken;
}

std::vector<Vector> JoinSide::KeysOf(const Chunk& taken) const {
  std::vector<Vector> keys;
  keys.reserve(key_positions_.size());
  for (const size_t position : key_positions_) keys.push_back(taken.columns[position]);
  return keys;
}

}  // namespace starbit
