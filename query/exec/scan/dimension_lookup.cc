#include "query/exec/scan/dimension_lookup.h"

#include <absl/algorithm/container.h>

#include "compute/eval/evaluator.h"
#include "compute/sort/sort.h"
#include "index/choose_index.h"
#include "index/costs.h"
#include "joinindex/dimension_image.h"
#include "joinindex/image_size.h"
#include "joinindex/stale_rows.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

// The values of an attribute that meet a predicate on it alone, such as a LIKE. Nullopt if they are
// too many to try, or it fails for any.
StatusOr<std::optional<ValueSet>> TryEachValue(const ScanInput& input, const IndexSchema& index,
                                               const ExprPtr& predicate) {
  const Snapshot& snapshot = input.snapshot();
  const WorkContext& work = input.context.work;
  const Table& table = snapshot.manifest().table(index.path.back().dimension);
  // A function can tell -0 from 0, and a set of values cannot.
  if (table.schema.column(index.column).type.is_floating()) return std::nullopt;
  if (const uint64_t allowance = ImageAllowance(work.memory.limit_bytes());
      MostImageBytes(table) > allowance) {
    STARBIT_ASSIGN_OR_RETURN(const uint64_t key_bytes,
                             EstimateImageBytes(snapshot, table, std::nullopt));
    STARBIT_ASSIGN_OR_RETURN(const uint64_t bytes,
                             EstimateImageBytes(snapshot, table, index.column));
    if (key_bytes + bytes > allowance) return std::nullopt;
  }
  STARBIT_ASSIGN_OR_RETURN(const auto keys, GetDimensionKeys(snapshot, table, work));
  STARBIT_ASSIGN_OR_RETURN(const auto attribute,
                           GetDimensionAttribute(snapshot, table, keys, index.column, work));
  const Vector& values = attribute->dictionary();
  if (values.size() > cost::kMaxTriedAttributeValues) return std::nullopt;
  const Buffer rows(values.size() * sizeof(uint32_t));
  const StatusOr<size_t> count = Evaluator(predicate, ColumnsOf(*predicate))
                                     .Select({{values}, values.size()}, rows.as<uint32_t>());
  if (!count.ok()) return std::nullopt;
  const bool has_null = *count > 0 && values.IsNull(rows.as<uint32_t>()[0]);
  const Vector passed = values.Take(RowSpan(rows.as<uint32_t>(), *count).subspan(has_null ? 1 : 0));
  ValueSet set = ValueSet::Of(passed.Take(SortRows({&passed, 1})));
  set.has_null = has_null;
  return set;
}

// Whether a row reaches the dimension's row as it does for a join index.
bool IsPlainInnerJoin(const Dimension* dimension) {
  return !dimension->keeps_unmatched && dimension->null_key == nullptr;
}

class LookupBuilder {
 public:
  explicit LookupBuilder(const ScanInput& fact) : fact_(fact) {}

  Status Add(const ScanInput& parent, const Dimension& dimension) {
    path_.push_back(HopTo(parent.node, dimension));
    const ScanInput input = parent.Of(dimension);
    const size_t earlier_terms = terms_.size();
    for (const ExprPtr& filter : input.Filters()) STARBIT_RETURN_IF_ERROR(AddFilter(input, filter));
    for (const ExprPtr& filter : input.node.joined_filters) {
      STARBIT_RETURN_IF_ERROR(AddFilter(input, filter));
    }
    for (const Offers::Keys& offer : input.offers.keys) AddOffer(input, offer);
    for (const Dimension& next : dimension.scan->dimensions) {
      if (IsPlainInnerJoin(&next)) {
        STARBIT_RETURN_IF_ERROR(Add(input, next));
      } else if (!next.keeps_unmatched) {
        suffices_ = false;
      }
    }
    // Any lookup at this hop or beyond finds only rows that have a row here.
    if (terms_.size() == earlier_terms) {
      const Index* index = input.IsFiltered() ? nullptr : UsableIndex(path_, std::nullopt);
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
  const Index* UsableIndex(std::span<const JoinHop> path, std::optional<ColumnId> column) const {
    const Index* index = ChooseIndex(fact_.table(), path, column);
    const bool fits = index != nullptr &&
                      StaleRowsFit(fact_.snapshot().manifest().table(path[0].dimension),
                                   fact_.table(), *index, fact_.context.work.memory.limit_bytes());
    return fits ? index : nullptr;
  }

  // For a column of the dimension at the end of the current path, or of one beyond it.
  const Index* IndexOf(const ScanInput& input, ColumnId column) const {
    ColumnPath rest = PathToColumn(input.node, column).value();
    if (!absl::c_all_of(rest.dimensions, IsPlainInnerJoin)) return nullptr;
    rest.hops.insert(rest.hops.begin(), path_.begin(), path_.end());
    return UsableIndex(rest.hops, rest.source);
  }

  Status AddFilter(const ScanInput& input, const ExprPtr& filter) {
    Status status;
    std::optional<IndexQuery> query = IndexQuery::For(
        filter, [&](ColumnId column) { return IndexOf(input, column); },
        [&](const Index& index, const ExprPtr& predicate) -> std::optional<ValueSet> {
          auto values = TryEachValue(input, index.schema, predicate);
          status.Update(values.status());
          return values.ok() ? *std::move(values) : std::nullopt;
        });
    suffices_ &= query.has_value();
    if (query) terms_.push_back(*std::move(query));
    return status;
  }

  // As for `attribute IN (subquery)`.
  void AddOffer(const ScanInput& input, const Offers::Keys& offer) {
    if (!input.SourcesOf(offer.columns)) return;
    const bool is_usable = offer.columns.size() == 1 &&
                           offer.keys->size() <= cost::kMaxTriedAttributeValues &&
                           input.context.settings.Allows("look_up_offers");
    const Index* index = is_usable ? IndexOf(input, offer.columns[0]) : nullptr;
    if (index != nullptr) terms_.push_back({index, offer.keys->FirstColumnValues()});
    suffices_ &= index != nullptr;
  }

  const ScanInput& fact_;
  std::vector<JoinHop> path_;
  std::vector<IndexQuery> terms_;
  bool suffices_ = true;
};

}  // namespace

StatusOr<DimensionLookup> FindDimensionLookup(const ScanInput& fact, const Dimension& dimension) {
  if (fact.table().indexes.empty()) return DimensionLookup();
  LookupBuilder builder(fact);
  STARBIT_RETURN_IF_ERROR(builder.Add(fact, dimension));
  return std::move(builder).Finish();
}

}  // namespace starbit
