#include "tools/advise/proposals.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "tools/advise/keys.h"
#include "tools/advise/naming.h"

namespace starbit::tools::advise {
namespace {

// As a join index requires.
bool JoinsWithoutCast(Type first, Type second) {
  return first == second || (first.is_integer() && second.is_integer());
}

bool IsPossible(const Proposal& proposal) {
  const auto& [fact, foreign_key, dimension, key, evidence] = proposal;
  if (fact == dimension || fact->rows == 0 || dimension->rows == 0) return false;
  for (size_t i = 0; i < key.size(); ++i) {
    const Type type = fact->columns[foreign_key[i]].type;
    if (!JoinsWithoutCast(type, dimension->columns[key[i]].type)) return false;
  }
  const bool is_larger = std::pair(fact->rows, fact) > std::pair(dimension->rows, dimension);
  if (evidence == Evidence::kValues) {
    return is_larger && fact->columns[foreign_key[0]].sample_values < fact->sample_rows();
  }
  // Between two keys, the larger table counts as the fact.
  return evidence == Evidence::kDeclared || is_larger || !IsUniqueInSample(*fact, foreign_key);
}

// Takes the columns of source `to` that the query equates with those of `from` as a key.
std::optional<Proposal> ProposeJoin(const QueryShape& query, size_t from, size_t to) {
  std::map<size_t, size_t> foreign_key_of;
  for (auto [first, second] : query.usage.equalities) {
    if (first.source == to) std::swap(first, second);
    if (first.source == from && second.source == to)
      foreign_key_of[second.position] = first.position;
  }
  if (foreign_key_of.empty()) return std::nullopt;
  const TableProfile& dimension = *query.sources[to];
  Proposal proposal{query.sources[from], {}, &dimension, dimension.primary_key, Evidence::kQueries};
  if (proposal.key.empty()) {
    for (const auto& [key, foreign_key] : foreign_key_of) proposal.key.push_back(key);
    if (!IsUniqueInSample(dimension, proposal.key)) return std::nullopt;
  }
  for (const size_t key : proposal.key) {
    if (!foreign_key_of.contains(key)) return std::nullopt;
    proposal.foreign_key.push_back(foreign_key_of[key]);
  }
  return proposal;
}

// Each column of a composite key needs a namesake, and one of the very same name is preferred.
Columns FindNamesakes(const TableProfile& fact, const TableProfile& dimension, const Columns& key) {
  Columns namesakes;
  for (const size_t part : key) {
    std::optional<size_t> found = fact.FindColumn(dimension.columns[part].name);
    for (size_t i = 0; i < fact.columns.size() && !found; ++i) {
      if (NamesMatch(fact, i, dimension, part)) found = i;
    }
    if (!found || std::count(namesakes.begin(), namesakes.end(), *found) > 0) return {};
    namesakes.push_back(*found);
  }
  return namesakes;
}

void ProposeForKey(const TableProfile& fact, const TableProfile& dimension, const Columns& key,
                   std::vector<Proposal>& proposals) {
  if (key.size() > 1) {
    const Columns namesakes = FindNamesakes(fact, dimension, key);
    if (namesakes.empty()) return;
    proposals.push_back({&fact, namesakes, &dimension, key, Evidence::kNames});
    return;
  }
  for (size_t i = 0; i < fact.columns.size(); ++i) {
    const bool is_named = NamesMatch(fact, i, dimension, key[0]);
    proposals.push_back(
        {&fact, {i}, &dimension, key, is_named ? Evidence::kNames : Evidence::kValues});
  }
}

}  // namespace

std::vector<Proposal> ProposeRelationships(std::span<const TableProfile> tables,
                                           std::span<const std::vector<Columns>> keys,
                                           std::span<const QueryShape> queries) {
  std::vector<Proposal> all;
  for (const QueryShape& query : queries) {
    for (size_t from = 0; from < query.sources.size(); ++from) {
      for (size_t to = 0; to < query.sources.size(); ++to) {
        if (std::optional<Proposal> join = ProposeJoin(query, from, to)) all.push_back(*join);
      }
    }
  }
  for (const TableProfile& fact : tables) {
    for (const auto& [foreign_key, parent, key] : fact.foreign_keys)
      all.push_back({&fact, foreign_key, &tables[parent], key, Evidence::kDeclared});
    for (size_t i = 0; i < tables.size(); ++i) {
      for (const Columns& key : keys[i]) ProposeForKey(fact, tables[i], key, all);
    }
  }

  std::vector<Proposal> proposals;
  std::set<std::tuple<const TableProfile*, Columns, const TableProfile*, Columns>> seen;
  for (const Evidence evidence :
       {Evidence::kDeclared, Evidence::kQueries, Evidence::kNames, Evidence::kValues}) {
    for (const Proposal& one : all) {
      if (one.evidence == evidence &&
          seen.emplace(one.fact, one.foreign_key, one.dimension, one.key).second &&
          IsPossible(one)) {
        proposals.push_back(one);
      }
    }
  }
  return proposals;
}

}  // namespace starbit::tools::advise
