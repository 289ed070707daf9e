#include "tools/advise/index_candidates.h"

#include <algorithm>
#include <unordered_map>

#include <absl/strings/match.h>

namespace starbit::tools::advise {
namespace {

constexpr size_t kMaxJoins = 3;

// The rows of one value in one morsel take two bytes each, or else a bit for each row there is.
double BitmapBytes(double rows, const TableProfile& fact) {
  constexpr double kBytesPerContainer = 8;
  const auto facts = static_cast<double>(fact.rows);
  return std::min(2 * rows, facts / 8) + kBytesPerContainer * std::min(rows, facts / kMorselRows);
}

bool Mentions(const std::vector<QueryUsage::Column>& list, size_t source, size_t column) {
  return std::count(list.begin(), list.end(), QueryUsage::Column{source, column}) > 0;
}

// Whether the query joins along `path` from source `from`, and filters or counts by the column.
bool Serves(const QueryShape& query, size_t from, std::span<const Relationship* const> path,
            size_t column) {
  if (path.empty()) {
    return Mentions(query.usage.filtered, from, column) ||
           Mentions(query.usage.counted, from, column);
  }
  for (size_t to = 0; to < query.sources.size(); ++to) {
    if (Joins(query, from, *path[0], to) && Serves(query, to, path.subspan(1), column)) return true;
  }
  return false;
}

size_t CountQueries(const IndexCandidate& index, std::span<const QueryShape> queries) {
  return std::count_if(queries.begin(), queries.end(), [&](const QueryShape& query) {
    for (size_t source = 0; source < query.sources.size(); ++source) {
      if (query.sources[source] != index.fact) continue;
      if (index.path.empty() ? Mentions(query.usage.looked_up, source, index.column)
                             : Serves(query, source, index.path, index.column)) {
        return true;
      }
    }
    return false;
  });
}

std::unordered_map<Hash, double> SumByValue(const Hashes& values,
                                            const std::vector<double>& facts) {
  std::unordered_map<Hash, double> sums;
  for (size_t row = 0; row < values.size(); ++row) sums[values[row]] += facts[row];
  return sums;
}

// `facts` has the facts of each sampled row of the dimension.
IndexCandidate DescribeJoinIndex(const JoinPath& path, size_t column,
                                 const std::vector<double>& facts) {
  IndexCandidate index{path[0]->fact, path, column};
  const std::vector<ColumnProfile>& columns = index.owner().columns;
  const ColumnProfile& attribute = columns[column];
  const double scale =
      static_cast<double>(index.owner().rows) / static_cast<double>(attribute.sample.size());
  for (const auto& [value, rows] : SumByValue(attribute.sample, facts)) {
    index.values += rows > 0 ? 1 : 0;
    index.bytes += BitmapBytes(rows * scale, *index.fact);
  }
  for (const size_t i : path[0]->foreign_key) {
    index.scanned_bytes += static_cast<double>(index.fact->columns[i].bytes);
  }
  index.is_in_hierarchy =
      path.size() > 1 || std::any_of(columns.begin(), columns.end(), [&](const auto& other) {
        return RollsUp(attribute, other) || RollsUp(other, attribute);
      });
  return index;
}

void AddJoinIndexes(const JoinPath& path, const std::vector<double>& facts,
                    std::span<const Relationship> relationships,
                    std::vector<IndexCandidate>& indexes) {
  const TableProfile& dimension = *path.back()->dimension;
  for (size_t column = 0; column < dimension.columns.size(); ++column) {
    if (path.back()->key != Columns{column}) {
      indexes.push_back(DescribeJoinIndex(path, column, facts));
    }
  }
  if (path.size() == kMaxJoins) return;
  for (const Relationship& next : relationships) {
    const auto leads_back = [&](const Relationship* join) { return join->fact == next.dimension; };
    if (next.fact != &dimension || std::any_of(path.begin(), path.end(), leads_back)) continue;
    auto facts_of_key = SumByValue(dimension.SampleOf(next.foreign_key), facts);
    std::vector<double> next_facts;
    for (const Hash key : next.dimension->SampleOf(next.key)) {
      next_facts.push_back(facts_of_key[key] * static_cast<double>(dimension.rows) /
                           static_cast<double>(dimension.sample_rows()));
    }
    JoinPath longer = path;
    longer.push_back(&next);
    AddJoinIndexes(longer, next_facts, relationships, indexes);
  }
}

}  // namespace

bool RollsUp(const ColumnProfile& fine, const ColumnProfile& coarse) {
  // A column that is nearly unique would determine every other.
  if (coarse.sample_values < 2 || coarse.sample_values >= fine.sample_values ||
      2 * fine.sample_values > fine.sample.size()) {
    return false;
  }
  std::unordered_map<Hash, Hash> parent;
  for (size_t row = 0; row < fine.sample.size(); ++row) {
    const Hash value = coarse.sample[row];
    if (parent.try_emplace(fine.sample[row], value).first->second != value) return false;
  }
  return true;
}

bool Joins(const QueryShape& query, size_t from, const Relationship& join, size_t to) {
  bool is_joined = query.sources[to] == join.dimension;
  for (size_t i = 0; i < join.key.size(); ++i) {
    is_joined = is_joined && query.Equates({from, join.foreign_key[i]}, {to, join.key[i]});
  }
  return is_joined;
}

const ExistingIndex* IndexCandidate::FindExisting() const {
  const auto found = std::ranges::find_if(fact->indexes, [&](const ExistingIndex& index) {
    return index.foreign_key == (path.empty() ? Columns() : path[0]->foreign_key) &&
           absl::EqualsIgnoreCase(index.table, owner().name) &&
           absl::EqualsIgnoreCase(index.column, owner().columns[column].name);
  });
  return found == fact->indexes.end() ? nullptr : &*found;
}

std::vector<IndexCandidate> ListJoinIndexes(const TableProfile& fact,
                                            std::span<const Relationship> relationships,
                                            std::span<const QueryShape> queries) {
  std::vector<IndexCandidate> indexes;
  for (const Relationship& join : relationships) {
    if (join.fact != &fact) continue;
    AddJoinIndexes({&join}, {join.facts_of_row.begin(), join.facts_of_row.end()}, relationships,
                   indexes);
  }
  std::erase_if(indexes, [](const IndexCandidate& index) { return index.values < 2; });
  for (IndexCandidate& index : indexes) index.queries = CountQueries(index, queries);
  return indexes;
}

IndexCandidate DescribeColumnIndex(const TableProfile& fact, size_t column, uint64_t values,
                                   std::span<const QueryShape> queries) {
  constexpr double kBytesPerListedRow = 3;  // Values with few rows keep a packed list of them.
  const auto rows = static_cast<double>(fact.rows);
  IndexCandidate index{&fact, {}, column, static_cast<double>(values)};
  index.bytes =
      std::min(index.values * BitmapBytes(rows / index.values, fact), kBytesPerListedRow * rows);
  index.scanned_bytes = static_cast<double>(fact.columns[column].bytes);
  index.queries = CountQueries(index, queries);
  return index;
}

}  // namespace starbit::tools::advise
