#include "query/exec/join/tile_condition.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"
#include "query/exec/join/pair_columns.h"

namespace starbit {

TileCondition::TileCondition(const ExprPtr& condition, const JoinLayout& layout)
    : evaluator_(Compile(condition, layout)) {}

Evaluator TileCondition::Compile(const ExprPtr& condition, const JoinLayout& layout) {
  const std::array<std::span<const ColumnId>, 2> sides = {layout.probe.columns(),
                                                          layout.build.columns()};
  // The id of an input is twice its position, plus its side.
  std::array<std::vector<ExprPtr>, 2> parts;
  const ExprPtr rest = ReplaceNodes(condition, [&](const ExprPtr& part) -> ExprPtr {
    const std::vector<ColumnId> columns = ColumnsOf(*part);
    if (columns.empty()) return part;
    const size_t side = HasColumn(sides[0], columns[0]) ? 0 : 1;
    const auto is_of_side = [&](ColumnId id) { return HasColumn(sides[side], id); };
    if (!std::all_of(columns.begin(), columns.end(), is_of_side) || CanFail(*part)) return nullptr;
    std::vector<ExprPtr>& known = parts[side];
    const auto same = [&](const ExprPtr& other) { return SameExpr(*other, *part); };
    const size_t position = std::find_if(known.begin(), known.end(), same) - known.begin();
    if (position == known.size()) known.push_back(part);
    return MakeColumn(static_cast<ColumnId>(2 * position + side), part->type);
  });
  std::vector<ColumnId> ids;
  for (const size_t side : {0, 1}) {
    for (const ExprPtr& part : parts[side]) {
      ids.push_back(static_cast<ColumnId>(2 * inputs_[side].size() + side));
      inputs_[side].emplace_back(part, sides[side]);
    }
  }
  return {rest, ids};
}

StatusOr<Chunk> TileCondition::InputsOf(size_t side, const Chunk& rows) const {
  Chunk inputs{.rows = rows.rows};
  for (const Evaluator& input : inputs_[side]) {
    STARBIT_ASSIGN_OR_RETURN(const Vector values, input.Evaluate(rows));
    inputs.columns.push_back(values.Flatten());
  }
  return inputs;
}

StatusOr<size_t> TileCondition::Select(const Tile& tile, size_t outer_side, uint32_t outer_row,
                                       uint32_t* rows) const {
  Chunk beside{.rows = tile[1 - outer_side].rows};
  beside.columns.reserve(inputs_[0].size() + inputs_[1].size());
  for (const size_t side : {0, 1}) {
    for (const Vector& input : tile[side].columns) {
      beside.columns.push_back(side == outer_side ? RepeatRow(input, outer_row, beside.rows)
                                                  : input);
    }
  }
  return evaluator_.Select(beside, rows);
}

}  // namespace starbit
