#include "tools/advise/summary_choice.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "starbit/database.h"
#include "starbit/text.h"
#include "tools/support/fetch.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::tools::advise {
namespace {

constexpr uint64_t kLeastRows = 100'000;
constexpr double kLeastRowsPerCell = 100;
constexpr size_t kMostKeys = 8;
constexpr size_t kMostMeasures = 32;
constexpr size_t kMostIndexesTried = 4;
constexpr double kBytesPerKey = 2;
constexpr double kBytesPerMeasure = 7;

void AddNew(std::span<const std::string> more, std::vector<std::string>& items) {
  for (const std::string& item : more) {
    if (std::ranges::count(items, item) == 0) items.push_back(item);
  }
}

SummaryIndex Merged(SummaryIndex index, const SummaryIndex& other) {
  AddNew(other.keys, index.keys);
  AddNew(other.measures, index.measures);
  for (const IndexCandidate& attribute : other.attributes) {
    if (std::ranges::none_of(index.attributes,
                             [&](const auto& own) { return own.IsSameAs(attribute); }))
      index.attributes.push_back(attribute);
  }
  ++index.aggregates;
  return index;
}

size_t KeyCount(const SummaryIndex& index) { return index.keys.size() + index.attributes.size(); }

// Nullopt if it needs a join that the data does not bear out.
std::optional<SummaryIndex> Restate(const QueryUsage::Summary& summary, const TableProfile& fact,
                                    std::span<const Relationship> relationships) {
  SummaryIndex index{&fact, summary.keys, summary.measures};
  for (const auto& [path, position] : summary.attributes) {
    IndexCandidate attribute{&fact, {}, position};
    for (const QueryUsage::Summary::Join& hop : path) {
      const auto join = std::ranges::find_if(relationships, [&](const Relationship& other) {
        return other.fact == &attribute.owner() && other.dimension->name == hop.dimension &&
               std::ranges::is_permutation(other.foreign_key, hop.foreign_key);
      });
      if (join == relationships.end()) return std::nullopt;
      attribute.path.push_back(&*join);
    }
    const TypeId type = attribute.owner().columns[position].type.id;
    if (type == TypeId::kFloat || type == TypeId::kDouble) return std::nullopt;
    index.attributes.push_back(std::move(attribute));
  }
  return Merged({.fact = &fact, .aggregates = 0}, index);
}

// Sets its size, and returns whether that is small enough.
absl::StatusOr<bool> Measure(Connection& connection, SummaryIndex& index) {
  if (KeyCount(index) > kMostKeys || index.measures.size() > kMostMeasures) return false;
  STARBIT_TRY(CheckInterrupt());
  SummaryIndex bare = index;
  bare.measures.clear();
  const auto counted =
      FetchRows(connection, absl::StrCat("SELECT count(*) FROM (", bare.Sql(), ") AS cells"));
  // A key may fail for a row that the query's filters leave out.
  if (absl::IsInvalidArgument(counted.status()) || absl::IsOutOfRange(counted.status()))
    return false;
  STARBIT_TRY(counted.status());
  const auto rows = static_cast<double>(index.fact->rows);
  // Each part has all the cells, unless they follow the order of the rows.
  const auto follows_order = [&](const std::string& key) {
    return !index.fact->sort_key.empty() &&
           absl::StrContains(key, index.fact->columns[index.fact->sort_key[0]].name);
  };
  const double parts = std::ceil(rows / DatabaseOptions().max_part_rows);
  index.cells =
      std::stod((*counted)[0][0]) * (std::ranges::any_of(index.keys, follows_order) ? 1 : parts);
  index.bytes = index.cells * (kBytesPerKey * static_cast<double>(KeyCount(index) + 1) +
                               kBytesPerMeasure * static_cast<double>(index.measures.size()));
  return index.cells * kLeastRowsPerCell <= rows;
}

absl::Status Place(Connection& connection, SummaryIndex wanted, std::vector<SummaryIndex>& chosen) {
  for (SummaryIndex& index : chosen) {
    SummaryIndex both = Merged(index, wanted);
    if (index.fact != wanted.fact || KeyCount(both) > KeyCount(index) ||
        both.measures.size() > kMostMeasures) {
      continue;
    }
    both.bytes += both.cells * kBytesPerMeasure *
                  static_cast<double>(both.measures.size() - index.measures.size());
    index = std::move(both);
    return absl::OkStatus();
  }
  const absl::StatusOr<bool> pays = Measure(connection, wanted);
  if (!pays.ok() || !*pays) return pays.status();
  size_t tried = 0;
  for (SummaryIndex& index : chosen) {
    if (index.fact != wanted.fact || ++tried > kMostIndexesTried) continue;
    SummaryIndex both = Merged(index, wanted);
    const absl::StatusOr<bool> fits = Measure(connection, both);
    STARBIT_TRY(fits.status());
    if (!*fits) continue;
    index = std::move(both);
    return absl::OkStatus();
  }
  chosen.push_back(std::move(wanted));
  return absl::OkStatus();
}

}  // namespace

std::string SummaryIndex::Sql() const {
  std::vector<JoinPath> joined = {{}};
  const auto alias = [](size_t position) {
    return position == 0 ? "f" : absl::StrCat("d", position);
  };
  std::string from = absl::StrCat(SqlIdentifier(fact->name), " f");
  std::vector<std::string> items = keys;
  for (const IndexCandidate& attribute : attributes) {
    size_t near = 0;
    for (JoinPath path; const Relationship* join : attribute.path) {
      path.push_back(join);
      const size_t far = std::ranges::find(joined, path) - joined.begin();
      if (far == joined.size()) {
        joined.push_back(path);
        from += "\n  LEFT" + JoinSql(*join, alias(near), alias(far));
      }
      near = far;
    }
    items.push_back(
        absl::StrCat(alias(near), ".", attribute.owner().QuotedNames({attribute.column})));
  }
  const char* grouping = items.empty() ? "" : "\n  GROUP BY ALL";
  items.emplace_back("count(*)");
  items.insert(items.end(), measures.begin(), measures.end());
  return absl::StrCat("SELECT ", absl::StrJoin(items, ", "), "\n  FROM ", from, grouping);
}

absl::StatusOr<std::vector<SummaryIndex>> ChooseSummaries(
    Connection& connection, std::span<const TableProfile> tables,
    std::span<const Relationship> relationships, std::span<const QueryShape> queries) {
  std::vector<SummaryIndex> chosen;
  for (const QueryShape& query : queries) {
    for (const QueryUsage::Summary& summary : query.usage.summaries) {
      const TableProfile& fact = *std::ranges::find(tables, summary.table, &TableProfile::name);
      std::optional<SummaryIndex> wanted = Restate(summary, fact, relationships);
      if (wanted && fact.rows >= kLeastRows)
        STARBIT_TRY(Place(connection, *std::move(wanted), chosen));
    }
  }
  return chosen;
}

}  // namespace starbit::tools::advise
