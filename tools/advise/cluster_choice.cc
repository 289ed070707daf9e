#include "tools/advise/cluster_choice.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <absl/strings/str_cat.h>

#include "tools/advise/slices.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::tools::advise {
namespace {

constexpr uint64_t kMinClusteredRows = 1'000'000;
constexpr uint64_t kMinRatioToSideTable = 10;
constexpr size_t kMaxClusterKeys = 8;
constexpr double kMinCellRows = 200;  // Groups gain little from shorter runs.
constexpr double kMinGainOfKey = 1.02;
constexpr double kMinGainOfImpliedKey = 1.002;

// A query that slows down by more than a little is noticed more than one that gains.
constexpr double kUnnoticedLoss = 1.25;
constexpr double kWeightOfLoss = 4;

// A rewrite must be worth its cost, and overruling an earlier choice needs more.
constexpr double kMinGainOfClustering = 1.1;
constexpr double kMinGainOfReclustering = 1.5;

class KeySearch {
 public:
  KeySearch(const Facets& facets, std::vector<Slice> slices,
            std::span<const IndexCandidate> advised)
      : facets_(facets), slices_(std::move(slices)), costs_(facets) {
    for (size_t i = 0; i < facets.attributes.size(); ++i) {
      if (attribute(i).can_be_key) candidates_.push_back(i);
    }
    // Of keys that divide the rows alike, the first is kept. Names of months sort out of order.
    std::ranges::stable_sort(candidates_, {}, [&](size_t i) {
      const std::optional<IndexCandidate>& index = attribute(i).index;
      const bool is_text =
          index && index->owner().columns[index->column].type.id == TypeId::kVarchar;
      return std::tuple(is_text && attribute(i).is_period,
                        !IsIndexed(facets, attribute(i), advised), index.has_value());
    });
    Keys distinct;
    for (const size_t key : candidates_) {
      const auto is_same = [&](size_t other) {
        return attribute(other).facet == attribute(key).facet &&
               attribute(other).codes == attribute(key).codes;
      };
      if (std::ranges::none_of(distinct, is_same)) distinct.push_back(key);
    }
    candidates_ = std::move(distinct);
    if (const std::optional<size_t> key = Find(facets.fact->partition_by)) partition_ = {*key};
    unclustered_ = costs_.CostOfEach(slices_, partition_);
  }

  Clustering Choose() && {
    const TableProfile& fact = *facets_.fact;
    Keys present;
    for (const KeyWords& words : fact.cluster_by) {
      const std::optional<size_t> key = Find(words);
      if (!key) return {&fact};  // Its effect is unknown, so nothing can be said to beat it.
      present.push_back(*key);
    }
    const Keys best = Search();
    const double needed = present.empty() ? kMinGainOfClustering : kMinGainOfReclustering;
    if (MeanCost(present) < needed * MeanCost(best)) return {&fact};
    return Describe(present, best);
  }

 private:
  const Attribute& attribute(size_t i) const { return facets_.attributes[i]; }

  std::optional<size_t> Find(const KeyWords& words) const {
    for (size_t i = 0; i < facets_.attributes.size(); ++i) {
      const Attribute& one = attribute(i);
      if (!one.index) {
        // The catalog spells out the cast of a DATE in date_trunc.
        const std::string with_cast =
            absl::StrCat("date_trunc('", one.grain, "', CAST(",
                         facets_.fact->QuotedNames({one.root}), " AS TIMESTAMP))");
        if (words == SplitKeys(KeySql(*facets_.fact, one))[0] || words == SplitKeys(with_cast)[0])
          return i;
      } else if (const ExistingIndex* index = one.index->FindExisting()) {
        if (words == KeyWords{index->name}) return i;
      }
    }
    return std::nullopt;
  }

  // Partitions divide the rows before any key does.
  Keys InPartitions(const Keys& keys) const {
    Keys all = partition_;
    all.insert(all.end(), keys.begin(), keys.end());
    return all;
  }

  double MeanCost(const Keys& keys) {
    double sum = 0;
    for (const double cost : costs_.CostOfEach(slices_, InPartitions(keys))) sum += std::log(cost);
    return std::exp(sum / static_cast<double>(slices_.size()));
  }

  // Each key must pay for itself. One that a later key implies, as a nation does its region, only
  // brings cells together, and needs to gain less.
  double Hurdle(const Keys& keys) {
    const double cell_rows = costs_.CellRows(keys);
    double hurdle = 1;
    for (const size_t key : keys) {
      Keys others = keys;
      std::erase(others, key);
      hurdle *= costs_.CellRows(others) < 1.001 * cell_rows ? kMinGainOfImpliedKey : kMinGainOfKey;
    }
    return hurdle;
  }

  // Less is better.
  double Score(const Keys& keys) {
    if (costs_.CellRows(InPartitions(keys)) < kMinCellRows) return HUGE_VAL;
    const std::vector<double> costs = costs_.CostOfEach(slices_, InPartitions(keys));
    double sum = 0;
    for (size_t i = 0; i < costs.size(); ++i) {
      const double change = std::log(costs[i] / unclustered_[i]);
      sum += change + (kWeightOfLoss - 1) * std::max(0.0, change - std::log(kUnnoticedLoss));
    }
    return std::exp(sum / static_cast<double>(costs.size())) * Hurdle(keys);
  }

  // The lists that differ by one added, replaced, removed or moved key after the first `fixed`.
  std::vector<Keys> Neighbours(const Keys& keys, size_t fixed) const {
    std::vector<Keys> lists;
    const auto insert_anywhere = [&](const Keys& others, size_t key) {
      for (size_t at = fixed; at <= others.size(); ++at) {
        Keys& list = lists.emplace_back(others);
        list.insert(list.begin() + static_cast<ptrdiff_t>(at), key);
      }
    };
    for (const size_t key : candidates_) {
      if (attribute(key).is_period || std::ranges::count(keys, key) > 0) continue;
      if (keys.size() < kMaxClusterKeys) insert_anywhere(keys, key);
      for (size_t at = fixed; at < keys.size(); ++at) lists.emplace_back(keys)[at] = key;
    }
    for (size_t at = fixed; at < keys.size(); ++at) {
      Keys others = keys;
      others.erase(others.begin() + static_cast<ptrdiff_t>(at));
      insert_anywhere(others, keys[at]);
      lists.push_back(std::move(others));
    }
    return lists;
  }

  // Takes the best step until none helps.
  Keys Improve(Keys keys) {
    const size_t fixed = keys.size();
    for (double score = Score(keys), before = HUGE_VAL; score < before && CheckInterrupt().ok();) {
      before = score;
      for (Keys& next : Neighbours(keys, fixed)) {
        if (const double next_score = Score(next); next_score < score) {
          score = next_score;
          keys = std::move(next);
        }
      }
    }
    return keys;
  }

  // If rows arrive in the order of a time, a period of it leads. Filters on the time then stay
  // narrow, and new rows need not be merged among the old.
  Keys Search() {
    std::vector<Keys> results;
    for (const size_t key : candidates_) {
      if (attribute(key).is_period) results.push_back(Improve({key}));
    }
    if (results.empty()) return Improve({});
    return *std::ranges::min_element(results, {}, [&](const Keys& keys) { return Score(keys); });
  }

  Clustering Describe(const Keys& present, const Keys& keys) {
    Clustering clustering{facets_.fact};
    if (keys.empty()) return clustering;
    for (const size_t key : keys) {
      const Attribute& one = attribute(key);
      clustering.keys.push_back({one.index, one.index ? "" : KeySql(*facets_.fact, one)});
    }
    for (const size_t key : candidates_) {
      const Attribute& period = attribute(key);
      if (period.is_period && period.index && period.values < attribute(keys[0]).values)
        clustering.period_indexes.push_back(*period.index);
    }
    std::vector<double> gains = costs_.CostOfEach(slices_, InPartitions(present));
    const std::vector<double> after = costs_.CostOfEach(slices_, InPartitions(keys));
    for (size_t i = 0; i < gains.size(); ++i) gains[i] /= after[i];
    clustering.mean_gain = MeanCost(present) / MeanCost(keys);
    clustering.best_gain = std::ranges::max(gains);
    clustering.worst_gain = std::ranges::min(gains);
    clustering.cell_rows = costs_.CellRows(InPartitions(keys));
    clustering.added_bytes = costs_.AddedBytes(keys) - costs_.AddedBytes(present);
    clustering.coarsens_order = !facets_.fact->sort_key.empty() && keys[0] != facets_.order;
    return clustering;
  }

  const Facets& facets_;
  const std::vector<Slice> slices_;
  OrderCosts costs_;
  Keys candidates_;
  Keys partition_;
  std::vector<double> unclustered_;  // The cost of each slice.
};

bool MayGain(const TableProfile& fact, std::span<const Relationship> relationships,
             std::span<const QueryShape> queries) {
  if (fact.rows < kMinClusteredRows || fact.sample_rows() == 0) return false;
  // A dimension is looked up by its key, in whose order it should stay.
  if (std::ranges::count(relationships, &fact, &Relationship::dimension) > 0) return false;
  if (!queries.empty())
    return std::ranges::any_of(queries, [&](const auto& query) { return Dominates(fact, query); });
  // A side table, such as a dimension's history, is read beside a fact that takes most of the time.
  return std::ranges::none_of(relationships, [&](const Relationship& own) {
    return own.fact == &fact && std::ranges::any_of(relationships, [&](const Relationship& other) {
             return other.dimension == own.dimension &&
                    other.fact->rows > kMinRatioToSideTable * fact.rows;
           });
  });
}

}  // namespace

absl::StatusOr<std::vector<Clustering>> ChooseClusterings(
    Connection& connection, std::span<const TableProfile> tables,
    std::span<const Relationship> relationships, std::span<const QueryShape> queries,
    std::span<const IndexCandidate> advised) {
  std::vector<Clustering> clusterings;
  for (const TableProfile& fact : tables) {
    if (!MayGain(fact, relationships, queries)) continue;
    const absl::StatusOr<Facets> facets = ReadFacets(connection, fact, relationships, queries);
    STARBIT_TRY(facets.status());
    std::vector<Slice> slices =
        queries.empty() ? LikelySlices(*facets, advised) : SlicesOfQueries(*facets, queries);
    clusterings.push_back(KeySearch(*facets, std::move(slices), advised).Choose());
    STARBIT_TRY(CheckInterrupt());
  }
  return clusterings;
}

}  // namespace starbit::tools::advise
