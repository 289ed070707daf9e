#include "tools/advise/advice.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "tools/support/text.h"

namespace starbit::tools::advise {
namespace {

constexpr std::array kEvidenceNames = {"a foreign key", "the queries", "names and values",
                                       "values"};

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
  const std::string fact = SqlIdentifier(index.fact->name);
  const std::string column = index.owner().QuotedNames({index.column});
  if (index.path.empty()) {
    return absl::StrCat("CREATE INDEX ", SqlIdentifier(name), " ON ", fact, " (", column, ")");
  }
  // Every table gets an alias, so that none can hide another.
  const auto alias = [](size_t hop) { return hop == 0 ? "f" : absl::StrCat("d", hop); };
  std::string sql = absl::StrCat("CREATE JOIN INDEX ", SqlIdentifier(name), " ON ", fact, " (",
                                 alias(index.path.size()), ".", column, ")\n  FROM ", fact, " f");
  for (size_t hop = 0; hop < index.path.size(); ++hop)
    sql += JoinSql(*index.path[hop], alias(hop), alias(hop + 1));
  return sql;
}

class AdviceWriter {
 public:
  AdviceWriter(const Findings& findings, Extras extras) : findings_(findings), extras_(extras) {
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
    for (const Clustering& clustering : findings_.clusterings) WriteClustering(clustering);
    for (const SummaryIndex& index : findings_.summaries) WriteSummary(index);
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
      Statement(absl::StrCat("ALTER TABLE ", SqlIdentifier(table.name), " ADD PRIMARY KEY (",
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
    return new_indexes_.emplace_back(&index, UnusedName(base)).second;
  }

  std::string UnusedName(const std::string& base) {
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
                              : "No new join or bitmap index is advised.");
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

  // Unless it `is_wanted`, it is only a comment.
  void ExtraStatement(bool is_wanted, std::string sql, std::vector<std::string>& list) {
    if (!is_wanted) return Comment(absl::StrReplaceAll(sql, {{"\n  ", " "}}) + ";");
    advice_.script += sql + ";\n";
    list.push_back(std::move(sql));
  }

  // Returns its name.
  std::string EnsureIndex(const IndexCandidate& index, bool is_wanted) {
    if (const ExistingIndex* existing = index.FindExisting()) return existing->name;
    for (const auto& [other, name] : new_indexes_) {
      if (other->IsSameAs(index)) return name;
    }
    std::string name = NewIndexName(index);
    ExtraStatement(is_wanted, CreateIndexSql(index, name), advice_.statements);
    // A statement that runs cannot rely on one that is a comment.
    if (!is_wanted && extras_.aggregates) new_indexes_.pop_back();
    return name;
  }

  void DescribeClustering(const Clustering& clustering) {
    const TableProfile& fact = *clustering.fact;
    Paragraph(absl::StrFormat("Clustering %s makes cells of about %.0f rows.", fact.name,
                              clustering.cell_rows));
    Comment(
        absl::StrFormat("Expected speed of %s: %.1f times (geometric mean), from %.1f to %.1f.",
                        findings_.query_count > 0 ? "the queries that read it" : "likely queries",
                        clustering.mean_gain, clustering.worst_gain, clustering.best_gain));
    if (clustering.coarsens_order) {
      Comment(absl::StrCat("Narrow filters on ", fact.columns[fact.sort_key[0]].name,
                           " and groups by it get slower, as it then orders only each cell."));
    }
    if (clustering.added_bytes > 0.01 * static_cast<double>(fact.bytes)) {
      Comment("Columns that lose their runs grow by about " + FormatBytes(clustering.added_bytes) +
              ".");
    }
    Comment(absl::StrCat("OPTIMIZE rewrites all ", CountOf(fact.rows, "row"), " (",
                         FormatBytes(static_cast<double>(fact.bytes)),
                         ") and their indexes, up to twice. Allow the"));
    Comment("time of a load or two, and as much free disk again. The next sync copies them all.");
    if (!extras_.cluster) Comment("With --cluster, the advice includes these statements:");
  }

  void WriteClustering(const Clustering& clustering) {
    const TableProfile& fact = *clustering.fact;
    if (clustering.keys.empty()) {
      return Paragraph(fact.cluster_by.empty()
                           ? "No clustering of " + fact.name + " is expected to gain enough."
                           : "The clustering of " + fact.name + " can stay as it is.");
    }
    DescribeClustering(clustering);
    for (const IndexCandidate& index : clustering.period_indexes)
      EnsureIndex(index, extras_.cluster);
    std::vector<std::string> keys;
    for (const Clustering::Key& key : clustering.keys) {
      keys.push_back(key.index ? SqlIdentifier(EnsureIndex(*key.index, extras_.cluster)) : key.sql);
    }
    const std::string table = SqlIdentifier(fact.name);
    ExtraStatement(
        extras_.cluster,
        absl::StrCat("ALTER TABLE ", table, " CLUSTER BY (", absl::StrJoin(keys, ", "), ")"),
        advice_.statements);
    ExtraStatement(extras_.cluster, "OPTIMIZE TABLE " + table, advice_.rewrites);
  }

  void WriteSummary(const SummaryIndex& index) {
    Paragraph(
        absl::StrFormat("About %s for %.0f cells in place of %s. It answers %s of the queries.",
                        FormatBytes(index.bytes), index.cells, CountOf(index.fact->rows, "row"),
                        CountOf(index.aggregates, "aggregate")));
    if (!extras_.aggregates) Comment("With --aggregates, the advice includes these statements:");
    for (const IndexCandidate& attribute : index.attributes)
      EnsureIndex(attribute, extras_.aggregates);
    ExtraStatement(extras_.aggregates,
                   absl::StrCat("CREATE AGGREGATE INDEX ",
                                SqlIdentifier(UnusedName(index.fact->name + "_summary")), " ON ",
                                SqlIdentifier(index.fact->name), " AS\n  ", index.Sql()),
                   advice_.statements);
  }

  const Findings& findings_;
  const Extras extras_;
  std::vector<std::pair<const IndexCandidate*, std::string>> new_indexes_;  // With their names.
  std::set<std::string> index_names_;                                       // In lower case.
  Advice advice_;
};

}  // namespace

Advice WriteAdvice(const Findings& findings, Extras extras) {
  return AdviceWriter(findings, extras).Write();
}

}  // namespace starbit::tools::advise
