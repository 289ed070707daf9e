#include <absl/strings/str_join.h>

#include "query/exec/profile.h"
#include "query/exec/scan/row_finder.h"
#include "query/exec/scan/scan.h"
#include "query/plan/describe_node.h"

namespace starbit {
namespace {

using Lines = std::vector<std::string>;

// With no part to choose for, the path that a first part would take.
uint8_t PathsOf(const Condition& condition, const Table& table) {
  if (!table.parts.empty()) return condition.paths_used;
  if (condition.lookup) return kIndexPath;
  return condition.key_index != nullptr ? kKeyIndexPath : kScanPath;
}

std::string DescribePaths(const Condition& condition, const Table& table) {
  const uint8_t paths = PathsOf(condition, table);
  std::vector<std::string> names;
  if ((paths & kPrimaryIndexPath) != 0) names.emplace_back("primary index");
  if ((paths & kMinMaxPath) != 0) names.emplace_back("min/max");
  if ((paths & kIndexPath) != 0) {
    std::vector<const Index*> indexes;
    condition.lookup->ListIndexes(indexes);
    for (const Index* index : indexes) names.push_back("index " + QuoteName(index->schema.name));
  }
  if ((paths & kKeyIndexPath) != 0) {
    names.push_back("star transformation on index " + QuoteName(condition.key_index->schema.name));
  }
  if ((paths & kScanPath) != 0) {
    names.emplace_back(condition.is_predicate() ? "column scan" : "key scan");
  }
  if (names.empty()) return "";
  const bool passed_over = (condition.lookup || condition.key_index != nullptr) &&
                           (paths & (kIndexPath | kKeyIndexPath)) == 0;
  return StrCat(" via ", absl::StrJoin(names, ", "),
                passed_over ? " (cheaper than its index)" : "");
}

std::string DescribeDimension(const ScanInput& input, const Dimension& dimension) {
  const TableSchema& schema = input.Of(dimension).table().schema;
  const std::string& alias = dimension.scan->alias;
  std::vector<std::string> equalities;
  for (size_t i = 0; i < dimension.foreign_key.size(); ++i) {
    equalities.push_back(StrCat(input.context.plan.columns[dimension.foreign_key[i]].name, " = ",
                                QuoteName(schema.column(schema.primary_key[i]).name)));
  }
  return StrCat(dimension.keeps_unmatched ? "Optional dimension " : "Dimension ",
                QuoteName(schema.name),
                SameName(alias, schema.name) ? "" : " AS " + QuoteName(alias), " ON ",
                absl::StrJoin(equalities, " AND "));
}

// For a dimension that is not scanned, because indexes of the fact answer for it.
void ListConditions(const ScanInput& input, const std::string& indent, Lines& lines) {
  for (const ExprPtr& filter : input.node.filters) {
    lines.push_back(StrCat(indent, "Filter: ", DescribeExpr(*filter, input.context.plan)));
  }
  for (const Dimension& dimension : input.node.dimensions) {
    lines.push_back(indent + DescribeDimension(input, dimension));
    ListConditions(input.Of(dimension), indent + "  ", lines);
  }
}

StatusOr<RowFinder::Coverage> DescribeConditions(const ScanInput& input, const std::string& indent,
                                                 Lines& lines) {
  STARBIT_ASSIGN_OR_RETURN(const auto finder, RowFinder::Plan(input, {}));
  const Table& table = input.table();
  for (const Condition& condition : finder->conditions()) {
    const std::string paths = DescribePaths(condition, table);
    if (condition.is_predicate()) {
      lines.push_back(StrCat(
          indent, "Filter: ", DescribeExpr(*condition.predicate, input.context.plan), paths));
      continue;
    }
    lines.push_back(StrCat(indent, DescribeDimension(input, *condition.dimension), paths));
    if (condition.lookup_suffices && PathsOf(condition, table) == kIndexPath) {
      ListConditions(*condition.key_source, indent + "  ", lines);
    } else {
      STARBIT_RETURN_IF_ERROR(
          DescribeConditions(*condition.key_source, indent + "  ", lines).status());
    }
  }
  for (const Dimension& dimension : input.node.dimensions) {
    if (!dimension.keeps_unmatched) continue;
    lines.push_back(indent + DescribeDimension(input, dimension));
    STARBIT_RETURN_IF_ERROR(DescribeConditions(input.Of(dimension), indent + "  ", lines).status());
  }
  return finder->coverage();
}

}  // namespace

StatusOr<std::vector<std::string>> DescribeScan(const ScanNode& node, const ExecContext& context,
                                                const OperatorProfile* profile) {
  Lines lines;
  const Offers no_offers;
  const ScanInput input{node, no_offers, context};
  STARBIT_ASSIGN_OR_RETURN(RowFinder::Coverage coverage, DescribeConditions(input, "", lines));
  if (profile == nullptr && !input.IsFiltered()) return lines;
  if (profile != nullptr) coverage = {profile->parts, profile->granules};
  const std::vector<Part>& parts = input.table().parts;
  uint64_t granules = 0;
  for (const Part& part : parts) granules += (part.rows - 1) / part.granule_rows + 1;
  lines.push_back(StrCat("Reads ", coverage.parts, " of ", parts.size(), " parts, ",
                         coverage.granules, " of ", granules, " granules"));
  return lines;
}

}  // namespace starbit
