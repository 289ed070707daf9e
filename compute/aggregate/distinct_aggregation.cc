#include "compute/aggregate/distinct_aggregation.h"

namespace starbit {

DistinctAggregation::DistinctAggregation(const AggregationSpec& spec,
                                         std::span<const std::vector<size_t>> distinct,
                                         const WorkContext& work)
    : key_count_(spec.keys.size()),
      aggregate_count_(spec.aggregates.size()),
      work_(work),
      groups_(spec, work) {
  for (const std::vector<size_t>& users : distinct) {
    const AggregateSpec& user = spec.aggregates[users[0]];
    AggregationSpec rows{.keys = spec.keys};
    rows.keys.push_back(user.argument);
    const bool has_order_key = DependsOnOrder(user.kind);
    if (has_order_key) {
      rows.aggregates.push_back({AggregateKind::kMin, *user.second});
    } else if (user.second.has_value()) {
      rows.keys.push_back(*user.second);
    }
    distinct_.emplace_back(users, has_order_key, std::move(rows), work);
  }
}

Status DistinctAggregation::Add(size_t worker, const Chunk& keys,
                                std::span<const AggregateInput> inputs) {
  if (distinct_.empty()) return groups_.Add(worker, keys, inputs);
  std::vector<AggregateInput> others(inputs.begin(), inputs.end());
  size_t other_count = others.size();
  for (DistinctRows& distinct : distinct_) {
    const auto [first, second] = inputs[distinct.aggregates[0]];
    Chunk rows = keys;
    rows.columns.push_back(*first);
    if (second != nullptr && !distinct.has_order_key) rows.columns.push_back(*second);
    const AggregateInput order_key = {second};
    STARBIT_RETURN_IF_ERROR(
        distinct.rows.Add(worker, rows, {&order_key, distinct.has_order_key ? 1U : 0U}));
    for (const size_t aggregate : distinct.aggregates) others[aggregate] = {};
    other_count -= distinct.aggregates.size();
  }
  return other_count == 0 ? OkStatus() : groups_.Add(worker, keys, others);
}

Status DistinctAggregation::AddDistinctRows() {
  for (; !distinct_.empty(); distinct_.pop_front()) {
    DistinctRows& distinct = distinct_.front();
    STARBIT_ASSIGN_OR_RETURN(const size_t pieces, distinct.rows.Finish());
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(pieces, [&](size_t piece, size_t worker) {
      return distinct.rows.EmitPiece(piece, [&](const Chunk& rows) {
        const Vector* values = &rows.columns[key_count_];
        const bool is_pair = rows.columns.size() == key_count_ + 2;
        std::vector<AggregateInput> inputs(aggregate_count_);
        for (const size_t aggregate : distinct.aggregates) {
          inputs[aggregate] = {values, is_pair ? values + 1 : nullptr};
        }
        return groups_.Add(worker, {{rows.columns.data(), values}, rows.rows}, inputs);
      });
    }));
  }
  return OkStatus();
}

}  // namespace starbit
