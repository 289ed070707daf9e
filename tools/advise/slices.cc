#include "tools/advise/slices.h"

#include <algorithm>
#include <random>

namespace starbit::tools::advise {
namespace {

// The sources that the query reaches from source `from` along `path`.
std::vector<size_t> SourcesAlong(const QueryShape& query, size_t from,
                                 std::span<const Relationship* const> path) {
  if (path.empty()) return {from};
  std::vector<size_t> reached;
  for (size_t to = 0; to < query.sources.size(); ++to) {
    if (!Joins(query, from, *path[0], to)) continue;
    for (const size_t end : SourcesAlong(query, to, path.subspan(1))) reached.push_back(end);
  }
  return reached;
}

Slice SliceOf(const Facets& facets, const QueryShape& query, size_t source) {
  Slice slice;
  const auto note = [&](size_t attribute, QueryUsage::Column column) {
    if (std::ranges::count(query.usage.filtered, column) == 0) return;
    slice.push_back({attribute, std::ranges::count(query.usage.looked_up, column) == 0});
  };
  for (size_t i = 0; i < facets.attributes.size(); ++i) {
    const Attribute& attribute = facets.attributes[i];
    if (i == facets.order) {
      for (const size_t column : facets.in_order) note(i, {source, column});
    } else if (attribute.index) {
      for (const size_t owner : SourcesAlong(query, source, attribute.index->path))
        note(i, {owner, attribute.index->column});
    } else if (attribute.grain.empty()) {
      note(i, {source, attribute.root});
    }
  }
  return slice;
}

// How likely a filter on it is, beside the others of its facet.
double Likelihood(const Facets& facets, size_t position, std::span<const IndexCandidate> advised) {
  constexpr double kOutsideHierarchy = 0.2;
  const Attribute& attribute = facets.attributes[position];
  if (position == facets.order) return 1;
  if (attribute.is_period) {
    const auto is_same = [&](const Attribute& other) {
      return other.facet == attribute.facet && other.codes == attribute.codes;
    };
    const auto earlier = std::span(facets.attributes).first(position);
    return std::ranges::any_of(earlier, is_same) ? 0 : 1;
  }
  if (!IsIndexed(facets, attribute, advised))
    return !attribute.index && attribute.is_in_hierarchy ? 1 : 0;
  return attribute.is_in_hierarchy ? 1 : kOutsideHierarchy;
}

}  // namespace

bool IsIndexed(const Facets& facets, const Attribute& attribute,
               std::span<const IndexCandidate> advised) {
  if (!attribute.grain.empty()) return false;
  const IndexCandidate index =
      attribute.index.value_or(IndexCandidate{facets.fact, {}, attribute.root});
  return index.exists() ||
         std::ranges::any_of(advised, [&](const auto& other) { return other.IsSameAs(index); });
}

bool Dominates(const TableProfile& fact, const QueryShape& query) {
  const auto is_much_larger = [&](const TableProfile* other) {
    return other->rows > 4 * fact.rows;
  };
  return std::ranges::count(query.sources, &fact) > 0 &&
         std::ranges::none_of(query.sources, is_much_larger);
}

std::vector<Slice> SlicesOfQueries(const Facets& facets, std::span<const QueryShape> queries) {
  std::vector<Slice> slices;
  for (const QueryShape& query : queries) {
    if (!Dominates(*facets.fact, query)) continue;
    for (size_t source = 0; source < query.sources.size(); ++source) {
      if (query.sources[source] == facets.fact) slices.push_back(SliceOf(facets, query, source));
    }
  }
  return slices;
}

std::vector<Slice> LikelySlices(const Facets& facets, std::span<const IndexCandidate> advised) {
  constexpr size_t kSlices = 400;
  constexpr double kMaxChanceOfFacet = 0.5;
  constexpr double kMaxFiltersPerSlice = 2;
  std::vector<double> likelihoods;
  std::vector<double> of_facet(facets.shares.size());
  for (size_t i = 0; i < facets.attributes.size(); ++i) {
    likelihoods.push_back(Likelihood(facets, i, advised));
    of_facet[facets.attributes[i].facet] += likelihoods.back();
  }
  double facet_count = 0;
  for (const double sum : of_facet) facet_count += std::min(sum, 1.0);
  const double chance =
      std::min(kMaxChanceOfFacet, kMaxFiltersPerSlice / std::max(facet_count, 1.0));

  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the advice must be repeatable.
  std::vector<Slice> slices(kSlices);
  for (Slice& slice : slices) {
    for (size_t facet = 0; facet < of_facet.size(); ++facet) {
      const double unit = static_cast<double>(random()) / (std::mt19937::max() + 1.0);
      double draw = unit / chance * std::max(of_facet[facet], 1.0);
      for (size_t i = 0; i < likelihoods.size() && draw >= 0; ++i) {
        if (facets.attributes[i].facet != facet) continue;
        draw -= likelihoods[i];
        if (draw < 0) slice.push_back({i});
      }
    }
  }
  return slices;
}

}  // namespace starbit::tools::advise
