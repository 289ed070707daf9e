#include "query/exec/scan/scan_input.h"

#include <algorithm>

namespace starbit {

std::optional<ColumnId> ScanInput::SourceOf(ColumnId column) const {
  for (const ScanColumn& own : node.columns) {
    if (own.id == column) return own.source;
  }
  return std::nullopt;
}

std::optional<std::vector<ColumnId>> ScanInput::SourcesOf(std::span<const ColumnId> columns) const {
  std::vector<ColumnId> sources;
  for (const ColumnId column : columns) {
    const std::optional<ColumnId> source = SourceOf(column);
    if (!source || source == kRowLocatorColumn) return std::nullopt;
    sources.push_back(*source);
  }
  return sources;
}

std::vector<ExprPtr> ScanInput::Filters() const {
  std::vector<ExprPtr> filters = node.filters;
  for (const ExprPtr& filter : offers.filters) {
    if (SourcesOf(ColumnsOf(*filter))) filters.push_back(filter);
  }
  return filters;
}

bool ScanInput::IsFiltered() const {
  return !Filters().empty() || !node.joined_filters.empty() ||
         std::any_of(offers.keys.begin(), offers.keys.end(),
                     [&](const Offers::Keys& offer) { return SourcesOf(offer.columns); }) ||
         std::any_of(node.dimensions.begin(), node.dimensions.end(),
                     [](const Dimension& dimension) { return !dimension.keeps_unmatched; });
}

ScanInput ScanInput::Of(const Dimension& dimension) const {
  // Under a left join, a filter would turn matches into padded rows.
  static const Offers kNone;
  return {*dimension.scan, dimension.keeps_unmatched ? kNone : offers, context};
}

}  // namespace starbit
