#include "tools/advise/index_choice.h"

#include <algorithm>
#include <map>
#include <utility>

namespace starbit::tools::advise {
namespace {

constexpr double kMinGain = 2;

// Beyond this, one index on the foreign key is about as small, and serves every attribute.
constexpr double kMaxJoinIndexValues = 10'000;

// With fewer values, scanning a column's packed codes is as quick as reading a bitmap.
constexpr size_t kMinColumnIndexValues = 32;

// Counts only the keys that facts have.
double KeysPerValue(const IndexCandidate& index) {
  return static_cast<double>(index.path[0]->foreign_key_values) / index.values;
}

// People seldom slice by a measurement, and need no join for what the fact holds itself.
bool IsLikelySlicer(const IndexCandidate& index) {
  const ColumnProfile& attribute = index.owner().columns[index.column];
  if (attribute.type.is_floating() || index.fact->FindColumn(attribute.name)) return false;
  const Columns& key = index.path[0]->key;
  const size_t next = index.path.size() > 1 ? index.path[1]->foreign_key[0] : index.column;
  return std::count(key.begin(), key.end(), next) == 0;
}

// The classic 1,000 for the smallest fact that is indexed, and fewer as the fact grows.
double MinKeysPerValue(const TableProfile& fact) {
  return std::max(2.0, 1000.0 * kMorselRows / static_cast<double>(fact.rows));
}

void ChooseForQueries(const TableProfile& fact, const std::vector<IndexCandidate>& join_indexes,
                      std::span<const QueryShape> queries, IndexChoice& choice) {
  std::map<size_t, IndexCandidate> column_indexes;
  for (size_t i = 0; i < fact.columns.size(); ++i) {
    const size_t values = fact.columns[i].sample_values;
    if (values >= kMinColumnIndexValues && !IsClustered(fact, {i}, values)) {
      column_indexes.emplace(i, DescribeColumnIndex(fact, i, values, queries));
    }
  }
  for (const IndexCandidate& index : join_indexes) {
    if (index.queries == 0 || index.exists()) continue;
    if (index.values <= kMaxJoinIndexValues) {
      choice.chosen.push_back(index);
      continue;
    }
    const auto on_key = column_indexes.find(index.path[0]->foreign_key[0]);
    if (on_key == column_indexes.end()) continue;
    on_key->second.queries = std::min(on_key->second.queries + index.queries, queries.size());
  }
  for (const auto& [column, index] : column_indexes) {
    if (index.queries > 0 && !index.exists()) choice.chosen.push_back(index);
  }
}

// People drill down along hierarchies, so their levels come first.
void ChooseByShape(const TableProfile& fact, std::vector<IndexCandidate> indexes,
                   IndexChoice& choice) {
  std::erase_if(indexes, [](const IndexCandidate& index) { return !IsLikelySlicer(index); });
  const auto rank = [](const IndexCandidate& index) {
    return std::pair(index.is_in_hierarchy, KeysPerValue(index));
  };
  std::stable_sort(indexes.begin(), indexes.end(),
                   [&](const auto& a, const auto& b) { return rank(a) > rank(b); });
  // The dimensions take turns, so that one with many attributes does not use up the budget.
  constexpr size_t kMaxPerDimension = 5;
  std::map<const Relationship*, size_t> turns;
  std::multimap<size_t, const IndexCandidate*> by_turn;
  for (const IndexCandidate& index : indexes) {
    const double needed_keys = MinKeysPerValue(fact) / (index.is_in_hierarchy ? 2 : 1);
    if (KeysPerValue(index) >= needed_keys && index.values <= kMaxJoinIndexValues &&
        turns[index.path[0]] < kMaxPerDimension) {
      by_turn.emplace(turns[index.path[0]]++, &index);
    }
  }
  auto budget = static_cast<double>(fact.bytes);
  for (const auto& [turn, candidate] : by_turn) {
    const IndexCandidate& index = *candidate;
    const bool fits = index.bytes <= budget;
    if (fits) budget -= index.bytes;
    if (!index.exists()) (fits ? choice.chosen : choice.over_budget).push_back(index);
  }
}

}  // namespace

bool IsClustered(const TableProfile& fact, const Columns& columns, uint64_t values) {
  constexpr size_t kGranuleRows = 8192;
  constexpr uint64_t kMaxValuesInGranule = 128;
  if (!fact.sort_key.empty() && columns == Columns{fact.sort_key[0]}) return true;
  Hashes granule = fact.SampleOf(columns);
  granule.resize(std::min(granule.size(), kGranuleRows));
  return CountDistinct(granule) <= std::min(kMaxValuesInGranule, values / 16);
}

IndexChoice ChooseIndexes(std::span<const TableProfile> tables,
                          std::span<const Relationship> relationships,
                          std::span<const QueryShape> queries) {
  IndexChoice choice;
  for (const TableProfile& fact : tables) {
    const bool is_dimension = std::any_of(relationships.begin(), relationships.end(),
                                          [&](const auto& one) { return one.dimension == &fact; });
    if (fact.rows < kMorselRows || (is_dimension && queries.empty())) continue;
    for (const Relationship& join : relationships) {
      if (join.fact == &fact && IsClustered(fact, join.foreign_key, join.foreign_key_values)) {
        choice.clustered.push_back(&join);
      }
    }
    std::vector<IndexCandidate> indexes = ListJoinIndexes(fact, relationships, queries);
    std::erase_if(indexes, [&](const IndexCandidate& index) {
      return index.gain() < kMinGain ||
             std::count(choice.clustered.begin(), choice.clustered.end(), index.path[0]) > 0;
    });
    if (queries.empty()) {
      ChooseByShape(fact, std::move(indexes), choice);
    } else {
      ChooseForQueries(fact, indexes, queries, choice);
    }
  }
  return choice;
}

}  // namespace starbit::tools::advise
