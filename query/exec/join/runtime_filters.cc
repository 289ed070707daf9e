#include "query/exec/join/runtime_filters.h"

#include <algorithm>
#include <array>

#include "compute/expr/bounds.h"
#include "compute/expr/expr_builder.h"
#include "compute/expr/monotonic.h"
#include "compute/expr/type_rules.h"
#include "compute/hash/value_set.h"
#include "compute/sort/sort.h"
#include "compute/values/interval.h"
#include "index/key_set.h"

namespace starbit {
namespace {

// Making a set cannot be interrupted.
constexpr size_t kMaxOfferedKeys = size_t{4} << 20;
constexpr size_t kAlwaysOfferedKeys = 1024;
constexpr size_t kMaxListedKeys = 4096;

bool HasColumns(const PlanNode& input, std::span<const ColumnId> columns) {
  const std::vector<ColumnId> layout = input.Outputs();
  return std::all_of(columns.begin(), columns.end(),
                     [&](ColumnId id) { return HasColumn(layout, id); });
}

// The input that may drop rows by these columns, or null. Filtering one side would turn the other's
// matches into unmatched rows.
Operator* FilterableInput(const JoinNode& node, std::span<const ColumnId> columns,
                          JoinInputs inputs) {
  if (HasColumns(*node.inputs[0], columns) && !KeepsUnmatchedBuildRows(node.join_kind)) {
    return &inputs.probe;
  }
  if (HasColumns(*node.inputs[1], columns) && !KeepsUnmatchedProbeRows(node.join_kind)) {
    return &inputs.build;
  }
  return nullptr;
}

std::optional<ColumnId> BareColumn(const ExprPtr& key) {
  const ExprPtr& source = SkipKeyCasts(key);
  return source->kind == ExprKind::kColumn ? std::optional(source->column) : std::nullopt;
}

// The most rows that any step below is expected to give, which are those that a filter can spare.
double MostRowsUnder(const PlanNode& node) {
  double rows = node.estimated_rows;
  for (const PlanPtr& input : node.inputs) rows = std::max(rows, MostRowsUnder(*input));
  return rows;
}

// A scan tests integers against a bitset at little cost, but must hash other keys as the join will.
// Several keys make a join slower for each row, and one of them often has few values.
bool RepaysKeySet(const Vector& values, size_t keys, const PlanNode& probe) {
  if (values.size() <= kAlwaysOfferedKeys) return true;
  const bool is_cheap = values.type().is_integer() || KeySet::SuitsBitset(values.type());
  return values.size() <= kMaxOfferedKeys &&
         static_cast<double>(values.size()) * (!is_cheap  ? 16
                                               : keys > 1 ? 2
                                                          : 4) <=
             MostRowsUnder(probe);
}

// Whether so many texts are likely to let too many probe rows pass. The scan must test each entry
// of each part's dictionary, so where those are large the texts have to be rare among them.
bool CoversTooManyTexts(size_t held_texts, const JoinKey& key) {
  constexpr size_t kLargeDictionary = 65536;
  return key.left_values > 0 &&
         held_texts * (key.left_values > kLargeDictionary ? 16 : 2) > key.left_values;
}

bool HasNullValue(const Vector& flat) {
  return flat.nulls() != nullptr && std::count(flat.nulls(), flat.nulls() + flat.size(), 1) > 0;
}

// Whether a scan is likely to turn a filter on `expr` into one on the packed values of a column.
bool IsInvertible(const ExprPtr& expr, const Plan& plan) {
  const std::vector<ColumnId> columns = ColumnsOf(*expr);
  if (columns.size() != 1 || CanFail(*expr)) return false;
  const TypeId type = plan.columns[columns[0]].type.id;
  return type == TypeId::kDate || type == TypeId::kTimestamp || MonotonicInput(*expr) != nullptr;
}

// For a key such as CAST(time AS DATE).
void OfferKeysAsList(const ExprPtr& key, const Vector& values, Offers& offers) {
  std::vector<ExprPtr> items;
  for (size_t row = 0; row < values.size(); ++row)
    items.push_back(MakeTypedConstant(values.Get(row)));
  if (StatusOr<ExprPtr> filter = MakeIn(key, std::move(items)); filter.ok()) {
    offers.filters.push_back(*std::move(filter));
  }
}

// `x + c < k` as `x < k - c`, which cannot overflow. Any other filter as it is.
ExprPtr WithoutShift(const ExprPtr& filter) {
  if (filter->kind != ExprKind::kCompare || filter->args[1]->kind != ExprKind::kConstant)
    return filter;
  const Expr& sum = *filter->args[0];
  const std::optional<ArithmeticOp> op = ArithmeticOpOf(sum);
  const ExprPtr& limit = filter->args[1];
  if ((op != ArithmeticOp::kAdd && op != ArithmeticOp::kSubtract) || sum.args.size() != 2 ||
      sum.args[1]->kind != ExprKind::kConstant || sum.type.is_floating() ||
      sum.type.id == TypeId::kInterval || sum.type.id == TypeId::kTime) {
    return filter;
  }
  const ExprPtr& shift = sum.args[1];
  // Months differ in length, so adding them cannot be undone.
  const bool adds_months = shift->type.id == TypeId::kInterval &&
                           Interval::FromStored(shift->value.As<Int128>()).months != 0;
  if (adds_months || shift->type.traits().family == TypeFamily::kTime ||
      sum.args[0]->type.id == TypeId::kTime) {
    return filter;
  }
  const StatusOr<ExprPtr> undone = MakeCall(op == ArithmeticOp::kAdd ? "-" : "+", {limit, shift});
  if (!undone.ok()) return filter;
  const StatusOr<Vector> value = Evaluator(*undone, {}).Evaluate({.rows = 1});
  if (!value.ok()) return filter;
  return MakeCompare(filter->op, sum.args[0], MakeTypedConstant(value->Get(0))).value_or(filter);
}

// The join tests a filter again, so it pays only in the form that indexes and kernels take.
void OfferIfItSuitsScan(const ExprPtr& condition, const JoinLayout& layout, Offers& offers) {
  const ExprPtr filter = WithoutShift(condition);
  if (HasColumns(*layout.node.inputs[0], ColumnsOf(*filter)) &&
      (AsColumnPredicate(*filter).has_value() || IsInvertible(filter, layout.plan))) {
    offers.filters.push_back(filter);
  }
}

void OfferConditions(const JoinLayout& layout, const Chunk& only_row, Offers& offers) {
  for (const ExprPtr& condition : layout.node.conditions) {
    const ExprPtr filter = ReplaceNodes(condition, [&](const ExprPtr& expr) -> ExprPtr {
      const std::vector<ColumnId> columns = ColumnsOf(*expr);
      const auto is_held = [&](ColumnId id) { return HasColumn(layout.build.columns(), id); };
      if (columns.empty() || !std::all_of(columns.begin(), columns.end(), is_held)) return nullptr;
      const StatusOr<Vector> value = Evaluator(expr, layout.build.columns()).Evaluate(only_row);
      return value.ok() ? MakeTypedConstant(value->Get(0)) : nullptr;
    });
    OfferIfItSuitsScan(filter, layout, offers);
  }
}

// A probe row meets an inequality with some build row only if it does with the loosest.
void OfferLoosestLimits(const JoinLayout& layout, const Chunk& build, Offers& offers) {
  for (const uint32_t position : layout.node.range_conditions) {
    const Expr& condition = *layout.node.conditions[position];
    const StatusOr<Vector> limits =
        Evaluator(condition.args[1], layout.build.columns()).Evaluate(build);
    if (!limits.ok()) continue;
    const bool descending =
        condition.op == CompareOp::kLess || condition.op == CompareOp::kLessEqual;
    const uint32_t loosest = SortRows({&*limits, 1}, std::array{SortDirection{descending}})[0];
    const StatusOr<ExprPtr> filter =
        MakeCompare(condition.op, condition.args[0], MakeTypedConstant(limits->Get(loosest)));
    if (filter.ok()) OfferIfItSuitsScan(*filter, layout, offers);
  }
}

// The keys in which a build row must equal a probe row to bear on its outcome, if they are columns.
std::vector<JoinKey> KeysThatFilterBuildRows(const JoinNode& node) {
  std::vector<JoinKey> keys = node.keys;
  if (node.key_is_test) keys.resize(node.plain_keys);
  std::erase_if(keys, [](const JoinKey& key) {
    return key.nulls_match || !BareColumn(key.right) || CanFail(*key.left);
  });
  return keys;
}

}  // namespace

void OfferFilterToInputs(const JoinNode& node, const ExprPtr& predicate, JoinInputs inputs) {
  if (Operator* input = FilterableInput(node, ColumnsOf(*predicate), inputs)) {
    input->OfferFilter(predicate);
  }
}

void OfferKeysToInputs(const JoinNode& node, const std::vector<ColumnId>& columns,
                       const std::shared_ptr<const KeySet>& keys, JoinInputs inputs) {
  Operator* input = FilterableInput(node, columns, inputs);
  if (input != nullptr) input->OfferKeys(columns, keys);
  // The outcome of NOT IN also depends on build rows that match nothing.
  if (input != &inputs.probe || columns.size() != 1 || node.key_is_test) return;
  for (const JoinKey& key : node.keys) {
    const std::optional<ColumnId> partner = BareColumn(key.right);
    if (BareColumn(key.left) == columns[0] && partner) inputs.build.OfferKeys({*partner}, keys);
  }
}

Offers OffersOfBuildRows(const JoinLayout& layout, const JoinTable& table) {
  const Chunk& build = table.rows();
  Offers offers;
  const JoinNode& node = layout.node;
  if (KeepsUnmatchedProbeRows(node.join_kind) || build.rows == 0) return offers;
  for (size_t i = 0; i < node.keys.size(); ++i) {
    const std::optional<ColumnId> column = BareColumn(node.keys[i].left);
    const Vector& key = build.columns[layout.build.key_positions()[i]];
    if (!column.has_value() && !node.keys[i].nulls_match && build.rows <= kMaxListedKeys &&
        IsInvertible(node.keys[i].left, layout.plan)) {
      OfferKeysAsList(node.keys[i].left, key, offers);
    }
    if (!column.has_value() || !RepaysKeySet(key, node.keys.size(), *node.inputs[0])) continue;
    if (build.rows > kAlwaysOfferedKeys && CoversTooManyTexts(table.DistinctTexts(i), node.keys[i]))
      continue;
    const Vector values = key.Flatten();
    if (node.keys[i].nulls_match && HasNullValue(values)) continue;
    offers.keys.push_back({{*column}, std::make_shared<const KeySet>(std::span(&values, 1))});
  }
  if (build.rows == 1) {
    OfferConditions(layout, build, offers);
  } else if (build.rows <= kMaxListedKeys) {
    OfferLoosestLimits(layout, build, offers);
  }
  return offers;
}

size_t ProbeRowsWorthReadingFirst(const JoinNode& node) {
  constexpr double kLeastBuildRowsPerProbeRow = 4;
  const JoinKind kind = node.join_kind;
  const double probe_rows = node.inputs[0]->estimated_rows;
  const double most_rows = MostRowsUnder(*node.inputs[1]) / kLeastBuildRowsPerProbeRow;
  if (!KeepsUnmatchedProbeRows(kind) || KeepsUnmatchedBuildRows(kind) || probe_rows < 0 ||
      probe_rows > most_rows || KeysThatFilterBuildRows(node).empty()) {
    return 0;
  }
  return static_cast<size_t>(std::min<double>(most_rows, kMaxOfferedKeys));
}

void OfferKeysOfProbeRows(const JoinNode& node, std::span<const Chunk> probe, Operator& build) {
  if (probe.empty()) return;
  const std::vector<ColumnId> layout = node.inputs[0]->Outputs();
  for (const JoinKey& key : KeysThatFilterBuildRows(node)) {
    const Evaluator evaluator(key.left, layout);
    std::vector<Vector> pieces;
    for (const Chunk& chunk : probe) {
      StatusOr<Vector> piece = evaluator.Evaluate(chunk);
      if (!piece.ok()) return;
      pieces.push_back(*std::move(piece));
    }
    const Vector values = Concatenate(key.left->type, pieces);
    if (!RepaysKeySet(values, node.keys.size(), *node.inputs[1])) continue;
    build.OfferKeys({*BareColumn(key.right)},
                    std::make_shared<const KeySet>(std::span(&values, 1)));
  }
}

}  // namespace starbit
