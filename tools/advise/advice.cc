#include "tools/advise/advice.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "tools/support/text.h"

namespace starbit::tools::advise {
namespace {

constexpr std::array kEvidenceNames = {"the queries", "names and values", "values"};

std::string FormatBytes(double bytes) {
  if (bytes >= 1e9) return absl::StrFormat("%.1f GB", bytes / 1e9);
  if (bytes >= 1e6) return absl::StrFormat("%.1f MB", bytes / 1e6);
  return absl::StrFormat("%.1f KB", bytes / 1e3);
}

// Such as "weather (origin, time_hour)".
std::string DescribeColumns(const TableProfile& table, const Columns& columns) {
  const auto name = [&](std::string* out, size_t i) { *out += table.columns[i].name; };
  return absl::StrCat(table.name, " (", absl::StrJoin(columns, ", ", name), ")");
}

std::string DescribeRelationship(const Relationship& join) {
  const auto share = [&](uint64_t rows, const char* noun) {
    return absl::StrFormat(
        "%s (%.2f%%)", CountOf(rows, noun),
        100.0 * static_cast<double>(rows) / static_cast<double>(join.fact->rows));
  };
  return absl::StrCat(DescribeColumns(*join.fact, join.foreign_key), " -> ",
                      DescribeColumns(*join.dimension, join.key), ": ",
                      join.orphan_rows > 0 ? share(join.orphan_rows, "orphan") : "no orphans",
                      join.null_rows > 0 ? ", " + share(join.null_rows, "NULL") : "", "; from ",
                      kEvidenceNames[static_cast<size_t>(join.evidence)]);
}

std::string CreateIndexSql(const IndexCandidate& index, const std::string& name) {
  const std::string fact = QuoteName(index.fact->name);
  const std::string column = index.owner().QuotedNames({index.column});
  if (index.path.empty()) {
    return absl::StrCat("CREATE INDEX ", QuoteName(name), " ON ", fact, " (", column, ")");
  }
  // Every table gets an alias, so that none can hide another.
  const auto alias = [](size_t hop) { return hop == 0 ? "f" : absl::StrCat("d", hop); };
  std::string sql = absl::StrCat("CREATE JOIN INDEX ", QuoteName(name), " ON ", fact, " (",
                                 alias(index.path.size()), ".", column, ")\n  FROM ", fact, " f");
  for (size_t hop = 0; hop < index.path.size(); ++hop) {
    const Relationship& join = *index.path[hop];
    absl::StrAppend(&sql, " JOIN ", QuoteName(join.dimension->name), " ", alias(hop + 1));
    for (size_t i = 0; i < join.key.size(); ++i) {
      absl::StrAppend(&sql, i == 0 ? " ON " : " AND ", alias(hop), ".",
                      join.fact->QuotedNames({join.foreign_key[i]}), " = ", alias(hop + 1), ".",
                      join.dimension->QuotedNames({join.key[i]}));
    }
  }
  return sql;
}

class AdviceWriter {
 public:
  explicit AdviceWriter(const Findings& findings) : findings_(findings) {
    for (const TableProfile& table : findings.tables) {
      for (const ExistingIndex& index : table.indexes) index_names_.insert(index.name);
    }
  }

  Advice Write() && {
    Comment(findings_.relationships.empty() ? "No relationships were found." : "Relationships");
    for (const Relationship& join : findings_.relationships) Comment(DescribeRelationship(join));
    for (size_t i = 0; i < findings_.tables.size(); ++i) {
      WriteKey(findings_.tables[i], findings_.key_candidates[i]);
    }
    WriteIndexes();
    return std::move(advice_);
  }

 private:
  // A line end in a name must not end the comment.
  void Comment(const std::string& text) { advice_.script += "-- " + ForTerminal(text).text + "\n"; }

  void Paragraph(const std::string& text) {
    advice_.script += '\n';
    Comment(text);
  }

  void Statement(std::string sql) {
    advice_.script += sql + ";\n";
    advice_.statements.push_back(std::move(sql));
  }

  void WriteKey(const TableProfile& table, const std::vector<Columns>& candidates) {
    if (!table.primary_key.empty()) return;
    for (const Relationship& join : findings_.relationships) {
      if (join.dimension != &table) continue;
      Paragraph("Unique in " + CountOf(table.rows, "row") + ". Joins on a key need no hash table.");
      Statement(absl::StrCat("ALTER TABLE ", QuoteName(table.name), " ADD PRIMARY KEY (",
                             table.QuotedNames(join.key), ")"));
      return;
    }
    if (candidates.empty()) return;
    Paragraph(absl::StrCat(DescribeColumns(table, candidates[0]), " is unique in ",
                           table.is_sampled_whole() ? "" : "the first ",
                           CountOf(table.sample_rows(), "row"),
                           ", but nothing refers to it, so it needs no key."));
  }

  // The foreign key tells the roles of a dimension apart.
  std::string NewIndexName(const IndexCandidate& index) {
    std::string base = index.fact->name + "_by_";
    if (!index.path.empty()) {
      const Relationship& join = *index.path[0];
      const bool is_composite = join.key.size() > 1;
      base += (is_composite ? join.dimension->name : join.fact->columns[join.foreign_key[0]].name);
      base += '_';
    }
    base += index.owner().columns[index.column].name;
    std::string name = base;
    for (int copy = 2; !index_names_.insert(absl::AsciiStrToLower(name)).second; ++copy) {
      name = absl::StrCat(base, "_", copy);
    }
    return name;
  }

  void WriteIndexes() {
    double total_bytes = 0;
    for (const IndexCandidate& index : findings_.indexes.chosen) {
      Paragraph(absl::StrFormat(
          "About %s for %.0f values. A filter on one reads %s in place of %s.",
          FormatBytes(index.bytes), index.values, FormatBytes(index.bytes / index.values),
          FormatBytes(index.scanned_bytes)));
      if (findings_.query_count > 0) {
        Comment(absl::StrCat("Queries that can use it: ", index.queries, " of ",
                             findings_.query_count, "."));
      }
      Statement(CreateIndexSql(index, NewIndexName(index)));
      total_bytes += index.bytes;
    }
    Paragraph(total_bytes > 0 ? "The new indexes take about " + FormatBytes(total_bytes) + "."
                              : "No new index is advised.");
    for (const Relationship* join : findings_.indexes.clustered) {
      Comment(DescribeColumns(*join->fact, join->foreign_key) +
              " needs none, as the rows are stored in about its order.");
    }
    for (const IndexCandidate& index : findings_.indexes.over_budget) {
      Comment(absl::StrCat("Left out for its size, ", FormatBytes(index.bytes), ": ",
                           DescribeColumns(*index.fact, index.path[0]->foreign_key), " by ",
                           DescribeColumns(index.owner(), {index.column}), "."));
    }
  }

  const Findings& findings_;
  std::set<std::string> index_names_;  // In lower case.
  Advice advice_;
};

}  // namespace

Advice WriteAdvice(const Findings& findings) { return AdviceWriter(findings).Write(); }

}  // namespace starbit::tools::advise
