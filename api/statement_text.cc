#include "api/statement_text.h"

#include <array>
#include <optional>
#include <utility>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "query/bind/nearest_name.h"
#include "query/bind/table_text.h"
#include "starbit/text.h"

namespace starbit {
namespace {

// Names are always in quotes, since a bare word can have a meaning without being reserved.
std::string IdentifierList(const std::vector<std::string>& names) {
  const auto add = [](std::string* out, const std::string& name) { *out += SqlIdentifier(name); };
  return names.empty() ? "" : StrCat("(", absl::StrJoin(names, ", ", add), ")");
}

std::string TableIdentifier(std::string_view table, const NameResolver& names) {
  const ObjectName name = names.Split(table);
  return StrCat(name.schema.empty() ? "" : SqlIdentifier(name.schema) + ".",
                SqlIdentifier(name.name));
}

// Builds a FROM clause of key joins. A table keeps its name unless it comes twice.
class StarJoins {
 public:
  explicit StarJoins(const NameResolver& names) : names_(names) {}

  // These return the name under which the clause knows the table.
  StatusOr<std::string> Start(std::string_view fact) {
    STARBIT_RETURN_IF_ERROR(FindNamedTable(names_, fact).status());
    const std::string alias = NewAlias(fact);
    sql_ = StrCat(" FROM ", TableIdentifier(fact, names_), " AS ", alias);
    return alias;
  }

  StatusOr<std::string> Join(const std::string& from, const std::vector<std::string>& foreign_key,
                             std::string_view dimension) {
    STARBIT_ASSIGN_OR_RETURN(const Table* table, FindNamedTable(names_, dimension));
    const TableSchema& schema = table->schema;
    if (schema.primary_key.empty()) {
      return InvalidArgument("the dimension ", QuoteName(schema.name), " has no primary key");
    }
    if (foreign_key.size() != schema.primary_key.size()) {
      return InvalidArgument("the foreign key to ", QuoteName(schema.name), " must name ",
                             schema.primary_key.size(), " of the columns, not ",
                             foreign_key.size());
    }
    const std::string alias = NewAlias(dimension);
    sql_ += StrCat(" JOIN ", TableIdentifier(dimension, names_), " AS ", alias);
    for (size_t i = 0; i < foreign_key.size(); ++i) {
      sql_ += StrCat(i == 0 ? " ON " : " AND ", from, ".", SqlIdentifier(foreign_key[i]), " = ",
                     alias, ".", SqlIdentifier(schema.column(schema.primary_key[i]).name));
    }
    return alias;
  }

  const std::string& sql() const { return sql_; }

 private:
  std::string NewAlias(std::string_view table) {
    table = names_.Split(table).name;
    std::string alias(table);
    const auto is_taken = [&](const std::string& other) { return SameName(alias, other); };
    for (int role = 2; std::any_of(aliases_.begin(), aliases_.end(), is_taken); ++role) {
      alias = StrCat(table, " (", role, ")");
    }
    return SqlIdentifier(aliases_.emplace_back(std::move(alias)));
  }

  const NameResolver& names_;
  std::vector<std::string> aliases_;
  std::string sql_;
};

StatusOr<std::string> ConditionText(const std::string& table, const Filter& filter) {
  const std::string column = StrCat(table, ".", SqlIdentifier(filter.column));
  if (filter.op == Filter::kIn) {
    if (filter.values.empty()) return StrCat("(", column, " IS NULL AND FALSE)");
    return StrCat(column, " IN (",
                  absl::StrJoin(std::vector<std::string>(filter.values.size(), "?"), ", "), ")");
  }
  constexpr auto kOperators =
      std::to_array<std::string_view>({"= ?", "<> ?", "< ?", "<= ?", "> ?", ">= ?", "LIKE ?",
                                       "BETWEEN ? AND ?", "IN", "IS NULL", "IS NOT NULL"});
  static_assert(kOperators.size() == Filter::kIsNotNull + 1);
  if (filter.op >= kOperators.size()) {
    return InvalidArgument("the filter on ", QuoteName(filter.column), " has an unknown operator");
  }
  const std::string_view text = kOperators[filter.op];
  const size_t values = std::count(text.begin(), text.end(), '?');
  if (filter.values.size() != values) {
    return InvalidArgument("the filter ", QuoteName(filter.column), " ", text, " needs ", values,
                           values == 1 ? " value" : " values", ", not ", filter.values.size());
  }
  return StrCat(column, " ", text);
}

struct ScanClauses {
  // `Scan` is TableScan or DimensionScan.
  template <typename Scan>
  Status Add(const std::string& alias, const Scan& scan) {
    for (const std::string& column : scan.columns) {
      columns.push_back(StrCat(alias, ".", SqlIdentifier(column)));
    }
    for (const Filter& filter : scan.filters) {
      STARBIT_ASSIGN_OR_RETURN(conditions.emplace_back(), ConditionText(alias, filter));
      parameters.insert(parameters.end(), filter.values.begin(), filter.values.end());
    }
    for (const DimensionScan& dimension : scan.dimensions) {
      STARBIT_ASSIGN_OR_RETURN(const std::string joined,
                               joins.Join(alias, dimension.foreign_key, dimension.table));
      STARBIT_RETURN_IF_ERROR(Add(joined, dimension));
    }
    return OkStatus();
  }

  StarJoins joins;
  std::vector<std::string> columns;
  std::vector<std::string> conditions;
  std::vector<Scalar> parameters;
};

}  // namespace

StatusOr<StatementText> CreateTableText(const TableDefinition& table, const NameResolver& names) {
  if (table.columns.empty()) return InvalidArgument("a table needs a column");
  StatementText text;
  TableText parts{TableIdentifier(table.name, names)};
  for (const ColumnDefinition& column : table.columns) {
    if (!column.type.traits().is_stored) {
      return InvalidArgument("column ", QuoteName(column.name), " has no type");
    }
    parts.columns.push_back(StrCat(SqlIdentifier(column.name), " ", column.type.ToString(),
                                   column.not_null ? " NOT NULL" : ""));
    if (column.default_value.is_null()) continue;
    parts.columns.back() += " DEFAULT ?";
    text.parameters.push_back(column.default_value);
  }
  parts.primary_key = IdentifierList(table.primary_key);
  parts.order_by = IdentifierList(table.order_by);
  if (!table.partition_by.empty()) parts.partition_by = SqlIdentifier(table.partition_by);
  parts.cluster_by = IdentifierList(table.cluster_by);
  text.sql = parts.Sql();
  return text;
}

StatusOr<StatementText> CreateIndexText(const IndexDefinition& index, const NameResolver& names) {
  StarJoins joins(names);
  STARBIT_ASSIGN_OR_RETURN(std::string last, joins.Start(index.table));
  for (const JoinStep& step : index.path) {
    STARBIT_ASSIGN_OR_RETURN(last, joins.Join(last, step.foreign_key, step.table));
  }
  const bool is_join = !index.path.empty();
  return StatementText{StrCat(is_join ? "CREATE JOIN INDEX " : "CREATE INDEX ",
                              SqlIdentifier(index.name), " ON ",
                              TableIdentifier(index.table, names), " (", last, ".",
                              SqlIdentifier(index.column), ")", is_join ? joins.sql() : "")};
}

StatusOr<StatementText> ScanText(const TableScan& scan, const NameResolver& names) {
  ScanClauses clauses{StarJoins(names)};
  STARBIT_ASSIGN_OR_RETURN(const std::string fact, clauses.joins.Start(scan.table));
  STARBIT_RETURN_IF_ERROR(clauses.Add(fact, scan));
  if (clauses.columns.empty()) clauses.columns.push_back(fact + ".*");
  return StatementText{StrCat("SELECT ", absl::StrJoin(clauses.columns, ", "), clauses.joins.sql(),
                              clauses.conditions.empty() ? "" : " WHERE ",
                              absl::StrJoin(clauses.conditions, " AND ")),
                       std::move(clauses.parameters)};
}

StatementText ClusterByText(std::string_view table, const std::vector<std::string>& keys,
                            const NameResolver& names) {
  return StatementText{StrCat("ALTER TABLE ", TableIdentifier(table, names), " CLUSTER BY ",
                              keys.empty() ? "()" : IdentifierList(keys))};
}

StatementText TruncateText(std::string_view table, const NameResolver& names) {
  return {StrCat("TRUNCATE TABLE ", TableIdentifier(table, names))};
}

StatusOr<const Table*> FindNamedTable(const NameResolver& names, std::string_view name) {
  if (const Table* table = names.Find(names.Split(name)).table) return table;
  std::vector<std::string> known;
  for (const Table* table : names.catalog().Tables()) {
    const TableSchema& own = table->schema;
    known.push_back(own.schema_name.empty() ? own.name : StrCat(own.schema_name, ".", own.name));
  }
  return InvalidArgument(
      "there is no table ", QuoteName(name),
      SuggestNearest(name, std::vector<std::string_view>(known.begin(), known.end())));
}

}  // namespace starbit
