// CREATE AGGREGATE INDEX. Its query is bound as any other, and then read as keys and measures.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "index/choose_index.h"
#include "joinindex/cell_layout.h"
#include "query/bind/bind_statement.h"
#include "query/bind/join_path.h"
#include "query/catalog/index_text.h"

namespace starbit {
namespace {

constexpr size_t kMostKeys = 32;
constexpr size_t kMostMeasures = 64;

// What the query has that an index cannot, or null.
const char* FindForeignClause(const ast::Query& query) {
  const auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || select->from == nullptr) return "a query other than SELECT ... FROM";
  if (!query.with.empty()) return "WITH";
  if (select->where != nullptr) return "WHERE, as it covers every row; make the column a key";
  if (select->having != nullptr) return "HAVING";
  if (select->distinct || !select->distinct_on.empty()) return "DISTINCT";
  if (!query.order_by.empty()) return "ORDER BY";
  return query.limit != nullptr || query.offset != nullptr ? "LIMIT or OFFSET" : nullptr;
}

// Errors carry no position.
class DefinitionReader {
 public:
  DefinitionReader(BindContext& context, const Table& fact) : context_(context), fact_(fact) {}

  StatusOr<AggregateIndex> Read(PlanNode& root) && {
    PlanNode& top = root.kind == PlanKind::kProject ? *root.inputs[0] : root;
    auto* aggregate = top.As<AggregateNode>();
    if (aggregate == nullptr)
      return InvalidArgument(
          "the query of an aggregate index must group its rows, and have no window");
    if (!aggregate->grouping_sets.empty()) {
      return InvalidArgument(
          "an aggregate index has one set of keys",
          Remedy("group by all of them: the index then serves ROLLUP, CUBE and GROUPING SETS"));
    }
    if (aggregate->groups.size() > kMostKeys || aggregate->aggregates.size() > kMostMeasures) {
      return InvalidArgument("an aggregate index takes at most ", kMostKeys, " keys and ",
                             kMostMeasures, " measures");
    }
    STARBIT_ASSIGN_OR_RETURN(columns_, FindJoinPaths(context_, fact_, *aggregate->inputs[0]));
    for (const NamedExpr& group : aggregate->groups) STARBIT_RETURN_IF_ERROR(AddKey(group.expr));
    for (const AggregateCall& call : aggregate->aggregates)
      STARBIT_RETURN_IF_ERROR(AddMeasure(call));
    if (!missing_.empty()) {
      return InvalidArgument("an attribute in an aggregate index needs a join index",
                             Remedy("run " + missing_));
    }
    return std::move(index_);
  }

 private:
  bool IsOfFact(const Expr& expr) {
    return std::ranges::all_of(ColumnsOf(expr),
                               [&](ColumnId column) { return columns_[column].path.empty(); });
  }

  StatusOr<ExprPtr> Stored(const ExprPtr& expr) {
    if (!CanBeKey(expr->type)) {
      return InvalidArgument("an aggregate index cannot hold ", context_.Format(*expr),
                             ", of type ", expr->type.ToString());
    }
    return ReplaceNodes(expr, [&](const ExprPtr& node) {
      return node->kind == ExprKind::kColumn ? MakeColumn(columns_[node->column].column, node->type)
                                             : nullptr;
    });
  }

  void NoteMissing(IndexSchema index) {
    const TableSchema& dimension = context_.catalog.table(index.path.back().dimension).schema;
    const std::string base = StrCat(fact_.schema.name, "_by_", dimension.column(index.column).name);
    index.name = base;
    for (int copy = 2;
         context_.catalog.FindTableOfIndex(index.name, fact_.schema.schema_name) != nullptr ||
         std::ranges::count(new_names_, index.name) > 0;
         ++copy) {
      index.name = StrCat(base, "_", copy);
    }
    new_names_.push_back(index.name);
    missing_ += StrCat(missing_.empty() ? "" : "; ",
                       CreateJoinIndexSql(context_.catalog, fact_.schema, index));
  }

  Status AddKey(const ExprPtr& expr) {
    ClusterKey key;
    if (IsOfFact(*expr)) {
      STARBIT_ASSIGN_OR_RETURN(key.expr, Stored(expr));
    } else if (expr->kind != ExprKind::kColumn) {
      return InvalidArgument(
          "the key ", context_.Format(*expr), " is an expression of an attribute",
          Remedy("group by the attribute itself: the index then serves its expressions"));
    } else if (expr->type.is_floating()) {
      return InvalidArgument("the attribute ", context_.Format(*expr),
                             " cannot be a key, as its type is ", expr->type.ToString());
    } else {
      const IndexSchema& wanted = columns_[expr->column];
      const Index* found = ChooseIndex(fact_, wanted.path, wanted.column);
      if (found == nullptr) NoteMissing(wanted);
      key.index = found != nullptr ? found->schema.id : 0;
    }
    if (std::ranges::count(index_.keys, key) == 0) index_.keys.push_back(std::move(key));
    return OkStatus();
  }

  Status AddMeasure(const AggregateCall& call) {
    const std::string& text = context_.plan.columns[call.id].name;
    const std::optional<Measure::Kind> kind = MeasureFor(call.kind);
    if (!kind || call.distinct) {
      return InvalidArgument(
          "an aggregate index takes count, sum, avg, min and max, without DISTINCT, and not ",
          text);
    }
    if (call.argument == nullptr && call.filter == nullptr) return OkStatus();
    const ExprPtr argument = WhereTrue(
        call.filter, call.argument != nullptr ? call.argument : MakeConstant(Value::Boolean(true)));
    if (!IsOfFact(*argument)) {
      return InvalidArgument("a measure may read only columns of ", QuoteName(fact_.schema.name),
                             ", unlike ", text);
    }
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr stored, Stored(argument));
    const auto is_same = [&](const Measure& other) {
      return other.kind == kind && SameExpr(*other.argument, *stored);
    };
    if (std::ranges::none_of(index_.measures, is_same)) index_.measures.push_back({*kind, stored});
    return OkStatus();
  }

  BindContext& context_;
  const Table& fact_;
  std::map<ColumnId, IndexSchema> columns_;
  AggregateIndex index_;
  std::vector<std::string> new_names_;
  std::string missing_;  // The statements that create the join indexes that it lacks.
};

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context,
                                       const ast::CreateAggregateIndex& create) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(create.table));
  STARBIT_ASSIGN_OR_RETURN(const bool is_free,
                           IsFreeIndexName(context, *table, create.name, create.if_not_exists));
  if (!is_free) return BoundNothing();
  const auto refuse = [&](std::string_view what) {
    return context.source.Error(create.query.start, "an aggregate index cannot have ", what);
  };
  if (const char* clause = FindForeignClause(create.query)) return refuse(clause);
  const ast::TableRef& from = *std::get<ast::Select>(create.query.body).from;
  if (!IsPlainJoin(context, from, JoinKind::kLeft))
    return refuse("anything in its FROM but tables, and inner and left joins");
  STARBIT_ASSIGN_OR_RETURN(const Relation relation, BindQuery(context, create.query));
  if (context.draws > 0) return refuse("a volatile call");
  if (context.tables != JoinedTables(from)) return refuse("a subquery or a window");
  if (context.now_micros) return refuse("the current time");
  STARBIT_ASSIGN_OR_RETURN(
      AggregateIndex index,
      context.source.Locate(create.query.start,
                            DefinitionReader(context, *table).Read(*relation.node)));
  index.name = create.name.text;
  return BoundCreateAggregateIndex{table->id, std::move(index)};
}

}  // namespace starbit
