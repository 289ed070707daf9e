#include "tests/oracle/query_generator.h"

#include <utility>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace starbit::oracle {
namespace {

using absl::StrAppend;
using absl::StrCat;

struct TableShape {
  const char* name;
  const char* definition;
  std::vector<std::string> columns;
  size_t most_rows;
};

const std::vector<TableShape>& TableShapes() {
  static const std::vector<TableShape> kShapes = {
      {"fact", "k INTEGER, x INTEGER, y BIGINT", {"k", "x", "y"}, 12},
      {"dim", "k INTEGER NOT NULL, x INTEGER, y INTEGER, PRIMARY KEY (k)", {"k", "x", "y"}, 6},
      {"sub", "k BIGINT NOT NULL, x SMALLINT, PRIMARY KEY (k)", {"k", "x"}, 6},
      {"uniq", "k INTEGER, x INTEGER NOT NULL, UNIQUE (k)", {"k", "x"}, 6},
      {"pair",
       "k INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER, PRIMARY KEY (k, x)",
       {"k", "x", "y"},
       8},
  };
  return kShapes;
}

std::vector<std::string> Concatenated(std::vector<std::string> a,
                                      const std::vector<std::string>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

}  // namespace

std::vector<std::string> QueryGenerator::Tables() {
  std::vector<std::string> statements;
  for (const TableShape& table : TableShapes()) {
    const std::string name = table.name;
    statements.push_back(StrCat("CREATE TABLE ", name, " (", table.definition, ")"));
    std::vector<std::string> rows;
    for (size_t row = 0; row < table.most_rows; ++row) {
      if (Percent(20)) continue;
      Columns values;
      for (size_t i = 0; i < table.columns.size(); ++i) values.push_back(Constant());
      if (name == "pair") {
        values[0] = StrCat(row / 2);
        values[1] = StrCat(row % 2 * 2 + Below(2));
      } else if (name != "fact") {
        values[0] = name == "uniq" && Percent(30) ? "NULL" : StrCat(row);
      }
      if (name == "uniq") values[1] = StrCat(Below(5));
      rows.push_back(StrCat("(", absl::StrJoin(values, ", "), ")"));
    }
    if (rows.empty()) continue;
    statements.push_back(StrCat("INSERT INTO ", name, " VALUES ", absl::StrJoin(rows, ", ")));
  }
  return statements;
}

std::vector<std::string> QueryGenerator::Indexes() {
  return {"CREATE INDEX fact_k ON fact (k)",
          "CREATE JOIN INDEX fact_x ON fact (dim.x) FROM fact JOIN dim ON fact.k = dim.k",
          "CREATE JOIN INDEX fact_y ON fact (dim.y) FROM fact JOIN dim ON fact.x = dim.k"};
}

std::string QueryGenerator::Constant() { return Percent(15) ? "NULL" : StrCat(Below(6)); }

std::string QueryGenerator::Column(const Scope& scope) {
  return Pick(!scope.outer.empty() && Percent(20) ? scope.outer : scope.own);
}

std::string QueryGenerator::Value(const Scope& scope, int depth) {
  std::string column = Column(scope);
  switch (Below(16)) {
    case 0:
      return StrCat("(", column, " + ", Column(scope), ")");
    case 1:
      return StrCat("coalesce(", column, ", ", Below(4), ")");
    case 2:
      return StrCat("CASE WHEN ", Predicate(scope, depth - 1), " THEN ", column, " ELSE 2 END");
    case 3:
      return StrCat("(", Below(4), " + 0)");
    case 4:
    case 5:
      return depth > 0 ? ScalarSubquery(scope, depth - 1) : column;
    default:
      return column;
  }
}

std::string QueryGenerator::Predicate(const Scope& scope, int depth) {
  const size_t choice = Below(depth > 0 ? 20 : 12);
  if (choice >= 15) return SubqueryTest(scope, depth - 1);
  if (choice < 2) {
    const std::string first = Predicate(scope, depth - 1);
    const std::string both =
        StrCat("(", first, choice == 0 ? " AND " : " OR ", Predicate(scope, depth - 1), ")");
    return Percent(20) ? StrCat("(NOT ", both, ")") : both;
  }
  const std::string left = Value(scope, depth);
  if (choice == 2) return StrCat("(", left, Percent(50) ? " IS NULL)" : " IS NOT NULL)");
  if (choice == 3) {
    const std::string list = StrCat("1, ", Constant());
    return StrCat("(", left, Percent(30) ? " NOT IN (" : " IN (", list, ", 4))");
  }
  if (choice == 4) {
    std::vector<std::string> branches;
    const std::string other = Column(scope);
    for (const char* op : {" < ", " = ", " > "}) {
      const size_t value = Below(5);
      branches.push_back(StrCat(left, op, value, " AND ", other, " <> ", Below(4)));
    }
    return StrCat("(", absl::StrJoin(branches, " OR "), ")");
  }
  const std::string op =
      Pick({"=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"});
  return StrCat("(", left, " ", op, " ", choice < 9 ? StrCat(Below(5)) : Value(scope, depth), ")");
}

std::string QueryGenerator::Aggregate(const Columns& columns) {
  if (Percent(25)) return "count(*)";
  const std::string call = Pick({"count(", "count(DISTINCT ", "sum(", "min(", "max("});
  return StrCat(call, Pick(columns), ")");
}

std::string QueryGenerator::ScalarSubquery(const Scope& scope, int depth) {
  const Columns outer = Percent(80) ? Concatenated(scope.own, scope.outer) : Columns();
  if (!outer.empty() && Percent(20)) {
    const Relation table = Table();
    const std::string second = StrCat(" AND ", table.columns[1], " = ", Pick(outer));
    const bool has_key = !table.sql.starts_with("fact") && !table.sql.starts_with("cte");
    return StrCat("(SELECT ", has_key ? "" : "max", "(", table.columns.back(), ") FROM ", table.sql,
                  " WHERE ", table.columns[0], " = ", Pick(outer),
                  table.sql.starts_with("pair") ? second : "", ")");
  }
  const Relation from = FromWhere(outer, 1 + Below(2), depth);
  if (Percent(20)) {
    return StrCat("(SELECT ", Pick(from.columns), " AS c0", from.sql,
                  " ORDER BY c0 NULLS LAST LIMIT 1)");
  }
  std::string result = Aggregate(from.columns);
  if (Percent(25))
    result = StrCat("coalesce(", result, ", 1) + ", outer.empty() ? "1" : Pick(outer));
  return StrCat("(SELECT ", result, from.sql, Percent(15) ? " HAVING count(*) <> 1)" : ")");
}

std::string QueryGenerator::SubqueryTest(const Scope& scope, int depth) {
  const Columns outer = Percent(70) ? Concatenated(scope.own, scope.outer) : Columns();
  const std::string negation = Percent(40) ? "NOT " : "";
  if (Percent(40)) return StrCat("(", negation, "EXISTS (", Select(outer, 1, depth), "))");
  const size_t width = Percent(15) ? 2 : 1;
  std::string left = Value(scope, 0);
  if (width == 2) left = StrCat("(", left, ", ", Column(scope), ")");
  return StrCat("(", left, " ", negation, "IN (", Select(outer, width, depth), "))");
}

QueryGenerator::Relation QueryGenerator::Table() {
  const std::string alias = StrCat("t", ++aliases_);
  if (has_cte_ && Percent(40)) return {"cte AS " + alias, {alias + ".c0", alias + ".c1"}};
  const TableShape& table = TableShapes()[Percent(30) ? Below(2) : Below(TableShapes().size())];
  Relation relation = {StrCat(table.name, " AS ", alias), {}};
  for (const std::string& column : table.columns)
    relation.columns.push_back(StrCat(alias, ".", column));
  return relation;
}

QueryGenerator::Relation QueryGenerator::From(const Columns& outer, size_t tables, int depth) {
  if (tables == 1) {
    if (depth <= 0 || Percent(75)) return Table();
    const std::string alias = StrCat("t", ++aliases_);
    return {StrCat("(", Select(outer, 2, depth - 1), ") AS ", alias),
            {alias + ".c0", alias + ".c1"}};
  }
  const size_t right_tables = Percent(75) ? 1 : 1 + Below(tables - 1);
  const Relation left = From(outer, tables - right_tables, depth);
  const Relation right = From(outer, right_tables, depth);
  const std::string kind =
      Pick({"", "", "", "", "LEFT ", "LEFT ", "LEFT ", "RIGHT ", "FULL ", "CROSS "});
  Relation join = {
      StrCat(left.sql, " ", kind, "JOIN ", right.is_join ? "(" + right.sql + ")" : right.sql),
      Concatenated(left.columns, right.columns), true};
  if (kind == "CROSS ") return join;
  Columns conditions;
  for (size_t keys = Percent(15) ? Below(3) : 1; keys > 0; --keys) {
    const std::string key = Percent(60) ? right.columns[keys - 1] : Pick(right.columns);
    conditions.push_back(StrCat(Pick(left.columns), " = ", key));
  }
  if (conditions.empty() || Percent(30)) conditions.push_back(Predicate({join.columns, outer}, 0));
  StrAppend(&join.sql, " ON ", absl::StrJoin(conditions, " AND "));
  return join;
}

QueryGenerator::Relation QueryGenerator::FromWhere(const Columns& outer, size_t tables, int depth) {
  Relation from = From(outer, tables, depth);
  Columns conjuncts;
  if (!outer.empty() && Percent(70)) {
    const std::string own = Pick(from.columns);
    const std::string op = Percent(80) ? " = " : " < ";
    conjuncts.push_back(StrCat(own, op, Pick(outer)));
  }
  while (conjuncts.size() < 3 && Percent(conjuncts.empty() ? 70 : 30)) {
    conjuncts.push_back(Predicate({from.columns, outer}, depth));
  }
  from.sql = StrCat(" FROM ", from.sql, conjuncts.empty() ? "" : " WHERE ",
                    absl::StrJoin(conjuncts, " AND "));
  return from;
}

std::string QueryGenerator::Select(const Columns& outer, size_t width, int depth) {
  const Relation from = FromWhere(outer, Percent(65) ? 1 : 2, depth);
  const std::string key = Percent(50) ? from.columns[0] : Pick(from.columns);
  Columns values = {Percent(60) ? key : Value({from.columns, outer}, 0),
                    Value({from.columns, outer}, depth)};
  std::string head = "SELECT ";
  std::string tail;
  switch (Below(12)) {
    case 0:
      head += "DISTINCT ";
      break;
    case 1:
    case 2:
      values = {key, Aggregate(from.columns)};
      if (Percent(30)) std::swap(values[0], values[1]);
      tail = StrCat(" GROUP BY ", key, Percent(30) ? " HAVING count(*) > 1" : "");
      break;
    case 3:
      values = {Aggregate(from.columns), Aggregate(from.columns)};
      break;
    case 4:
      tail =
          width == 1 ? " ORDER BY c0 NULLS LAST" : " ORDER BY c0 NULLS LAST, c1 DESC NULLS FIRST";
      StrAppend(&tail, " LIMIT ", 1 + Below(3));
      StrAppend(&tail, " OFFSET ", Below(2));
      break;
    case 5: {
      const Relation other = FromWhere(outer, 1, depth - 1);
      tail = Pick({" UNION ALL", " UNION ALL", " UNION", " INTERSECT", " EXCEPT"});
      StrAppend(&tail, " SELECT ", Pick(other.columns), width == 1 ? "" : ", 3", other.sql);
      break;
    }
    case 6:
      values = {key, StrCat("sum(", Pick(from.columns), ") OVER (PARTITION BY ", key, ")")};
      break;
    default:
      break;
  }
  return StrCat(head, values[0], " AS c0", width == 1 ? "" : ", " + values[1] + " AS c1", from.sql,
                tail);
}

std::string QueryGenerator::Query() {
  aliases_ = 0;
  has_cte_ = false;
  const std::string with = Percent(15) ? StrCat("WITH cte AS (", Select({}, 2, 1), ") ") : "";
  has_cte_ = !with.empty();
  const int depth = static_cast<int>(Below(3));
  const Relation from = FromWhere({}, 1 + Below(depth == 0 ? 5 : 3), depth);
  const std::string first = Pick(from.columns);
  if (Percent(20)) {
    return StrCat(with, "SELECT ", first, ", ", Aggregate(from.columns), from.sql, " GROUP BY ",
                  first);
  }
  return StrCat(with, "SELECT ", first, ", ", Value({from.columns, {}}, depth), from.sql);
}

}  // namespace starbit::oracle
