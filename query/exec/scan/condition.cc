#include "query/exec/scan/condition.h"

#include <algorithm>

#include "compute/expr_builder.h"
#include "index/key_search.h"
#include "query/exec/scan/dimension_lookup.h"
#include "query/exec/scan/row_finder.h"

namespace starbit {
namespace {

// A dimension is worth scanning for the sake of key ranges if the fact is this much larger.
constexpr uint64_t kFactRowsPerRangeKey = 256;

// The comparisons of one column with constants become one condition.
void AddPredicate(const ScanInput& input, const ExprPtr& predicate,
                  std::deque<Condition>& conditions) {
  std::vector<ColumnId> columns = input.SourcesOf(ColumnsOf(*predicate)).value();
  std::optional<ColumnPredicate> simple = AsColumnPredicate(*predicate);
  if (simple) {
    for (Condition& other : conditions) {
      if (!other.values || other.columns != columns) continue;
      other.predicate = MakeAnd({other.predicate, predicate});
      other.values = other.values->Intersect(simple->values);
      return;
    }
  }
  Condition& condition = conditions.emplace_back();
  condition.columns = std::move(columns);
  condition.predicate = predicate;
  if (simple) condition.values = std::move(simple->values);
}

void FindBitmapIndexes(const ScanInput& input, Condition& condition) {
  const Table& table = input.table();
  if (!condition.values) {
    condition.lookup = IndexQuery::For(*condition.predicate, [&](ColumnId column) {
      return FindBitmapIndex(table, input.SourceOf(column).value());
    });
  } else if (const Index* index = FindBitmapIndex(table, condition.columns[0])) {
    condition.lookup = IndexQuery{index, *condition.values};
  }
  condition.lookup_suffices = condition.lookup.has_value();
}

double PerRow(uint64_t count, const Table& table) {
  return static_cast<double>(count) / static_cast<double>(std::max<uint64_t>(table.live_rows(), 1));
}

Condition& AddKeys(const ScanInput& input, std::vector<ColumnId> columns,
                   std::deque<Condition>& conditions) {
  const Settings& settings = input.context.settings;
  Condition& condition = conditions.emplace_back();
  condition.columns = std::move(columns);
  if (settings.use_bitmap_indexes && settings.join_strategy != JoinStrategy::kKeyScan) {
    condition.key_index = FindBitmapIndex(input.table(), condition.columns[0]);
  }
  return condition;
}

Status AddDimension(const ScanInput& input, const Dimension& dimension,
                    std::deque<Condition>& conditions) {
  Condition& condition = AddKeys(input, input.SourcesOf(dimension.foreign_key).value(), conditions);
  condition.dimension = &dimension;
  const ScanInput& source = condition.key_source.emplace(input.Of(dimension));
  const JoinStrategy strategy = input.context.settings.join_strategy;
  if (strategy <= JoinStrategy::kJoinIndex) {
    STARBIT_ASSIGN_OR_RETURN(DimensionLookup found, FindDimensionLookup(input, dimension));
    condition.lookup = std::move(found.query);
    condition.lookup_suffices = found.suffices;
  }
  const Table& fact = input.table();
  condition.keys_per_row = PerRow(source.table().live_rows(), fact);
  const bool is_sorted =
      !fact.schema.sort_key.empty() && fact.schema.sort_key[0] == condition.columns[0];
  condition.wants_keys = strategy == JoinStrategy::kAuto && is_sorted && source.IsFiltered() &&
                         source.table().live_rows() * kFactRowsPerRangeKey <= fact.live_rows();
  return OkStatus();
}

}  // namespace

const Evaluator& Condition::evaluator() const {
  std::call_once(once_, [&] { evaluator_.emplace(predicate, ColumnsOf(*predicate)); });
  return *evaluator_;
}

StatusOr<const KeySet*> Condition::keys() const {
  if (!key_source) return offered_keys.get();
  std::call_once(once_, [&] { keys_ = FindMatchingKeys(*key_source); });
  STARBIT_RETURN_IF_ERROR(keys_.status());
  return keys_->get();
}

StatusOr<std::deque<Condition>> MakeConditions(const ScanInput& input) {
  std::deque<Condition> conditions;
  std::vector<ExprPtr> filters = input.Filters();
  const auto fallible = std::stable_partition(
      filters.begin(), filters.end(), [](const ExprPtr& filter) { return !CanFail(*filter); });
  for (const ExprPtr& filter : std::span(filters.begin(), fallible)) {
    AddPredicate(input, filter, conditions);
  }
  if (input.context.settings.use_bitmap_indexes && !input.table().indexes.empty()) {
    for (Condition& condition : conditions) FindBitmapIndexes(input, condition);
  }
  for (const Dimension& dimension : input.node.dimensions) {
    if (dimension.keeps_unmatched) continue;
    STARBIT_RETURN_IF_ERROR(AddDimension(input, dimension, conditions));
  }
  for (const Offers::Keys& offer : input.offers.keys) {
    if (auto columns = input.SourcesOf(offer.columns)) {
      Condition& condition = AddKeys(input, *std::move(columns), conditions);
      condition.offered_keys = offer.keys;
      condition.keys_per_row = PerRow(offer.keys->size(), input.table());
    }
  }
  for (const ExprPtr& filter : std::span(fallible, filters.end())) {
    AddPredicate(input, filter, conditions);
  }
  return conditions;
}

}  // namespace starbit
