#include "query/exec/scan/attribute_gatherer.h"

#include <algorithm>

#include "query/catalog/snapshot_catalog.h"
#include "query/exec/scan/matching_keys.h"
#include "query/plan/scan_tree.h"

namespace starbit {

AttributeGatherer::AttributeGatherer(const ScanInput& input, const std::vector<ColumnId>& outputs,
                                     bool reads_indexes) {
  const SnapshotCatalog catalog(input.snapshot());
  std::vector<ColumnId> layout;
  std::vector<ColumnId> others;
  for (const ColumnId column : outputs) {
    const Index* index = reads_indexes
                             ? FindCodedIndex(input.node, column, catalog, input.context.settings)
                             : nullptr;
    (index != nullptr ? layout : others).push_back(column);
    if (index != nullptr) fact_columns_.push_back(kFirstIndexColumn + index->schema.id);
  }
  for (const ColumnId column : AddSteps(input, others)) {
    layout.push_back(column);
    fact_columns_.push_back(input.SourceOf(column).value());
  }
  const auto position_of = [&](ColumnId column) -> size_t {
    return std::find(layout.begin(), layout.end(), column) - layout.begin();
  };
  for (Step& step : steps_) {
    for (const ColumnId column : step.dimension->foreign_key) {
      step.key_positions.push_back(position_of(column));
    }
    layout.insert(layout.end(), step.columns.begin(), step.columns.end());
  }
  for (const ColumnId column : outputs) output_positions_.push_back(position_of(column));
}

std::vector<ColumnId> AttributeGatherer::AddSteps(const ScanInput& input,
                                                  const std::vector<ColumnId>& outputs) {
  std::vector<ColumnId> needed;
  const auto need = [&](ColumnId column) {
    if (std::count(needed.begin(), needed.end(), column) == 0) needed.push_back(column);
  };
  for (const ColumnId column : outputs) {
    if (input.SourceOf(column)) need(column);
  }
  for (const Dimension& dimension : input.node.dimensions) {
    const size_t position = steps_.size();
    steps_.push_back({input.Of(dimension), &dimension});
    std::vector<ColumnId> columns = AddSteps(input.Of(dimension), outputs);
    if (columns.empty()) {
      steps_.pop_back();
      continue;
    }
    steps_[position].columns = std::move(columns);
    std::for_each(dimension.foreign_key.begin(), dimension.foreign_key.end(), need);
  }
  return needed;
}

Status AttributeGatherer::Load() {
  for (Step& step : steps_) {
    const Snapshot& snapshot = step.input.snapshot();
    const Table& table = step.input.table();
    const WorkContext& work = step.input.context.work;
    STARBIT_ASSIGN_OR_RETURN(step.keys, GetDimensionKeys(snapshot, table, work));
    if (step.dimension->keeps_unmatched && step.input.IsFiltered()) {
      STARBIT_ASSIGN_OR_RETURN(step.matching, FindMatchingKeys(step.input));
    }
    if (const ExprPtr& key = step.dimension->null_key;
        key != nullptr && (step.matching == nullptr || step.matching->Contains(key->value))) {
      step.keys->lookup->Find({{Vector::Repeat(key->value, 1)}}, &step.slot_of_null.emplace());
    }
    for (const ColumnId column : step.columns) {
      STARBIT_RETURN_IF_ERROR(step.input.context.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(step.attributes.emplace_back(),
                               GetDimensionAttribute(snapshot, table, step.keys,
                                                     step.input.SourceOf(column).value(), work));
    }
  }
  return OkStatus();
}

void AttributeGatherer::Apply(Chunk& chunk) const {
  std::vector<Vector> picked;
  for (const Step& step : steps_) {
    for (const size_t position : step.key_positions) picked.push_back(chunk.columns[position]);
    const Buffer slot_memory(chunk.rows * sizeof(uint32_t));
    auto* slots = slot_memory.as<uint32_t>();
    step.keys->lookup->Find(picked, slots);
    if (step.matching != nullptr) {
      const Buffer found(chunk.rows);
      step.matching->Test(picked, found.as<uint8_t>());
      const uint32_t missing = step.keys->lookup->missing();
      for (size_t i = 0; i < chunk.rows; ++i) slots[i] = found.as<bool>()[i] ? slots[i] : missing;
    }
    for (size_t i = 0; step.slot_of_null && i < chunk.rows; ++i) {
      if (picked[0].IsNull(i)) slots[i] = *step.slot_of_null;
    }
    for (const auto& attribute : step.attributes) {
      chunk.columns.push_back(attribute->Gather({slots, chunk.rows}));
    }
    picked.clear();
  }
  picked.reserve(output_positions_.size());
  for (const size_t position : output_positions_) picked.push_back(chunk.columns[position]);
  chunk.columns = std::move(picked);
}

}  // namespace starbit
