#include "tests/oracle/history_statements.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include <absl/strings/str_join.h>

#include "base/strings.h"

namespace starbit::history {

struct Statements::ColumnShape {
  std::string name;
  uint32_t values;  // How many different ones it gets.
  bool is_text = false;
  bool is_nullable = true;
};

struct Statements::TableShape {
  std::string Names(size_t count) const {
    return absl::StrJoin(columns.begin(), columns.begin() + static_cast<ptrdiff_t>(count), ", ",
                         [](std::string* out, const ColumnShape& column) { *out += column.name; });
  }

  std::string name;
  size_t key_columns;  // The primary key is the first so many.
  std::vector<ColumnShape> columns;
  std::string clauses;
  std::string unique;
};

struct Statements::IndexShape {
  std::string Attribute() const { return alias + "." + column.name; }

  std::string fact;
  std::vector<std::string> joins;
  std::string alias;  // Of the last dimension.
  ColumnShape column;
};

const std::vector<Statements::TableShape>& Statements::Tables() {
  static const std::vector<TableShape> kTables = {
      {"region", 1, {{"r_id", 8, false, false}, {"r_name", 3, true}}},
      {"city", 1, {{"c_code", 14, true, false}, {"c_region", 8}, {"c_size", 4}}},
      {"shop",
       1,
       {{"s_id", 24, false, false},
        {"s_city", 14, true},
        {"s_kind", 4, true},
        {"s_parent", 24},
        {"s_tag", 300}},
       "ORDER BY (s_kind)",
       "s_tag"},
      {"item",
       2,
       {{"i_a", 5, false, false}, {"i_b", 4, true, false}, {"i_color", 4, true}},
       "PARTITION BY i_a % 2"},
      {"sale",
       0,
       {{"n", 1000}, {"month", 3}, {"seller", 24}, {"buyer", 24}, {"a", 5}, {"b", 4, true}},
       "ORDER BY (seller) PARTITION BY month"},
  };
  return kTables;
}

const std::vector<Statements::IndexShape>& Statements::Indexes() {
  const std::string seller = "shop s ON f.seller = s.s_id";
  const std::string city = "city c ON s.s_city = c.c_code";
  const std::string region = "region r ON c.c_region = r.r_id";
  static const std::vector<IndexShape> kIndexes = {
      {"sale", {seller}, "s", {"s_kind", 4, true}},
      {"sale", {seller}, "s", {"s_city", 14, true}},
      {"sale", {seller, city}, "c", {"c_size", 4}},
      {"sale", {seller, city, region}, "r", {"r_name", 3, true}},
      {"sale", {seller, "shop p ON s.s_parent = p.s_id"}, "p", {"s_kind", 4, true}},
      {"sale", {"shop u ON f.buyer = u.s_id"}, "u", {"s_kind", 4, true}},
      {"sale", {"item i ON f.a = i.i_a AND f.b = i.i_b"}, "i", {"i_color", 4, true}},
      {"shop", {"shop p ON f.s_parent = p.s_id"}, "p", {"s_kind", 4, true}},
      {"shop", {"city c ON f.s_city = c.c_code", region}, "r", {"r_name", 3, true}},
      {"sale", {}, "f", {"buyer", 24}},
      {"sale", {}, "f", {"a", 5}},
      {"shop", {}, "f", {"s_city", 14, true}},
  };
  return kIndexes;
}

std::string Statements::CreateIndex(size_t index) {
  const auto& [fact, joins, alias, column] = Indexes()[index];
  const std::string head = StrCat("INDEX IF NOT EXISTS index", index, " ON ", fact, " (");
  if (joins.empty()) return StrCat("CREATE ", head, column.name, ")");
  return StrCat("CREATE JOIN ", head, alias, ".", column.name, ") FROM ", fact, " f JOIN ",
                absl::StrJoin(joins, " JOIN "));
}

// Each groups by three join indexes of the sales, one of which all share.
std::array<size_t, 3> Statements::KeysOfAggregateIndex(size_t index) {
  return {0, 1 + index, 4 + index};
}

std::string Statements::JoinsOf(std::span<const size_t> indexes) {
  std::string from = " FROM sale f";
  std::set<std::string> joined;
  for (const size_t index : indexes) {
    for (const std::string& join : Indexes()[index].joins) {
      if (joined.insert(join).second) from += (Below(3) == 0 ? " LEFT JOIN " : " JOIN ") + join;
    }
  }
  return from;
}

std::string Statements::CreateAggregateIndex(size_t index) {
  const std::array keys = KeysOfAggregateIndex(index);
  std::string sql;
  std::string items = "f.a";
  for (const size_t key : keys) {
    sql += CreateIndex(key) + "; ";
    items += ", " + Indexes()[key].Attribute();
  }
  return StrCat(sql, "CREATE AGGREGATE INDEX IF NOT EXISTS summary", index, " ON sale AS SELECT ",
                items, ", sum(f.n), min(f.n), max(f.b), sum(CAST(f.n AS DOUBLE))", JoinsOf(keys),
                " GROUP BY ALL");
}

std::string Statements::Violations(const TableShape& table) {
  std::string sql;
  const auto add_repeats = [&](const std::string& key, const std::string& filter) {
    sql += StrCat("SELECT 1 FROM ", table.name, filter, " GROUP BY ", key, " HAVING count(*) > 1;");
  };
  if (table.key_columns > 0) add_repeats(table.Names(table.key_columns), "");
  if (!table.unique.empty()) add_repeats(table.unique, " WHERE " + table.unique + " IS NOT NULL");
  for (size_t i = 0; i < table.key_columns; ++i) {
    sql += StrCat("SELECT 1 FROM ", table.name, " WHERE ", table.columns[i].name, " IS NULL;");
  }
  return sql;
}

std::string Statements::TypeOf(const ColumnShape& column) const {
  static const std::map<std::string, std::string> kTypes = {
      {"c_code", "UUID"}, {"s_city", "UUID"},         {"b", "BLOB"},     {"i_b", "BLOB"},
      {"s_kind", "TIME"}, {"i_color", "TIMESTAMPTZ"}, {"r_name", "JSON"}};
  return !column.is_text ? "INTEGER" : is_plain_ ? "VARCHAR" : kTypes.at(column.name);
}

std::string Statements::Columns(const TableShape& table) const {
  std::string sql;
  for (const ColumnShape& column : table.columns)
    sql += StrCat(column.name, " ", TypeOf(column), ", ");
  return sql + "extra INTEGER";
}

std::string Statements::Definition(const TableShape& table) const {
  std::string keys = table.unique.empty() ? "" : ", UNIQUE (" + table.unique + ")";
  if (table.key_columns > 0) keys += ", PRIMARY KEY (" + table.Names(table.key_columns) + ")";
  return StrCat(table.name, " (", Columns(table), keys, ") ", table.clauses);
}

// Values are ordered as their texts are.
std::string Statements::Literal(const ColumnShape& column) {
  if (Below(column.is_nullable ? 8 : 300) == 0) return "NULL";
  const uint32_t value = Below(column.values);
  const std::string type = TypeOf(column);
  if (type == "UUID") return StrCat("'", absl::Hex(value), "0000000-0000-0000-0000-00000000000a'");
  if (type == "TIME") return StrCat("'1", value, ":30:00'");
  if (type == "TIMESTAMPTZ") return StrCat("'19", value + 6, "9-12-31 23:00:00+00'");
  if (type == "JSON") return StrCat("'[", value, "]'");
  return column.is_text ? StrCat("'v", value, "'") : StrCat(value);
}

std::string Statements::Condition(const ColumnShape& column, const std::string& prefix) {
  const std::string name = prefix + column.name;
  if (Below(8) == 0) return name + (Below(3) == 0 ? " IS NOT NULL" : " IS NULL");
  const std::string first = Literal(column);
  if (Below(4) == 0) return StrCat(name, " IN (", first, ", ", Literal(column), ")");
  constexpr std::array kOperators = {" = ", " = ", " = ", " = ", " < ", " >= ", " <> "};
  return name + Pick(kOperators) + first;
}

Change Statements::Insert(const TableShape& table, const std::string& verb, size_t rows) {
  const std::string names = table.Names(table.columns.size());
  const bool replaces = verb == "OR REPLACE INTO";
  Change change{.sqlite = verb == "OVERWRITE" ? "DELETE FROM " + table.name + ";" : "",
                .violations = Violations(table)};
  std::vector<std::string> tuples;
  std::set<std::string> keys;
  while (rows-- > 0) {
    std::vector<std::string> values;
    for (const ColumnShape& column : table.columns) values.push_back(Literal(column));
    const std::string key = absl::StrJoin(std::span(values).first(table.key_columns), ", ");
    // Most statements should succeed, and a replacement may repeat its keys.
    if (!key.empty() && !keys.insert(key).second && !replaces && Below(20) > 0) continue;
    tuples.push_back("(" + absl::StrJoin(values, ", ") + ")");
    if (replaces) {
      change.sqlite += StrCat("DELETE FROM ", table.name, " WHERE (",
                              table.Names(table.key_columns), ") = (", key, ");");
    }
    change.sqlite +=
        StrCat("INSERT INTO ", table.name, "(", names, ") VALUES ", tuples.back(), ";");
  }
  change.starbit = StrCat("INSERT ", verb, " ", table.name, " (", names, ") VALUES ",
                          absl::StrJoin(tuples, ", "));
  return change;
}

// Some rows of the source ask for their match to be deleted.
Change Statements::Merge(const TableShape& table, size_t rows) {
  const std::string names = table.Names(table.columns.size());
  const std::string key_names = table.Names(table.key_columns);
  const size_t changed = table.key_columns + Below(table.columns.size() - table.key_columns);
  const std::string& name = table.columns[changed].name;
  Change change{.violations = Violations(table)};
  std::vector<std::string> source;
  std::set<std::string> keys;
  while (rows-- > 0) {
    std::vector<std::string> values;
    std::string typed;
    for (const ColumnShape& column : table.columns)
      typed += StrCat("CAST(", values.emplace_back(Literal(column)), " AS ", TypeOf(column), "), ");
    const std::string key = absl::StrJoin(std::span(values).first(table.key_columns), ", ");
    if (!keys.insert(key).second) continue;
    const bool deletes = Below(4) == 0;
    source.push_back(StrCat("(", typed, deletes ? "TRUE)" : "FALSE)"));
    const std::string where = StrCat(" WHERE (", key_names, ") = (", key, ")");
    change.sqlite += deletes ? StrCat("DELETE FROM ", table.name, where, ";")
                             : StrCat("UPDATE ", table.name, " SET ", name, " = ", values[changed],
                                      where, "; INSERT INTO ", table.name, "(", names, ") SELECT ",
                                      absl::StrJoin(values, ", "), " WHERE changes() = 0;");
  }
  change.starbit =
      StrCat("MERGE INTO ", table.name, " USING (VALUES ", absl::StrJoin(source, ", "),
             ") source (", names, ", deletes) USING (", key_names,
             ") WHEN MATCHED AND deletes THEN DELETE WHEN MATCHED THEN ", "UPDATE SET ", name,
             " = source.", name, " WHEN NOT MATCHED AND NOT deletes THEN INSERT (", names,
             ") VALUES (", names, ")");
  return change;
}

// The new table has no default, so the column that has one is added again.
Change Statements::Replace(const TableShape& table) {
  const std::string condition = Target(table);
  const std::string renew = StrCat("; ALTER TABLE ", table.name, " DROP COLUMN extra; ALTER TABLE ",
                                   table.name, " ADD COLUMN extra INTEGER");
  return {StrCat("CREATE OR REPLACE TABLE ", Definition(table), " AS SELECT * FROM ", table.name,
                 " WHERE NOT (", condition, ")", renew),
          StrCat("DELETE FROM ", table.name, " WHERE (", condition, ") IS NOT FALSE", renew)};
}

std::string Statements::Target(const TableShape& table) {
  if (is_gentle_) return table.columns[0].name + " = " + Literal(table.columns[0]);
  return Condition(Below(2) == 0 ? table.columns[0] : Pick(table.columns));
}

Change Statements::Update(const TableShape& table) {
  const ColumnShape& column = Pick(table.columns);
  const std::string value = !column.is_text && Below(3) == 0
                                ? StrCat("(", column.name, " + 1) % ", column.values)
                                : Literal(column);
  std::string sql = StrCat("UPDATE ", table.name, " SET ", column.name, " = ", value);
  if (is_gentle_ || Below(8) > 0) sql += " WHERE " + Target(table);
  return {sql, sql, Violations(table)};
}

Change Statements::Clustering(const TableShape& table, size_t keys) {
  std::string sql;
  std::vector<std::string> chosen;
  while (chosen.size() < keys) {
    const size_t index = Below(Indexes().size());
    const ColumnShape& column = Pick(table.columns);
    std::string key = column.name;
    if (Indexes()[index].fact == table.name && !Indexes()[index].joins.empty()) {
      sql += CreateIndex(index) + "; ";
      key = StrCat("index", index);
    } else if (Below(2) == 0) {
      // The cast fails for most values.
      key = column.is_text ? StrCat("substr(CAST(", key, " AS VARCHAR), 2, 1)")
                           : StrCat("CAST(", key, " * 50 AS TINYINT)");
    }
    if (std::ranges::count(chosen, key) == 0) chosen.push_back(key);
  }
  return {
      StrCat(sql, "ALTER TABLE ", table.name, " CLUSTER BY (", absl::StrJoin(chosen, ", "), ")")};
}

std::vector<Change> Statements::SetUp() {
  std::vector<Change> changes;
  for (const TableShape& table : Tables()) {
    changes.push_back({"CREATE TABLE " + Definition(table),
                       StrCat("CREATE TABLE ", table.name, " (", Columns(table), ")")});
    for (int i = 0; i < 5; ++i) {
      changes.push_back(Insert(table, table.key_columns > 0 ? "OR REPLACE INTO" : "INTO", 8));
    }
  }
  for (size_t i = 0; i < Indexes().size(); ++i) changes.push_back({CreateIndex(i)});
  for (size_t i = 0; i < kAggregateIndexes; ++i) changes.push_back({CreateAggregateIndex(i)});
  if (Below(4) > 0) {
    changes.push_back(Clustering(Tables().back(), 1 + Below(3)));
    changes.push_back({"OPTIMIZE TABLE sale"});
  }
  return changes;
}

Change Statements::NextWrite() {
  const TableShape& table = Below(5) == 0 ? Tables().back() : Pick(Tables());
  const bool is_fact = table.key_columns == 0;
  const uint32_t dice = Below(100);
  if (dice < 15) return Insert(table, "INTO", 1 + Below(is_fact ? 30 : 2));
  if (dice < 27 && !is_fact) return Merge(table, 1 + Below(is_gentle_ ? 2 : 6));
  if (dice < 48) {
    return Insert(table, is_fact ? "INTO" : "OR REPLACE INTO", 1 + Below(is_gentle_ ? 2 : 6));
  }
  if (dice < 53 && !is_gentle_) return Insert(table, "OVERWRITE", 20);
  if (dice < 84) return Update(table);
  const std::string erase = "DELETE FROM " + table.name;
  if (dice < 85 && !is_gentle_) return {"TRUNCATE TABLE " + table.name, erase};
  if (dice < 89 && is_fact) {
    const std::string month = Literal(table.columns[1]);
    return {"ALTER TABLE sale DROP PARTITION " + month, erase + " WHERE month IS " + month};
  }
  const std::string condition = Target(table);
  if (dice < 93 && Below(2) == 0) return Replace(table);
  if (dice < 91) {
    return {StrCat("INSERT OVERWRITE ", table.name, " SELECT * FROM ", table.name, " WHERE NOT (",
                   condition, ")"),
            StrCat(erase, " WHERE (", condition, ") IS NOT FALSE")};
  }
  return {erase + " WHERE " + condition, erase + " WHERE " + condition};
}

Change Statements::NextSchemaChange() {
  const TableShape& table = Pick(Tables());
  const std::string alter = "ALTER TABLE " + table.name;
  const size_t index = Below(Indexes().size());
  switch (Below(11)) {
    case 7:
    case 8:
      return {StrCat("ALTER TABLE city CLUSTER BY (); ALTER TABLE city ALTER ",
                     Below(2) == 0 ? "c_size" : "c_region", " TYPE ",
                     Below(2) == 0 ? "BIGINT" : "SMALLINT")};
    case 0:
      return {StrCat("DROP INDEX IF EXISTS index", index, " CASCADE")};
    case 3:
      return {StrCat("DROP INDEX IF EXISTS summary", Below(kAggregateIndexes))};
    case 4:
    case 5:
    case 6:
      return {CreateAggregateIndex(Below(kAggregateIndexes))};
    case 1: {
      const std::string& column = Pick(table.columns).name;
      return {StrCat(alter, " RENAME COLUMN ", column, " TO x; ", alter, " RENAME TO y; ",
                     "ALTER TABLE y RENAME COLUMN x TO ", column, "; ALTER TABLE y RENAME TO ",
                     table.name)};
    }
    case 2: {
      const std::string sql = StrCat(alter, " DROP COLUMN extra; ", alter,
                                     " ADD COLUMN extra INTEGER DEFAULT ", Below(100));
      return {sql, sql};
    }
    default:
      return {CreateIndex(index)};
  }
}

Change Statements::NextClustering() {
  const TableShape& table = Below(2) == 0 ? Tables().back() : Pick(Tables());
  return Clustering(table, Below(4));
}

std::string Statements::NextOptimize() {
  return "OPTIMIZE TABLE " + (Below(6) == 0 ? Tables().back() : Pick(Tables())).name;
}

std::string Statements::GroupsOfTwoAttributes() {
  const std::array keys = KeysOfAggregateIndex(Below(kAggregateIndexes));
  std::vector<size_t> chosen;
  while (chosen.size() < 2) {
    const size_t index = Below(4) > 0 ? Pick(keys) : Below(Indexes().size());
    if (Indexes()[index].fact == "sale") chosen.push_back(index);
  }
  const IndexShape& first = Indexes()[chosen[0]];
  std::string from = JoinsOf(chosen);
  if (Below(2) == 0) from += " WHERE " + Condition(first.column, first.alias + ".");
  const std::string groups = StrCat(first.Attribute(), ", ", Indexes()[chosen[1]].Attribute(),
                                    Below(3) == 0 ? ", f.a % 2" : "");
  constexpr std::array kCalls = {"sum(f.n)",
                                 "count(f.n)",
                                 "min(f.n)",
                                 "max(f.b)",
                                 "CAST(sum(CAST(f.n AS DOUBLE)) AS INTEGER)",
                                 "count(DISTINCT f.a)",
                                 "sum(CASE WHEN f.a > 1 THEN f.n ELSE 7 END)"};
  return StrCat("SELECT ", groups, ", count(*), ", Pick(kCalls), from, " GROUP BY ", groups);
}

std::string Statements::NextStarQuery() {
  if (Below(3) == 0) return GroupsOfTwoAttributes();
  const auto& [fact, joins, alias, column] = Pick(Indexes());
  const bool is_outer = Below(4) == 0;
  std::string from = " FROM " + fact + " f";
  for (const std::string& join : joins) from += (is_outer ? " LEFT JOIN " : " JOIN ") + join;
  if (Below(6) > 0) from += " WHERE " + Condition(column, alias + ".");
  const std::string id = fact == "sale" ? "f.n" : "f.s_id";
  const std::string attribute = alias + "." + column.name;
  switch (Below(5)) {
    case 0:
      return "SELECT count(*)" + from;
    case 3:
      return StrCat("SELECT ", attribute, ", count(*)", from, " GROUP BY ", attribute);
    case 1:
      return StrCat("SELECT ", attribute, ", sum(", id, ")", from, " GROUP BY ", attribute);
    case 2:
      return StrCat("SELECT ", id, ", ", attribute, ", ", alias, ".extra", from);
    default:
      return "SELECT " + id + from;
  }
}

std::vector<std::string> Statements::TableScans() {
  std::vector<std::string> scans;
  for (const TableShape& table : Tables()) scans.push_back("SELECT * FROM " + table.name);
  return scans;
}

}  // namespace starbit::history
