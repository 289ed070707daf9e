#include "tools/advise/profile.h"

#include <algorithm>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "starbit/script.h"
#include "tools/support/fetch.h"
#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::tools::advise {
namespace {

constexpr uint64_t kMaxWholeRows = 1 << 20;
constexpr uint64_t kFirstRows = 1 << 16;
constexpr uint64_t kMaxSampledValues = 1 << 24;

// The names in text such as `a, "b c"` or `t.a`, in lower case.
std::vector<std::string> NamesIn(std::string_view sql) {
  using Kind = SqlScanner::Kind;
  std::vector<std::string> names;
  for (SqlScanner scanner; !sql.empty();) {
    const SqlScanner::Piece piece = scanner.Next(sql);
    sql.remove_prefix(piece.text.size());
    if (piece.kind == Kind::kWord || piece.kind == Kind::kQuotedName)
      names.push_back(absl::AsciiStrToLower(piece.Unquoted()));
  }
  return names;
}

Columns FindColumns(const TableProfile& table, const std::string& names) {
  Columns positions;
  for (const std::string& name : NamesIn(names)) {
    if (const std::optional<size_t> found = table.FindColumn(name)) positions.push_back(*found);
  }
  return positions;
}

absl::Status ReadColumns(Connection& connection, size_t column_count, TableProfile& table) {
  const uint64_t rows = std::min(table.rows <= kMaxWholeRows ? table.rows : kFirstRows,
                                 kMaxSampledValues / std::max<size_t>(column_count, 1));
  absl::StatusOr<Result> result =
      connection.Query(absl::StrCat("SELECT * FROM ", SqlIdentifier(table.name), " LIMIT ", rows));
  STARBIT_TRY(result.status());
  for (const Field& field : result->fields()) table.columns.push_back({field.name, field.type});
  STARBIT_TRY(ForEachBatch(*result, [&](const Batch& batch) {
    for (size_t i = 0; i < batch.column_count(); ++i) {
      const Column column = batch.column(i);
      for (size_t row = 0; row < column.size(); ++row) {
        table.columns[i].sample.push_back(HashValue(column, row));
      }
    }
  }));
  for (ColumnProfile& column : table.columns) column.sample_values = CountDistinct(column.sample);
  return absl::OkStatus();
}

// The rows of a query on a system table, by their first column.
absl::StatusOr<std::map<std::string, Rows>> RowsByTable(Connection& connection, const char* sql) {
  const absl::StatusOr<Rows> rows = FetchRows(connection, sql);
  STARBIT_TRY(rows.status());
  std::map<std::string, Rows> groups;
  for (const std::vector<std::string>& row : *rows) groups[row[0]].push_back(row);
  return groups;
}

}  // namespace

std::optional<size_t> TableProfile::FindColumn(const std::string& column) const {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (absl::EqualsIgnoreCase(columns[i].name, column)) return i;
  }
  return std::nullopt;
}

Hash TableProfile::SampleAt(const Columns& positions, size_t row) const {
  Hash hash = columns[positions[0]].sample[row];
  for (size_t i = 1; i < positions.size(); ++i) {
    hash = CombineHashes(hash, columns[positions[i]].sample[row]);
  }
  return hash;
}

Hashes TableProfile::SampleOf(const Columns& positions) const {
  Hashes hashes(sample_rows());
  for (size_t row = 0; row < hashes.size(); ++row) hashes[row] = SampleAt(positions, row);
  return hashes;
}

std::string TableProfile::QuotedNames(const Columns& positions) const {
  return absl::StrJoin(positions, ", ", [&](std::string* out, size_t position) {
    *out += SqlIdentifier(columns[position].name);
  });
}

absl::StatusOr<std::vector<TableProfile>> ProfileTables(Connection& connection) {
  const absl::StatusOr<Rows> listed =
      FetchRows(connection,
                R"(SELECT name, "rows", bytes, COALESCE(primary_key, ''), COALESCE(sort_key, ''),
           COALESCE(partition_by, ''), COALESCE(cluster_by, '')
         FROM system.tables WHERE schema_name = 'main' ORDER BY name)");
  STARBIT_TRY(listed.status());
  auto columns = RowsByTable(
      connection, "SELECT table_name, name, bytes FROM system.columns WHERE schema_name = 'main'");
  STARBIT_TRY(columns.status());
  auto indexes =
      RowsByTable(connection,
                  "SELECT table_name, name, COALESCE(foreign_key, ''), "
                  "COALESCE(indexed_column, kind) FROM system.indexes WHERE schema_name = 'main'");
  STARBIT_TRY(indexes.status());
  auto references = RowsByTable(
      connection,
      "SELECT table_name, columns, parent_table, parent_columns FROM system.foreign_keys "
      "WHERE schema_name = 'main' AND parent_schema_name = 'main'");
  STARBIT_TRY(references.status());

  std::vector<TableProfile> tables;
  for (const std::vector<std::string>& row : *listed) {
    TableProfile& table =
        tables.emplace_back(TableProfile{row[0], std::stoull(row[1]), std::stoull(row[2])});
    STARBIT_TRY(ReadColumns(connection, (*columns)[table.name].size(), table));
    table.primary_key = FindColumns(table, row[3]);
    table.sort_key = FindColumns(table, row[4]);
    if (!row[5].empty()) table.partition_by = SplitKeys(row[5])[0];
    if (!row[6].empty()) table.cluster_by = SplitKeys(row[6]);
    for (const std::vector<std::string>& column : (*columns)[table.name]) {
      const std::optional<size_t> position = table.FindColumn(column[1]);
      if (position) table.columns[*position].bytes = std::stoull(column[2]);
    }
    for (const std::vector<std::string>& index : (*indexes)[table.name]) {
      const std::vector<std::string> indexed = NamesIn(index[3]);
      table.indexes.push_back({absl::AsciiStrToLower(index[1]), FindColumns(table, index[2]),
                               indexed.front(), indexed.back()});
    }
  }
  for (TableProfile& table : tables) {
    for (const std::vector<std::string>& key : (*references)[table.name]) {
      const auto parent = std::ranges::find(tables, key[2], &TableProfile::name);
      table.foreign_keys.push_back({FindColumns(table, key[1]),
                                    static_cast<size_t>(parent - tables.begin()),
                                    FindColumns(*parent, key[3])});
    }
  }
  return tables;
}

std::vector<KeyWords> SplitKeys(std::string_view sql) {
  using Kind = SqlScanner::Kind;
  std::vector<KeyWords> keys(1);
  int depth = 0;
  for (SqlScanner scanner; !sql.empty();) {
    const SqlScanner::Piece piece = scanner.Next(sql);
    sql.remove_prefix(piece.text.size());
    if (piece.kind == Kind::kWord || piece.kind == Kind::kQuotedName ||
        piece.kind == Kind::kString) {
      keys.back().push_back(absl::AsciiStrToLower(piece.Unquoted()));
      continue;
    }
    for (const char symbol : piece.text) {
      depth += int{symbol == '('} - int{symbol == ')'};
      if (symbol == ',' && depth == 0) {
        keys.emplace_back();
      } else if (symbol != ' ') {
        keys.back().emplace_back(1, symbol);
      }
    }
  }
  return keys;
}

}  // namespace starbit::tools::advise
