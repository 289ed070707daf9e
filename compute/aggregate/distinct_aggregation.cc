#include "compute/aggregate/distinct_aggregation.h"

#include <algorithm>

namespace starbit {

DistinctAggregation::DistinctAggregation(const AggregationSpec& spec,
                                         std::span<const std::vector<size_t>> distinct,
                                         const WorkContext& work, const DistinctHints& hints)
    : spec_(spec), work_(work), groups_(spec, work, hints.of_groups) {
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
    AggregationHints own_hints = hints.of_groups;
    if (!hints.clustered_keys.empty())
      own_hints.clustered_key = hints.clustered_keys[distinct_.size()];
    DistinctRows& added =
        distinct_.emplace_back(users, has_order_key, std::move(rows), work, own_hints);
    const auto counts = [&](size_t i) { return spec.aggregates[i].kind == AggregateKind::kCount; };
    if (hints.uses_bitsets && std::ranges::all_of(users, counts)) {
      added.bitsets = std::make_unique<DistinctBitsets>(spec.keys, added.rows, own_hints.rows,
                                                        hints.groups, work);
    }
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
        distinct.bitsets != nullptr
            ? distinct.bitsets->Add(worker, rows)
            : distinct.rows.Add(worker, rows, {&order_key, distinct.has_order_key ? 1U : 0U}));
    for (const size_t aggregate : distinct.aggregates) others[aggregate] = {};
    other_count -= distinct.aggregates.size();
  }
  return other_count == 0 ? OkStatus() : groups_.Add(worker, keys, others);
}

Status DistinctAggregation::EndCluster(size_t list, size_t worker, IntRange own) {
  DistinctRows& distinct = distinct_[list];
  return distinct.rows.EndCluster(
      worker, own, [&](const Chunk& rows) { return AddRowsOf(distinct, worker, rows); });
}

Status DistinctAggregation::AddDistinctRows() {
  for (; !distinct_.empty(); distinct_.pop_front()) {
    DistinctRows& distinct = distinct_.front();
    if (distinct.bitsets != nullptr) {
      STARBIT_RETURN_IF_ERROR(distinct.bitsets->Finish(
          [&](const Chunk& counts) { return AddCountsOf(distinct, counts); }));
    }
    STARBIT_ASSIGN_OR_RETURN(const size_t pieces, distinct.rows.Finish());
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(pieces, [&](size_t piece, size_t worker) {
      return distinct.rows.EmitPiece(
          piece, [&](const Chunk& rows) { return AddRowsOf(distinct, worker, rows); });
    }));
  }
  return OkStatus();
}

Status DistinctAggregation::AddRowsOf(const DistinctRows& distinct, size_t worker,
                                      const Chunk& rows) {
  const Vector* values = &rows.columns[spec_.keys.size()];
  const bool is_pair = rows.columns.size() == spec_.keys.size() + 2;
  std::vector<AggregateInput> inputs(spec_.aggregates.size());
  for (const size_t aggregate : distinct.aggregates) {
    inputs[aggregate] = {values, is_pair ? values + 1 : nullptr};
  }
  return groups_.Add(worker, {{rows.columns.data(), values}, rows.rows}, inputs);
}

// The state of a count is that count, and the other aggregates get the state of no rows.
Status DistinctAggregation::AddCountsOf(const DistinctRows& distinct, const Chunk& counts) {
  GroupStates empty(spec_.aggregates);
  empty.Grow(counts.rows);
  Chunk partial = counts;
  partial.columns.pop_back();
  empty.Export({counts.rows}, partial.columns);
  for (const size_t aggregate : distinct.aggregates) {
    partial.columns[spec_.keys.size() + empty.FirstColumnOf(aggregate)] = counts.columns.back();
  }
  return groups_.Merge(0, partial);
}

}  // namespace starbit
