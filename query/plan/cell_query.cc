#include "query/plan/cell_query.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "joinindex/cell_layout.h"
#include "query/plan/describe_node.h"
#include "query/plan/key_proof.h"
#include "query/plan/plan_tree.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

std::vector<ExprPtr> KeyExprsOf(const AggregateIndex& index) {
  std::vector<ExprPtr> exprs;
  for (const ClusterKey& key : index.keys) {
    if (key.expr != nullptr) exprs.push_back(key.expr);
  }
  return exprs;
}

// Whether a cell's rows times this value is sure to fit a sum.
bool CanRepeat(const Expr& value, AggregateKind kind) {
  if (MeasureFor(kind) != Measure::Kind::kSum ||
      value.type.representation() != Representation::kInt128) {
    return true;
  }
  return value.kind == ExprKind::kConstant && value.value.As<Int128>() == value.value.As<int64_t>();
}

// Its methods return false after they have set the reason.
class Matcher {
 public:
  Matcher(const ScanNode& scan, const AggregateIndex& index, const Plan& plan,
          const Catalog& catalog)
      : scan_(scan),
        table_(catalog.table(scan.table)),
        plan_(plan),
        catalog_(catalog),
        layout_(table_, index),
        proof_(scan, KeyExprsOf(index)),
        query_{&index} {}

  std::variant<CellQuery, std::string> Match(const CellRequest& request) && {
    for (const Dimension& dimension : scan_.dimensions) {
      if (!CanLookUp(dimension)) continue;
      query_.looked_up.push_back(&dimension);
      looked_up_.AddAll(ProvidedColumns(*dimension.scan));
      for (const ColumnId column : dimension.foreign_key) NoteColumn(column);
    }
    const bool matches =
        AddConditions(scan_, {}) &&
        std::ranges::all_of(request.groups,
                            [&](const NamedExpr& group) { return Require(*group.expr); }) &&
        std::ranges::all_of(request.calls,
                            [&](const AggregateCall& call) { return AddCall(call); });
    if (!matches) return std::move(reason_);
    return std::move(query_);
  }

 private:
  struct Sources {
    ExprPtr value;
    ExprPtr choice;
  };

  template <typename... Pieces>
  bool Fail(const Pieces&... pieces) {
    reason_ = StrCat(pieces...);
    return false;
  }

  bool CanLookUp(const Dimension& dimension) const {
    return dimension.null_key == nullptr && !dimension.needs_join_index &&
           std::ranges::all_of(dimension.foreign_key, [&](ColumnId column) {
             return Follows(*MakeColumn(column, plan_.columns[column].type));
           });
  }

  std::optional<size_t> AttributeOf(ColumnId column) const {
    const Index* found = FindIndexOfColumn(scan_, column, table_);
    for (size_t i = 0; found != nullptr && i < layout_.attributes.size(); ++i) {
      const IndexSchema& key = layout_.attributes[i]->schema;
      if (key.path == found->schema.path && key.column == found->schema.column) return i;
    }
    return std::nullopt;
  }

  bool Follows(const Expr& expr) const {
    return proof_.Follows(
        expr, [&](ColumnId column) { return looked_up_.Contains(column) || AttributeOf(column); });
  }

  void NoteColumn(ColumnId column) {
    if (noted_.Contains(column)) return;
    noted_.Add(column);
    if (looked_up_.Contains(column)) {
      query_.looked_up_columns.push_back(column);
      return;
    }
    const std::optional<ColumnId> source = proof_.SourceOf(column);
    const size_t position =
        source ? layout_.WitnessOf(*source) : layout_.first_attribute() + *AttributeOf(column);
    query_.columns.push_back({column, static_cast<ColumnId>(position)});
  }

  bool TryToUse(const Expr& expr) {
    if (!Follows(expr)) return false;
    for (const ColumnId column : ColumnsOf(expr)) NoteColumn(column);
    return true;
  }

  bool Require(const Expr& expr) {
    return TryToUse(expr) || Fail(DescribeExpr(expr, plan_), " does not follow from its keys");
  }

  // A left join drops no row, whatever lies beyond it.
  bool AddConditions(const ScanNode& scan, const std::vector<JoinHop>& path) {
    const auto add_filter = [&](const ExprPtr& filter) {
      query_.filters.push_back(filter);
      return Require(*filter);
    };
    if (!std::ranges::all_of(scan.filters, add_filter)) return false;
    bool joins_further = false;
    for (const Dimension& dimension : scan.dimensions) {
      if (dimension.keeps_unmatched || std::ranges::count(query_.looked_up, &dimension) > 0)
        continue;
      if (dimension.null_key != nullptr) return Fail("a foreign key is computed");
      std::vector<JoinHop> longer = path;
      longer.push_back(HopTo(scan, dimension));
      if (!AddConditions(*dimension.scan, longer)) return false;
      joins_further = true;
    }
    return (path.empty() || joins_further || RequireRow(path)) &&
           std::ranges::all_of(scan.joined_filters, add_filter);
  }

  bool RequireRow(const std::vector<JoinHop>& path) {
    const auto key = std::ranges::find(
        layout_.attributes, path, [](const Index* index) -> auto& { return index->schema.path; });
    query_.matched.push_back(key - layout_.attributes.begin());
    return key != layout_.attributes.end() ||
           Fail("no key tells which rows have a match in ",
                QuoteName(catalog_.table(path.back().dimension).schema.name));
  }

  std::optional<size_t> FindMeasure(AggregateKind kind, const ExprPtr& argument) const {
    const Expr& bare = *SkipKeyCasts(argument);
    const bool counts = kind == AggregateKind::kCount;
    const std::vector<Measure>& measures = query_.index->measures;
    for (size_t i = 0; i < measures.size(); ++i) {
      const auto& [own_kind, own] = measures[i];
      const bool suits = own_kind == Measure::Kind::kSum ? counts || own_kind == MeasureFor(kind)
                                                         : own_kind == MeasureFor(kind);
      // A state of a wider type holds any narrower sum.
      const bool fits =
          counts || own->type.representation() == argument->type.representation() ||
          (own_kind == Measure::Kind::kSum && ValueBytes(own->type) == sizeof(int64_t));
      if (suits && fits && proof_.IsSame(bare, *SkipKeyCasts(own))) return 1 + i;
    }
    const std::optional<ColumnId> source =
        bare.kind == ExprKind::kColumn ? proof_.SourceOf(bare.column) : std::nullopt;
    const bool counts_rows =
        counts && source && source != kRowLocatorColumn && table_.schema.column(*source).not_null;
    return counts_rows ? std::optional(0) : std::nullopt;
  }

  // The branches of a CASE may differ in their sources, if its conditions follow from the keys.
  std::optional<Sources> FindSources(const ExprPtr& argument, CellQuery::Call& call) {
    const auto number = [](size_t source) {
      return MakeConstant(Value::BigInt(static_cast<int64_t>(source)));
    };
    if (CanRepeat(*argument, call.kind) && TryToUse(*argument)) return Sources{argument, number(0)};
    if (const std::optional<size_t> measure = FindMeasure(call.kind, argument)) {
      call.measures.push_back(*measure);
      return Sources{MakeConstant(Value::Null(argument->type)), number(call.measures.size())};
    }
    if (argument->kind != ExprKind::kCase) return std::nullopt;
    auto value = std::make_shared<Expr>(*argument);
    auto choice = std::make_shared<Expr>(*argument);
    choice->type = TypeId::kBigInt;
    for (size_t i = 0; i < argument->args.size(); ++i) {
      if (i % 2 == 0 && i + 1 < argument->args.size()) {
        if (!TryToUse(*argument->args[i])) return std::nullopt;
        continue;
      }
      const std::optional<Sources> branch = FindSources(argument->args[i], call);
      if (!branch) return std::nullopt;
      value->args[i] = branch->value;
      choice->args[i] = branch->choice;
    }
    return Sources{std::move(value), std::move(choice)};
  }

  bool AddCall(const AggregateCall& call) {
    CellQuery::Call& restated = query_.calls.emplace_back(CellQuery::Call{call.kind});
    if (call.argument == nullptr && call.filter == nullptr) {
      restated.measures = {0};
      return true;
    }
    const ExprPtr argument = WhereTrue(
        call.filter, call.argument != nullptr ? call.argument : MakeConstant(Value::Boolean(true)));
    restated.argument = argument->type;
    const bool is_plain = MeasureFor(call.kind) && CanBeKey(argument->type) &&
                          (!call.distinct || IgnoresDuplicates(call.kind));
    const std::optional<Sources> sources =
        is_plain ? FindSources(argument, restated) : std::nullopt;
    if (!sources) return Fail("it has no measure for ", plan_.columns[call.id].name);
    const bool chooses = sources->choice->kind != ExprKind::kConstant;
    if (chooses || restated.measures.empty()) restated.value = sources->value;
    if (chooses) restated.choice = sources->choice;
    return true;
  }

  const ScanNode& scan_;
  const Table& table_;
  const Plan& plan_;
  const Catalog& catalog_;
  const CellLayout layout_;
  const KeyProof proof_;
  CellQuery query_;
  ColumnSet looked_up_;
  ColumnSet noted_;
  std::string reason_;
};

}  // namespace

std::variant<CellQuery, std::string> MatchCells(const CellRequest& request,
                                                const AggregateIndex& index, const Plan& plan,
                                                const Catalog& catalog, const Settings& settings) {
  if (!settings.optimizer) return "the optimizer is off";
  if (!settings.Allows("aggregate_indexes")) return "aggregate_indexes is off";
  if (!request.scan.dimensions.empty() && settings.join_strategy > JoinStrategy::kJoinIndex)
    return "join_strategy rules it out";
  return Matcher(request.scan, index, plan, catalog).Match(request);
}

double ShareInCells(const Table& table, const AggregateIndex& index) {
  double rows = 0;
  for (const Part& part : table.parts)
    rows += part.index(index.id).cells > 0 ? part.live_rows() : 0;
  return rows / static_cast<double>(std::max<uint64_t>(table.live_rows(), 1));
}

bool CellsAnswer(const CellRequest& request, const Plan& plan, const Catalog& catalog,
                 const Settings& settings) {
  const Table& table = catalog.table(request.scan.table);
  return std::ranges::any_of(table.aggregates, [&](const AggregateIndex& index) {
    return std::holds_alternative<CellQuery>(MatchCells(request, index, plan, catalog, settings)) &&
           ShareInCells(table, index) > 0.5;
  });
}

bool CellsAnswer(const AggregateNode& node, const Plan& plan, const Catalog& catalog,
                 const Settings& settings) {
  const auto* filter = node.inputs[0]->As<FilterNode>();
  const auto* scan = (filter != nullptr ? filter->inputs[0] : node.inputs[0])->As<ScanNode>();
  if (scan == nullptr || catalog.table(scan->table).aggregates.empty()) return false;
  if (filter == nullptr)
    return CellsAnswer({*scan, node.groups, node.aggregates}, plan, catalog, settings);
  const std::unique_ptr<ScanNode> filtered = CopyScan(*scan);
  std::ranges::copy(filter->conjuncts, std::back_inserter(filtered->joined_filters));
  return CellsAnswer({*filtered, node.groups, node.aggregates}, plan, catalog, settings);
}

}  // namespace starbit
