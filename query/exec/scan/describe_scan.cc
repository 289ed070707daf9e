#include "query/exec/scan/describe_scan.h"

#include <absl/strings/str_join.h>

#include "query/catalog/snapshot_catalog.h"
#include "query/exec/scan/cell_scan.h"
#include "query/exec/scan/unused_indexes.h"
#include "query/plan/describe_node.h"
#include "query/plan/scan_tree.h"

namespace starbit {
namespace {

using Lines = std::vector<std::string>;

std::string DescribePaths(const PathsUsed& used) {
  std::vector<std::string> names;
  if ((used.paths & kPrimaryIndexPath) != 0) names.emplace_back("primary index");
  if ((used.paths & kMinMaxPath) != 0) names.emplace_back("min/max");
  for (const auto& [index, path] : used.indexes) {
    names.push_back(StrCat(path == kKeyIndexPath ? "star transformation on " : "", "index ",
                           QuoteName(index->schema.name)));
  }
  if ((used.paths & kKeyHashPath) != 0) names.emplace_back("key hashes");
  if ((used.paths & kColumnScanPath) != 0) names.emplace_back("column scan");
  if ((used.paths & kKeyScanPath) != 0) names.emplace_back("key scan");
  return names.empty() ? "" : StrCat(" via ", absl::StrJoin(names, ", "));
}

std::string DescribeDimension(const ScanInput& input, const Dimension& dimension) {
  const Plan& plan = input.context.plan;
  const TableSchema& schema = input.Of(dimension).table().schema;
  const std::string& alias = dimension.scan->alias;
  std::vector<std::string> equalities;
  for (size_t i = 0; i < dimension.foreign_key.size(); ++i) {
    std::string key = plan.columns[dimension.foreign_key[i]].name;
    if (dimension.null_key != nullptr) {
      key = StrCat("coalesce(", key, ", ", DescribeExpr(*dimension.null_key, plan), ")");
    }
    equalities.push_back(StrCat(key, " = ", QuoteName(schema.column(schema.primary_key[i]).name)));
  }
  return StrCat(dimension.keeps_unmatched ? "Optional dimension " : "Dimension ",
                QuoteName(schema.name),
                SameName(alias, schema.name) ? "" : " AS " + QuoteName(alias), " ON ",
                absl::StrJoin(equalities, " AND "));
}

std::string DescribeFilter(const ScanInput& input, const Expr& predicate) {
  return StrCat("Filter: ", DescribeExpr(predicate, input.context.plan));
}

std::string DescribeCondition(const ScanInput& input, const Condition& condition) {
  if (condition.predicate != nullptr) return DescribeFilter(input, *condition.predicate);
  if (condition.dimension != nullptr) return DescribeDimension(input, *condition.dimension);
  std::vector<std::string> names;
  for (const ColumnId column : condition.columns) {
    names.push_back(QuoteName(input.table().schema.column(column).name));
  }
  return StrCat("Keys from a join: ", absl::StrJoin(names, ", "));
}

// For a table that is not scanned, as when indexes of the fact answer for it.
void ListConditions(const ScanInput& input, const std::string& indent, Lines& lines) {
  for (const auto& filters : {input.Filters(), input.node.joined_filters}) {
    for (const ExprPtr& filter : filters) lines.push_back(indent + DescribeFilter(input, *filter));
  }
  for (const Offers::Keys& offer : input.offers.keys) {
    if (!input.SourcesOf(offer.columns)) continue;
    lines.push_back(
        StrCat(indent, "Keys from a join: ", input.context.plan.columns[offer.columns[0]].name));
  }
  for (const Dimension& dimension : input.node.dimensions) {
    lines.push_back(indent + DescribeDimension(input, dimension));
    ListConditions(input.Of(dimension), indent + "  ", lines);
  }
}

void DescribeConditions(const ScanInput& input, const RowFinder* finder, const std::string& indent,
                        Lines& lines) {
  if (finder == nullptr) return ListConditions(input, indent, lines);
  const std::string deeper = indent + "  ";
  for (size_t i = 0; i < finder->conditions().size(); ++i) {
    const Condition& condition = finder->conditions()[i];
    const PathsUsed& used = finder->paths_used()[i];
    lines.push_back(StrCat(indent, DescribeCondition(input, condition), DescribePaths(used)));
    for (const std::string& line : ExplainUnusedIndexes(input, condition, used)) {
      lines.push_back(deeper + line);
    }
    if (condition.key_source && condition.predicate == nullptr) {
      DescribeConditions(*condition.key_source, condition.key_finder(), deeper, lines);
    }
  }
  for (const Dimension& dimension : input.node.dimensions) {
    if (!dimension.keeps_unmatched) continue;
    lines.push_back(indent + DescribeDimension(input, dimension));
    ListConditions(input.Of(dimension), deeper, lines);
  }
}

}  // namespace

std::vector<std::string> DescribeScan(const ScanInput& input, const RowFinder* finder,
                                      const CellScan* cells) {
  Lines lines;
  DescribeConditions(input, finder, "", lines);
  if (cells != nullptr) std::ranges::move(cells->Describe(), std::back_inserter(lines));
  for (std::string& line : ExplainUnreachedIndexes(input)) lines.push_back(std::move(line));
  for (const ColumnId column : input.node.outputs) {
    const Index* index = FindCodedIndex(input.node, column, SnapshotCatalog(input.snapshot()),
                                        input.context.settings);
    if (index == nullptr || finder == nullptr) continue;
    lines.push_back(StrCat("Reads ", input.context.plan.columns[column].name, " from index ",
                           QuoteName(index->schema.name)));
  }
  if (finder == nullptr || (input.context.profile == nullptr && !input.IsFiltered())) return lines;
  const RowFinder::Coverage coverage = finder->coverage();
  const SharedList<Part>& parts = input.table().parts;
  uint64_t granules = 0;
  for (const Part& part : parts) granules += (part.rows - 1) / part.granule_rows + 1;
  lines.push_back(StrCat("Reads ", coverage.parts, " of ", parts.size(), " parts, ",
                         coverage.granules, " of ", granules, " granules"));
  if (finder->SumsRuns()) lines.emplace_back("Sums runs of rows as it unpacks them");
  return lines;
}

StatusOr<std::vector<std::string>> DescribeScan(const ScanNode& node, const PlanNode* reader,
                                                const ExecContext& context, bool plans_it) {
  const Offers no_offers;
  const ScanInput input{node, no_offers, context};
  if (!plans_it) return DescribeScan(input, nullptr);
  const auto* aggregate = reader != nullptr ? reader->As<AggregateNode>() : nullptr;
  std::optional<SummaryOffer> offer;
  if (aggregate != nullptr && !aggregate->enough_groups)
    offer = {aggregate->groups, aggregate->aggregates};
  STARBIT_ASSIGN_OR_RETURN(const auto cells,
                           CellScan::Plan(input, offer ? &*offer : nullptr, /*only_looks=*/true));
  if (cells->answers_all()) return DescribeScan(input, nullptr, cells.get());
  STARBIT_ASSIGN_OR_RETURN(const auto finder, RowFinder::Plan(input, {}, cells->answered()));
  return DescribeScan(input, finder.get(), cells.get());
}

}  // namespace starbit
