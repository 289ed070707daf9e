#include "query/bind/join_path.h"

#include <algorithm>
#include <utility>

#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

struct TableColumn {
  const ScanNode* scan = nullptr;
  ColumnId column = 0;  // In the table's schema.
};

struct Equality {
  TableColumn near;  // Once oriented, the side that is nearer to the fact.
  TableColumn far;
};

struct JoinGraph {
  void Collect(PlanNode& node) {
    for (const PlanPtr& input : node.inputs) Collect(*input);
    if (const auto* scan = node.As<ScanNode>()) scans.push_back(scan);
    ForEachExpr(node, [&](const ExprPtr& condition) { conditions.push_back(condition); });
  }

  TableColumn Find(ColumnId id) const {
    for (const ScanNode* scan : scans) {
      for (const ScanColumn& column : scan->columns) {
        if (column.id == id) return {scan, column.source};
      }
    }
    STARBIT_UNREACHABLE();
  }

  std::vector<const ScanNode*> scans;
  std::vector<ExprPtr> conditions;
};

StatusOr<Equality> ReadEquality(const BindContext& context, const JoinGraph& graph,
                                const Expr& condition) {
  if (condition.kind == ExprKind::kCompare && condition.op == CompareOp::kEqual) {
    const Expr& left = *SkipKeyCasts(condition.args[0]);
    const Expr& right = *SkipKeyCasts(condition.args[1]);
    if (left.kind == ExprKind::kColumn && right.kind == ExprKind::kColumn &&
        AreKeyCompatible(left.type, right.type)) {
      const Equality equality = {graph.Find(left.column), graph.Find(right.column)};
      if (equality.near.scan != equality.far.scan) return equality;
    }
  }
  return InvalidArgument(
      "each condition of a join index must equate columns of two tables, of types that need no "
      "conversion, and ",
      context.Format(condition), " does not");
}

StatusOr<JoinHop> MakeHop(const Table& dimension, const std::vector<Equality>& equalities) {
  const TableSchema& schema = dimension.schema;
  std::vector<ColumnId> joined;
  for (const Equality& equality : equalities) joined.push_back(equality.far.column);
  const std::string name = QuoteName(schema.name);
  if (schema.primary_key.empty()) {
    return InvalidArgument("a join index must join ", name,
                           " on its primary key, and it has none; ", "run ALTER TABLE ", name,
                           " ADD PRIMARY KEY ", ColumnList(schema, joined));
  }
  if (!std::is_permutation(joined.begin(), joined.end(), schema.primary_key.begin(),
                           schema.primary_key.end())) {
    return InvalidArgument("a join index must join ", name, " on its primary key ",
                           ColumnList(schema, schema.primary_key), ", not on ",
                           ColumnList(schema, joined));
  }
  JoinHop hop = {.dimension = dimension.id};
  for (const ColumnId key : schema.primary_key) {
    const auto position = std::find(joined.begin(), joined.end(), key) - joined.begin();
    hop.foreign_key.push_back(equalities[position].near.column);
  }
  return hop;
}

// Removes and returns the equalities that involve `scan`, with it as their near side.
std::vector<Equality> TakeEqualities(const ScanNode* scan, std::vector<Equality>& equalities) {
  std::vector<Equality> taken;
  for (Equality& equality : equalities) {
    if (equality.far.scan == scan) std::swap(equality.near, equality.far);
    if (equality.near.scan == scan) taken.push_back(equality);
  }
  std::erase_if(equalities, [&](const Equality& equality) { return equality.near.scan == scan; });
  return taken;
}

// The end of the chain that is a scan of `fact`. Its table may also be one of its own dimensions.
const ScanNode* FindStart(const Table& fact, const JoinGraph& graph,
                          const std::vector<Equality>& equalities, const ScanNode* last) {
  const ScanNode* start = nullptr;
  for (const ScanNode* scan : graph.scans) {
    if (scan->table != fact.id || scan == last) continue;
    start = scan;
    std::vector<Equality> all = equalities;
    const std::vector<Equality> own = TakeEqualities(scan, all);
    if (std::all_of(own.begin(), own.end(), [&](const Equality& equality) {
          return equality.far.scan == own[0].far.scan;
        })) {
      break;
    }
  }
  return start;
}

}  // namespace

StatusOr<IndexSchema> FindJoinPath(const BindContext& context, const Table& fact, PlanNode& joins,
                                   const Expr& attribute) {
  JoinGraph graph;
  graph.Collect(joins);
  std::vector<Equality> equalities;
  for (const ExprPtr& condition : graph.conditions) {
    STARBIT_ASSIGN_OR_RETURN(equalities.emplace_back(), ReadEquality(context, graph, *condition));
  }
  const TableColumn target = graph.Find(attribute.column);
  const std::string fact_name = QuoteName(fact.schema.name);
  const ScanNode* scan = FindStart(fact, graph, equalities, target.scan);
  if (scan == nullptr) {
    if (target.scan->table != fact.id)
      return InvalidArgument(fact_name, " is not in the FROM clause");
    return InvalidArgument("a join index is on a dimension's column; for a column of ", fact_name,
                           " itself use CREATE INDEX");
  }

  const auto not_a_chain = [&] {
    return InvalidArgument("the joins of a join index must be one chain from ", fact_name, " to ",
                           QuoteName(target.scan->alias), ", with no other table");
  };
  IndexSchema index = {.column = target.column};
  while (scan != target.scan) {
    const std::vector<Equality> step = TakeEqualities(scan, equalities);
    if (step.empty()) return not_a_chain();
    scan = step[0].far.scan;
    for (const Equality& equality : step) {
      if (equality.far.scan != scan) return not_a_chain();
    }
    STARBIT_ASSIGN_OR_RETURN(index.path.emplace_back(),
                             MakeHop(context.catalog.table(scan->table), step));
  }
  if (index.path.size() + 1 != graph.scans.size()) return not_a_chain();
  return index;
}

StatusOr<std::map<ColumnId, IndexSchema>> FindJoinPaths(const BindContext& context,
                                                        const Table& fact, PlanNode& joins) {
  JoinGraph graph;
  graph.Collect(joins);
  std::vector<Equality> equalities;
  for (const ExprPtr& condition : graph.conditions) {
    STARBIT_ASSIGN_OR_RETURN(equalities.emplace_back(), ReadEquality(context, graph, *condition));
  }
  const std::string fact_name = QuoteName(fact.schema.name);
  const auto start = std::ranges::find(graph.scans, fact.id, &ScanNode::table);
  if (start == graph.scans.end()) return InvalidArgument(fact_name, " is not in the FROM clause");

  using Reached = std::pair<const ScanNode*, std::vector<JoinHop>>;
  std::vector<Reached> reached = {{*start, {}}};
  std::map<ColumnId, IndexSchema> indexes;
  for (size_t i = 0; i < reached.size(); ++i) {
    const Reached near = reached[i];
    for (const auto [id, source] : near.first->columns)
      indexes[id] = {.path = near.second, .column = source};
    std::vector<Equality> own = TakeEqualities(near.first, equalities);
    while (!own.empty()) {
      const ScanNode* far = own[0].far.scan;
      std::vector<Equality> step = TakeEqualities(far, own);
      for (Equality& equality : step) std::swap(equality.near, equality.far);
      STARBIT_ASSIGN_OR_RETURN(JoinHop hop, MakeHop(context.catalog.table(far->table), step));
      reached.emplace_back(far, near.second).second.push_back(std::move(hop));
    }
  }
  for (const ScanNode* scan : graph.scans) {
    if (std::ranges::count(reached, scan, &Reached::first) == 1) continue;
    return InvalidArgument("exactly one chain of joins must lead from ", fact_name, " to ",
                           QuoteName(scan->alias));
  }
  return indexes;
}

bool IsPlainJoin(const BindContext& context, const ast::TableRef& from, JoinKind other) {
  if (const auto* join = std::get_if<ast::Join>(&from.source)) {
    return (join->kind == JoinKind::kInner || join->kind == other) &&
           IsPlainJoin(context, *join->left, other) && IsPlainJoin(context, *join->right, other);
  }
  const auto* table = std::get_if<ast::TableName>(&from.source);
  return table != nullptr && !IsBuiltInSchema(table->schema.text) && from.sample.size == nullptr &&
         context.FindView(*table) == nullptr;
}

}  // namespace starbit
