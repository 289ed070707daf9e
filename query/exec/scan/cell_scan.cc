#include "query/exec/scan/cell_scan.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "compute/expr/expr_builder.h"
#include "index/costs.h"
#include "query/catalog/snapshot_catalog.h"
#include "query/exec/projection.h"
#include "query/exec/scan/matching_keys.h"
#include "query/exec/scan/morsel_numbers.h"
#include "query/exec/scan/row_finder.h"

namespace starbit {
namespace {

double CostOf(const Table& table, const AggregateIndex& index) {
  double nanos = 0;
  for (const Part& part : table.parts) {
    const uint32_t cells = part.index(index.id).cells;
    nanos += cells > 0 ? cells * cost::kMergedCell : part.live_rows() * cost::kCountedRow;
  }
  return nanos;
}

std::string CountOf(size_t count, const char* noun) {
  return StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace

CellScan::CellScan(const ScanInput& input, const SummaryOffer* offer)
    : input_(input),
      offer_(offer),
      memory_(input.context.work.memory, "the cells of an aggregate index") {}

StatusOr<std::unique_ptr<CellScan>> CellScan::Plan(const ScanInput& input,
                                                   const SummaryOffer* offer, bool only_looks) {
  std::unique_ptr<CellScan> scan(new CellScan(input, offer));
  scan->ChooseIndex();
  if (!scan->query_) return scan;
  STARBIT_RETURN_IF_ERROR(scan->ChooseParts());
  STARBIT_RETURN_IF_ERROR(scan->LoadDimensions());
  const SharedList<Part>& parts = input.table().parts;
  STARBIT_RETURN_IF_ERROR(input.context.work.ParallelFor(parts.size(), [&](size_t i, size_t) {
    return scan->Select(parts[i], only_looks, scan->selections_[i]);
  }));
  size_t bytes = 0;
  for (const Selection& selection : scan->selections_) {
    const bool is_answered = selection.outcome == Outcome::kAnswered;
    scan->answered_.push_back(is_answered ? 1 : 0);
    if (!is_answered) continue;
    bytes += selection.cells->bytes();
    if (selection.rows.rows > 0) scan->tasks_.push_back(&selection);
    ++input.context.counters.aggregate_index_uses;
  }
  scan->memory_.ResizeUpTo(bytes);
  return scan;
}

void CellScan::ChooseIndex() {
  const Table& table = input_.table();
  const ExecContext& context = input_.context;
  for (const AggregateIndex& index : table.aggregates) {
    if (offer_ == nullptr) {
      reasons_.emplace_back(
          "a join, a subquery or a DISTINCT call stands between this scan and any aggregate");
      continue;
    }
    auto match = MatchCells({input_.node, offer_->groups, offer_->calls}, index, context.plan,
                            SnapshotCatalog(input_.snapshot()), context.settings);
    auto* query = std::get_if<CellQuery>(&match);
    reasons_.push_back(query != nullptr ? "another index is cheaper"
                                        : std::get<std::string>(std::move(match)));
    if (query != nullptr && (!query_ || CostOf(table, index) < CostOf(table, *query_->index)))
      query_ = std::move(*query);
  }
  if (!query_) return;
  finder_.emplace(input_.snapshot(), table, *query_->index, context.work);
  columns_ = IdsOf(query_->columns);
  std::ranges::copy(query_->looked_up_columns, std::back_inserter(columns_));
  if (!query_->filters.empty()) filter_.emplace(MakeAnd(query_->filters), columns_);
  for (const CellQuery::Call& call : query_->calls) {
    states_.emplace_back(call, finder_->layout(), columns_);
    std::ranges::copy(call.measures, std::back_inserter(needed_));
  }
}

// Each replica must read the same rows of a divided part, whatever its caches hold.
Status CellScan::ChooseParts() {
  const SharedList<Part>& parts = input_.table().parts;
  const std::vector<PartShare> shares = SharesOfParts(input_);
  const auto cells_of = [&](size_t i) { return parts[i].index(query_->index->id).cells; };
  selections_.resize(parts.size());
  uint64_t cells = 0;
  const uint64_t room = input_.context.work.memory.RoomForSlices() /
                        (sizeof(Int128) * finder_->layout().first_states.back());
  for (size_t i = 0; i < parts.size(); ++i) {
    Outcome& outcome = selections_[i].outcome;
    if (cells_of(i) == 0) {
      outcome = Outcome::kNoCells;
    } else if (shares[i].end - shares[i].begin != MorselsOf(parts[i].rows)) {
      outcome = Outcome::kDivided;
    } else if (cells + cells_of(i) > room) {
      outcome = Outcome::kUncorrected;
    } else {
      cells += cells_of(i);
    }
  }
  if (cells <= cost::kFewCells || !input_.IsFiltered()) return OkStatus();

  // A narrow filter may leave fewer rows than there are cells. This plan counts as no use.
  const ExecContext& real = input_.context;
  QueryCounters counters;
  const ExecContext trial{real.plan, real.settings, real.work, counters, real.snapshot};
  STARBIT_ASSIGN_OR_RETURN(const auto finder,
                           RowFinder::Plan({input_.node, input_.offers, trial}, {}));
  for (size_t i = 0, task = 0; i < parts.size(); ++i) {
    double rows = 0;
    for (; task < finder->tasks() && &finder->RowsOf(task).part == &parts[i]; ++task)
      rows = finder->RowsOf(task).access.estimated_rows;
    if (selections_[i].outcome == Outcome::kAnswered &&
        rows * cost::kCountedRow < cells_of(i) * cost::kTestedCell) {
      selections_[i].outcome = Outcome::kRowsAreCheaper;
    }
  }
  return OkStatus();
}

Status CellScan::LoadDimensions() {
  for (const Dimension* dimension : query_->looked_up) {
    std::shared_ptr<const KeySet>& keys = matching_.emplace_back();
    if (dimension->keeps_unmatched) continue;
    STARBIT_ASSIGN_OR_RETURN(keys, FindMatchingKeys(input_.Of(*dimension)));
  }
  if (query_->looked_up_columns.empty()) return OkStatus();
  return gatherer_.emplace(input_, query_->looked_up_columns, /*reads_indexes=*/false).Load();
}

void CellScan::KeepMatched(const Cells& cells, std::vector<uint32_t>& chosen) const {
  for (const size_t attribute : query_->matched) {
    const std::vector<uint8_t>& unmatched = cells.unmatched[attribute];
    if (!unmatched.empty())
      std::erase_if(chosen, [&](uint32_t cell) { return unmatched[cell] != 0; });
  }
  for (size_t i = 0; i < matching_.size(); ++i) {
    if (matching_[i] == nullptr) continue;
    std::vector<Vector> key;
    for (const ColumnId column : query_->looked_up[i]->foreign_key)
      key.push_back(cells.rows.columns[finder_->layout().WitnessOf(*input_.SourceOf(column))]);
    const Buffer found(cells.rows.rows);
    matching_[i]->Test(key, found.as<uint8_t>());
    std::erase_if(chosen, [&](uint32_t cell) { return found.as<uint8_t>()[cell] == 0; });
  }
}

Chunk CellScan::ColumnsOf(const Cells& cells, RowSpan chosen) const {
  const auto take = [&](size_t position) {
    const Vector& all = cells.rows.columns[position];
    return chosen.size() == all.size() ? all : all.Take(chosen);
  };
  Chunk rows{.rows = chosen.size()};
  for (const ScanColumn& column : query_->columns) rows.columns.push_back(take(column.source));
  if (!gatherer_) return rows;
  Chunk looked_up{.rows = chosen.size()};
  for (const ColumnId column : gatherer_->fact_columns())
    looked_up.columns.push_back(take(finder_->layout().WitnessOf(column)));
  gatherer_->Apply(looked_up);
  std::ranges::move(looked_up.columns, std::back_inserter(rows.columns));
  return rows;
}

Status CellScan::Select(const Part& part, bool only_looks, Selection& selection) const {
  if (selection.outcome != Outcome::kAnswered) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(selection.cells, finder_->Find(part, needed_, only_looks));
  if (selection.cells == nullptr) {
    selection.outcome = Outcome::kUncorrected;
    return OkStatus();
  }
  const Cells& cells = *selection.cells;
  std::vector<uint32_t>& chosen = selection.chosen;
  chosen.resize(cells.rows.rows);
  std::iota(chosen.begin(), chosen.end(), 0);
  KeepMatched(cells, chosen);
  if (chosen.empty()) return OkStatus();
  selection.rows = ColumnsOf(cells, chosen);
  if (filter_) {
    const Buffer memory(chosen.size() * sizeof(uint32_t));
    // The rows may meet the conditions in an order in which none fails.
    const StatusOr<size_t> count = filter_->Select(selection.rows, memory.as<uint32_t>());
    if (!count.ok()) {
      selection.outcome = Outcome::kFilterFailed;
      return OkStatus();
    }
    const RowSpan passed(memory.as<uint32_t>(), *count);
    if (passed.size() < chosen.size()) selection.rows = selection.rows.Take(passed);
    for (size_t i = 0; i < passed.size(); ++i) chosen[i] = chosen[passed[i]];
    chosen.resize(passed.size());
  }
  if (chosen.size() == cells.rows.rows) chosen.clear();
  return OkStatus();
}

bool CellScan::answers_all() const {
  return !answered_.empty() && std::ranges::count(answered_, 0) == 0;
}

Status CellScan::Run(size_t task, size_t worker) const {
  STARBIT_RETURN_IF_ERROR(input_.context.CheckRunning());
  const auto& [outcome, cells, chosen, rows] = *tasks_[task];
  SummaryOffer::Summary summary{.rows = {.rows = rows.rows}, .summed_rows = rows.rows};
  for (const ColumnId output : input_.node.outputs) {
    const size_t position = PositionOf(output, columns_);
    summary.rows.columns.push_back(position < columns_.size() ? rows.columns[position] : Vector());
  }
  for (const CellStates& states : states_)
    STARBIT_RETURN_IF_ERROR(states.AppendTo(summary.states, *cells, chosen, rows));
  input_.context.counters.rows_read += rows.rows;
  return offer_->take(summary, worker);
}

std::vector<std::string> CellScan::Describe() const {
  constexpr std::array kWhyNot = {
      "",
      "there are no cells",
      "reading the selected rows is cheaper",
      "the cells cannot be corrected until OPTIMIZE, or need a higher memory_limit",
      "the scan is divided among replicas",
      "a filter fails for a cell"};
  std::vector<std::string> lines;
  for (size_t i = 0; i < reasons_.size(); ++i) {
    const AggregateIndex& index = input_.table().aggregates[i];
    const std::string name = QuoteName(index.name);
    if (!query_ || query_->index != &index || selections_.empty()) {
      lines.push_back(StrCat("Not using ", name, ": ",
                             input_.table().parts.empty() ? "the table is empty" : reasons_[i]));
      continue;
    }
    std::array<size_t, kWhyNot.size()> parts = {};
    size_t cells = 0;
    for (const Selection& selection : selections_) ++parts[static_cast<size_t>(selection.outcome)];
    for (const Selection* selection : tasks_) cells += selection->rows.rows;
    if (parts[0] > 0) {
      lines.push_back(StrCat("Reads ", CountOf(cells, "cell"), " of aggregate index ", name,
                             ", for ", parts[0], " of ", CountOf(selections_.size(), "part")));
    }
    for (size_t why = 1; why < parts.size(); ++why) {
      if (parts[why] > 0)
        lines.push_back(
            StrCat("Not using ", name, " in ", CountOf(parts[why], "part"), ": ", kWhyNot[why]));
    }
  }
  return lines;
}

}  // namespace starbit
