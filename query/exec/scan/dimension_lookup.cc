#include "query/exec/scan/dimension_lookup.h"

#include <algorithm>

#include "compute/evaluator.h"
#include "compute/sort.h"
#include "joinindex/dimension_image.h"

namespace starbit {
namespace {

// Up to this many values of an attribute are tried one by one against a predicate.
constexpr size_t kMaxTriedValues = 65536;

// The values of `column` that meet a predicate on it alone, such as a LIKE.
StatusOr<std::optional<ValueSet>> TryEachValue(const ScanInput& dimension, const ExprPtr& predicate,
                                               ColumnId column) {
  const Table& table = dimension.table();
  const ColumnId source = dimension.SourceOf(column).value();
  // A function can tell -0 from 0, and a set of values cannot.
  if (CanFail(*predicate) || table.schema.column(source).type.is_floating()) return std::nullopt;
  STARBIT_ASSIGN_OR_RETURN(const auto attribute,
                           DimensionAttribute::Get(dimension.snapshot(), table, source));
  const Vector& values = attribute->dictionary();
  if (values.size() > kMaxTriedValues) return std::nullopt;
  const Buffer rows(values.size() * sizeof(uint32_t));
  STARBIT_ASSIGN_OR_RETURN(
      const size_t count,
      Evaluator(predicate, {&column, 1}).Select({{values}, values.size()}, rows.as<uint32_t>()));
  const bool has_null = count > 0 && values.IsNull(rows.as<uint32_t>()[count - 1]);
  const Vector passed = values.Take({rows.as<uint32_t>(), count - (has_null ? 1 : 0)});
  ValueSet set = ValueSet::Of(passed.Take(SortRows({&passed, 1})));
  set.has_null = has_null;
  return set;
}

class LookupBuilder {
 public:
  explicit LookupBuilder(const Table& fact) : fact_(fact) {}

  Status Add(const ScanInput& parent, const Dimension& dimension) {
    path_.push_back({parent.SourcesOf(dimension.foreign_key).value(), dimension.scan->table});
    const ScanInput input = parent.Of(dimension);
    const size_t earlier_terms = terms_.size();
    for (const ExprPtr& filter : input.Filters()) STARBIT_RETURN_IF_ERROR(AddFilter(input, filter));
    for (const Offers::Keys& offer : input.offers.keys) {
      if (input.SourcesOf(offer.columns)) suffices_ = false;
    }
    for (const Dimension& next : dimension.scan->dimensions) {
      if (!next.keeps_unmatched) STARBIT_RETURN_IF_ERROR(Add(input, next));
    }
    // Any lookup at this hop or beyond finds only rows that have a row here.
    if (terms_.size() == earlier_terms) {
      const Index* index = input.IsFiltered() ? nullptr : FindIndex(std::nullopt);
      if (index != nullptr) terms_.push_back({index, ValueSet::Everything()});
      suffices_ &= index != nullptr;
    }
    path_.pop_back();
    return OkStatus();
  }

  DimensionLookup Finish() && {
    if (terms_.empty()) return {};
    return {IndexQuery::Combine(std::move(terms_), false), suffices_};
  }

 private:
  // On the current path. Of several, the one with the least to correct.
  const Index* FindIndex(std::optional<ColumnId> column) const {
    const Index* best = nullptr;
    for (const Index& index : fact_.indexes) {
      if (index.schema.path != path_ || (column && column != index.schema.column)) continue;
      if (best == nullptr || index.log.size() < best->log.size()) best = &index;
    }
    return best;
  }

  Status AddFilter(const ScanInput& input, const ExprPtr& filter) {
    const auto index_of = [&](ColumnId column) { return FindIndex(input.SourceOf(column)); };
    std::optional<IndexQuery> query = IndexQuery::For(*filter, index_of);
    if (!query) {
      const std::vector<ColumnId> columns = ColumnsOf(*filter);
      if (const Index* index = columns.size() == 1 ? index_of(columns[0]) : nullptr) {
        STARBIT_ASSIGN_OR_RETURN(auto values, TryEachValue(input, filter, columns[0]));
        if (values) query = IndexQuery{index, *std::move(values)};
      }
    }
    suffices_ &= query.has_value();
    if (query) terms_.push_back(*std::move(query));
    return OkStatus();
  }

  const Table& fact_;
  std::vector<JoinHop> path_;
  std::vector<IndexQuery> terms_;
  bool suffices_ = true;
};

}  // namespace

StatusOr<DimensionLookup> FindDimensionLookup(const ScanInput& fact, const Dimension& dimension) {
  if (fact.table().indexes.empty()) return DimensionLookup();
  LookupBuilder builder(fact.table());
  STARBIT_RETURN_IF_ERROR(builder.Add(fact, dimension));
  return std::move(builder).Finish();
}

}  // namespace starbit
