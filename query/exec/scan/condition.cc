#include "query/exec/scan/condition.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "compute/expr/expr_builder.h"
#include "index/choose_index.h"
#include "index/costs.h"
#include "query/exec/scan/dimension_lookup.h"
#include "query/exec/scan/joined_predicate.h"
#include "query/exec/scan/matching_keys.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

double PerRow(uint64_t count, const Table& table) {
  return static_cast<double>(count) / static_cast<double>(std::max<uint64_t>(table.live_rows(), 1));
}

// Keeps of an inner dimension just what leads to `columns`: another condition enforces the rest.
void KeepOnlyWayTo(const ColumnSet& columns, ScanNode& scan) {
  scan.filters.clear();
  scan.joined_filters.clear();
  std::erase_if(scan.dimensions, [&](const Dimension& dimension) {
    return !ProvidedColumns(*dimension.scan).Intersects(columns);
  });
  for (Dimension& dimension : scan.dimensions) {
    if (!dimension.keeps_unmatched) KeepOnlyWayTo(columns, *dimension.scan);
  }
}

// `predicate` IS NOT TRUE, with the test moved to the operands of AND and OR.
ExprPtr MakeNotTrue(const ExprPtr& predicate) {
  if (predicate->kind != ExprKind::kAnd && predicate->kind != ExprKind::kOr) {
    return *MakeCompare(CompareOp::kDistinct, predicate, MakeConstant(Value::Boolean(true)));
  }
  std::vector<ExprPtr> args;
  for (const ExprPtr& arg : predicate->args) args.push_back(MakeNotTrue(arg));
  return predicate->kind == ExprKind::kAnd ? MakeOr(std::move(args)) : MakeAnd(std::move(args));
}

// Whether `predicate` asks if a column is NULL that is so only where it is padded.
bool TestsForPadding(const Expr& predicate, const ScanInput& dimension) {
  const Expr& test = predicate.kind == ExprKind::kNot ? *predicate.args[0] : predicate;
  if (test.kind != ExprKind::kIsNull || test.args[0]->kind != ExprKind::kColumn) return false;
  const std::optional<ColumnId> source = dimension.SourceOf(test.args[0]->column);
  const TableSchema& schema = dimension.table().schema;
  return source &&
         (schema.column(*source).not_null || absl::c_linear_search(schema.primary_key, *source));
}

// `predicate` for the rows that are not padded, where `... OR key IS NULL` adds nothing.
ExprPtr WithoutPaddingTests(const ExprPtr& predicate, const ScanInput& dimension) {
  if (predicate->kind != ExprKind::kOr) return predicate;
  std::vector<ExprPtr> args = predicate->args;
  std::erase_if(args, [&](const ExprPtr& arg) {
    return arg->kind == ExprKind::kIsNull && TestsForPadding(*arg, dimension);
  });
  return args.empty() ? predicate : MakeOr(std::move(args));
}

// The operands of ANDs, ORs and NOTs that are none of these.
size_t CountComparisons(const Expr& predicate) {
  using enum ExprKind;
  if (predicate.kind != kAnd && predicate.kind != kOr && predicate.kind != kNot) return 1;
  size_t count = 0;
  for (const ExprPtr& arg : predicate.args) count += CountComparisons(*arg);
  return count;
}

class ConditionMaker {
 public:
  explicit ConditionMaker(const ScanInput& input)
      : input_(input), settings_(input.context.settings) {}

  StatusOr<std::deque<Condition>> Make() && {
    std::vector<ExprPtr> filters = input_.Filters();
    filters.insert(filters.end(), input_.node.joined_filters.begin(),
                   input_.node.joined_filters.end());
    const auto fallible = std::stable_partition(
        filters.begin(), filters.end(), [](const ExprPtr& filter) { return !CanFail(*filter); });
    for (const ExprPtr& filter : std::span(filters.begin(), fallible)) {
      STARBIT_RETURN_IF_ERROR(AddFilter(filter));
    }
    for (const Dimension& dimension : input_.node.dimensions) {
      if (dimension.keeps_unmatched) continue;
      STARBIT_RETURN_IF_ERROR(SetDimension(input_, dimension, conditions_.emplace_back()));
    }
    for (const Offers::Keys& offer : input_.offers.keys) AddOffer(offer);
    for (const ExprPtr& filter : std::span(fallible, filters.end())) {
      STARBIT_RETURN_IF_ERROR(AddFilter(filter));
    }
    return std::move(conditions_);
  }

 private:
  const Index* IndexOn(ColumnId source) const {
    return settings_.use_bitmap_indexes ? FindBitmapIndex(input_.table(), source) : nullptr;
  }

  // The comparisons of one column with constants become one condition.
  Status AddFilter(const ExprPtr& predicate) {
    STARBIT_RETURN_IF_ERROR(SetPredicate(predicate, conditions_.emplace_back()));
    const Condition& added = conditions_.back();
    if (!added.values) return OkStatus();
    Condition& first = *absl::c_find_if(conditions_, [&](const Condition& other) {
      return other.values && other.columns == added.columns;
    });
    if (&first == &added) return OkStatus();
    first.predicate = MakeAnd({first.predicate, predicate});
    first.values = first.values->Intersect(*added.values);
    if (first.lookup) first.lookup->values = *first.values;
    conditions_.pop_back();
    return OkStatus();
  }

  Status SetPredicate(const ExprPtr& predicate, Condition& condition) const {
    condition.predicate = predicate;
    const std::vector<ColumnId> read = ColumnsOf(*predicate);
    if (std::optional<std::vector<ColumnId>> sources = input_.SourcesOf(read)) {
      condition.columns = *std::move(sources);
      SetMeansOnOwnColumns(read, condition);
    } else if (const auto position = DimensionProviding(input_.node, ColumnSet(*predicate));
               position && !CanFail(*predicate) && settings_.Allows("split_filters")) {
      return SetFilteredDimension(input_.node.dimensions[*position], condition);
    }
    const bool splits = read.size() > 1 && !condition.lookup && settings_.Allows("split_filters") &&
                        CountComparisons(*predicate) <= cost::kMaxTerms;
    return splits ? SetTerms(condition) : OkStatus();
  }

  void SetMeansOnOwnColumns(const std::vector<ColumnId>& read, Condition& condition) const {
    if (std::optional<ColumnPredicate> simple = AsColumnPredicate(*condition.predicate)) {
      condition.values = std::move(simple->values);
      if (const Index* index = IndexOn(condition.columns[0])) {
        condition.lookup = IndexQuery{index, *condition.values};
      }
    } else if (read.size() == 1 && settings_.Allows("invert_filters")) {
      condition.preimage.emplace(condition.predicate, read[0]);
      condition.column_index = IndexOn(condition.columns[0]);
    } else if (!input_.table().indexes.empty()) {
      condition.lookup = IndexQuery::For(condition.predicate, [&](ColumnId column) {
        return IndexOn(input_.SourceOf(column).value());
      });
    }
    condition.lookup_suffices = condition.lookup.has_value();
  }

  // Whether one term can stand for both: they read the same column, or the same dimension.
  bool ShareTerm(const Expr& a, const Expr& b) const {
    const std::vector<ColumnId> read = ColumnsOf(a);
    if (read.size() == 1 && read == ColumnsOf(b)) return true;
    ColumnSet both(a);
    both.AddColumnsOf(b);
    return DimensionProviding(input_.node, both).has_value();
  }

  Status SetTerms(Condition& condition) const {
    const Expr* whole = condition.predicate.get();
    bool is_negated = false;
    for (; whole->kind == ExprKind::kNot; is_negated = !is_negated) whole = whole->args[0].get();
    if (whole->kind != ExprKind::kAnd && whole->kind != ExprKind::kOr) return OkStatus();
    condition.is_union = (whole->kind == ExprKind::kOr) != is_negated;
    std::vector<ExprPtr> terms;
    for (const ExprPtr& arg : whole->args) {
      if (ColumnSet(*arg).empty()) return OkStatus();
      const ExprPtr term = is_negated ? MakeNot(arg) : arg;
      const auto same =
          absl::c_find_if(terms, [&](const ExprPtr& other) { return ShareTerm(*other, *term); });
      if (same == terms.end()) {
        terms.push_back(term);
      } else {
        *same = condition.is_union ? MakeOr({*same, term}) : MakeAnd({*same, term});
      }
    }
    if (terms.size() == 1) return OkStatus();
    for (const ExprPtr& term : terms) {
      STARBIT_RETURN_IF_ERROR(
          SetPredicate(term, *condition.terms.emplace_back(std::make_unique<Condition>())));
    }
    return OkStatus();
  }

  // A predicate on attributes holds for the keys of the dimension's rows that meet it. If it holds
  // for padding too, it holds for all but the keys of those that do not.
  Status SetFilteredDimension(const Dimension& original, Condition& condition) const {
    static const Offers kNothingOffered;
    const ExprPtr& predicate = condition.predicate;
    condition.filtered_dimension = std::make_unique<Dimension>(CopyDimension(original));
    Dimension& dimension = *condition.filtered_dimension;
    if (original.keeps_unmatched) {
      condition.key_match.is_negated = HoldsForNulls(predicate).value();
    } else {
      KeepOnlyWayTo(ColumnSet(*predicate), *dimension.scan);
    }
    dimension.keeps_unmatched = false;
    if (!original.keeps_unmatched || !TestsForPadding(*predicate, input_.Of(original))) {
      const ExprPtr filter = WithoutPaddingTests(predicate, input_.Of(original));
      AddScanFilter(*dimension.scan, condition.key_match.is_negated ? MakeNotTrue(filter) : filter);
    }
    return SetDimension({input_.node, kNothingOffered, input_.context}, dimension, condition);
  }

  void SetKeyColumns(std::vector<ColumnId> columns, Condition& condition) const {
    condition.columns = std::move(columns);
    if (settings_.join_strategy != JoinStrategy::kKeyScan && !condition.key_match.is_negated) {
      condition.column_index = IndexOn(condition.columns[0]);
    }
  }

  Status SetDimension(const ScanInput& input, const Dimension& dimension,
                      Condition& condition) const {
    SetKeyColumns(input.SourcesOf(dimension.foreign_key).value(), condition);
    condition.dimension = &dimension;
    const ScanInput& source = condition.key_source.emplace(input.Of(dimension));
    if (dimension.null_key != nullptr) {
      STARBIT_ASSIGN_OR_RETURN(const KeySet* keys, condition.keys());
      condition.key_match.null_matches = keys->Contains(dimension.null_key->value);
    }
    if (settings_.join_strategy <= JoinStrategy::kJoinIndex) {
      STARBIT_ASSIGN_OR_RETURN(DimensionLookup found, FindDimensionLookup(input, dimension));
      // The complement of too many rows would be too few.
      if (found.suffices || !condition.key_match.is_negated) {
        condition.lookup = std::move(found.query);
        condition.lookup_suffices = found.suffices;
      }
    }
    const Table& fact = input.table();
    condition.keys_per_row = PerRow(source.table().live_rows(), fact);
    const bool is_sorted = fact.schema.IsLedBy(condition.columns[0]);
    condition.wants_keys =
        settings_.join_strategy == JoinStrategy::kAuto && is_sorted && source.IsFiltered() &&
        !dimension.needs_join_index &&
        source.table().live_rows() * cost::kFactRowsPerRangeKey <= fact.live_rows();
    return OkStatus();
  }

  void AddOffer(const Offers::Keys& offer) {
    std::optional<std::vector<ColumnId>> columns = input_.SourcesOf(offer.columns);
    if (!columns) return;
    Condition& condition = conditions_.emplace_back();
    SetKeyColumns(*std::move(columns), condition);
    condition.offered_keys = offer.keys;
    const auto leads = [&](const std::vector<ColumnId>& key) {
      return !key.empty() && key[0] == condition.columns[0];
    };
    const TableSchema& schema = input_.table().schema;
    condition.may_hash = (leads(schema.primary_key) || absl::c_any_of(schema.unique_keys, leads)) &&
                         settings_.join_strategy == JoinStrategy::kAuto &&
                         settings_.Allows("hash_unique_keys");
    condition.keys_per_row = PerRow(offer.keys->size(), input_.table());
  }

  const ScanInput& input_;
  const Settings& settings_;
  std::deque<Condition> conditions_;
};

}  // namespace

Condition::Condition() = default;
Condition::~Condition() = default;

const Evaluator& Condition::evaluator(const ExecContext& context) const {
  std::call_once(once_, [&] {
    evaluator_.emplace(predicate, ColumnsOf(*predicate), context.EvaluationMemory());
  });
  return *evaluator_;
}

StatusOr<const JoinedPredicate*> Condition::joined(const ScanInput& input) const {
  std::call_once(once_, [&] { joined_ = JoinedPredicate::Load(input, predicate); });
  STARBIT_RETURN_IF_ERROR(joined_.status());
  return joined_->get();
}

StatusOr<const KeySet*> Condition::keys() const {
  if (!key_source) return offered_keys.get();
  std::call_once(once_, [&] { keys_ = FindMatchingKeys(*key_source, &key_finder_); });
  STARBIT_RETURN_IF_ERROR(keys_.status());
  return keys_->get();
}

StatusOr<std::deque<Condition>> MakeConditions(const ScanInput& input) {
  return ConditionMaker(input).Make();
}

Status FindKeysAhead(const Condition& condition) {
  for (const auto& term : condition.terms) STARBIT_RETURN_IF_ERROR(FindKeysAhead(*term));
  const bool is_needed =
      condition.key_source && (condition.wants_keys || !condition.lookup_suffices);
  return is_needed ? condition.keys().status() : OkStatus();
}

}  // namespace starbit
