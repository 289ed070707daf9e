#include "query/exec/join/pair_columns.h"

#include <algorithm>

#include "compute/expr/expr_builder.h"

namespace starbit {
namespace {

bool IsEveryRow(RowSpan rows, size_t size) {
  if (rows.size() != size) return false;
  uint32_t differences = 0;
  for (uint32_t i = 0; i < size; ++i) differences |= rows[i] ^ i;
  return differences == 0;
}

// Strings come out as codes into the build column, which later operators can group by.
bool ComesAsCodes(const Vector& column) {
  return !column.is_dictionary() && column.type().representation() == Representation::kString;
}

Vector TakeBuildRows(const std::shared_ptr<const Vector>& column, RowSpan rows) {
  if (!ComesAsCodes(*column)) return column->Take(rows);
  Vector coded(column, rows.size());
  std::copy(rows.begin(), rows.end(), coded.mutable_codes());
  return coded;
}

Vector RepeatRows(const Vector& column, std::span<const OuterRun> runs, size_t size) {
  const auto fill = [&]<typename T>(const T* values, T* out) {
    for (const auto [row, length] : runs) out = std::fill_n(out, length, T(values[row]));
  };
  if (column.is_dictionary()) {
    Vector result(column.dictionary(), size);
    fill(column.codes(), result.mutable_codes());
    return result;
  }
  Vector result(column.type(), size);
  VisitRepresentation(column.type(),
                      [&]<typename T>(T) { fill(column.data<T>(), result.mutable_data<T>()); });
  result.RetainStringsOf(column);
  if (std::ranges::any_of(runs, [&](OuterRun run) { return column.IsNull(run.row); })) {
    fill(column.nulls(), result.mutable_nulls());
  }
  return result;
}

Vector RepeatBuildRows(const std::shared_ptr<const Vector>& column, std::span<const OuterRun> runs,
                       size_t size) {
  if (!ComesAsCodes(*column)) return RepeatRows(*column, runs, size);
  Vector coded(column, size);
  uint32_t* codes = coded.mutable_codes();
  for (const auto [row, length] : runs) codes = std::fill_n(codes, length, row);
  return coded;
}

}  // namespace

Vector RepeatRow(const Vector& column, uint32_t row, size_t size) {
  return RepeatRows(column, {{{row, static_cast<uint32_t>(size)}}}, size);
}

PairColumns::PairColumns(std::span<const ColumnId> columns, const JoinLayout& layout,
                         const Chunk& build) {
  for (const ColumnId id : columns) {
    Source& source = sources_.emplace_back();
    source.type = layout.plan.columns[id].type;
    if (HasColumn(layout.probe.columns(), id)) {
      source.probe_column = PositionOf(id, layout.probe.columns());
    } else if (HasColumn(layout.build.columns(), id)) {
      source.build_column = std::make_shared<const Vector>(
          build.rows == 0 ? Vector() : build.columns[PositionOf(id, layout.build.columns())]);
    }
  }
}

Chunk PairColumns::Gather(const Chunk& probe, RowSpan probe_rows, RowSpan build_rows) const {
  Chunk result{.rows = std::max(probe_rows.size(), build_rows.size())};
  result.columns.reserve(sources_.size());
  const bool whole_probe = IsEveryRow(probe_rows, probe.rows);
  for (const Source& source : sources_) {
    if ((source.build_column != nullptr ? build_rows : probe_rows).empty()) {
      result.columns.push_back(Vector::Repeat(Value::Null(source.type), result.rows));
    } else if (source.build_column != nullptr) {
      result.columns.push_back(TakeBuildRows(source.build_column, build_rows));
    } else {
      const Vector& column = probe.columns[source.probe_column];
      result.columns.push_back(whole_probe ? column : column.Take(probe_rows));
    }
  }
  return result;
}

void PairColumns::GatherRuns(const Chunk& probe, size_t outer_side, std::span<const OuterRun> runs,
                             RowSpan inner_rows, Chunk& result) const {
  const bool has_inner_side = !result.columns.empty();
  result.columns.resize(sources_.size());
  result.rows = inner_rows.size();
  for (size_t i = 0; i < sources_.size(); ++i) {
    const std::shared_ptr<const Vector>& build = sources_[i].build_column;
    const auto of_probe = [&]() -> const Vector& {
      return probe.columns[sources_[i].probe_column];
    };
    if ((build != nullptr) == (outer_side == 1)) {
      result.columns[i] = build != nullptr ? RepeatBuildRows(build, runs, result.rows)
                                           : RepeatRows(of_probe(), runs, result.rows);
    } else if (!has_inner_side) {
      result.columns[i] =
          build != nullptr ? TakeBuildRows(build, inner_rows) : of_probe().Take(inner_rows);
    }
  }
}

Chunk PairColumns::WithMatches(const Chunk& probe, RowSpan build_rows) const {
  Chunk result{.rows = probe.rows};
  result.columns.reserve(sources_.size());
  for (const Source& source : sources_) {
    result.columns.push_back(source.build_column != nullptr
                                 ? source.build_column->TakeOrNull(build_rows)
                                 : probe.columns[source.probe_column]);
  }
  return result;
}

bool PairColumns::HasBuildText() const {
  return std::any_of(sources_.begin(), sources_.end(), [](const Source& source) {
    return source.build_column != nullptr &&
           source.type.representation() == Representation::kString;
  });
}

Chunk PairColumns::WithMarks(const Chunk& probe, const Vector& marks) const {
  Chunk result{.rows = probe.rows};
  for (const Source& source : sources_) {
    result.columns.push_back(source.probe_column == kMark ? marks
                                                          : probe.columns[source.probe_column]);
  }
  return result;
}

std::optional<PairExpr> PairExpr::AllOf(std::vector<ExprPtr> conjuncts, const JoinLayout& layout,
                                        const Chunk& build) {
  if (conjuncts.empty()) return std::nullopt;
  return PairExpr(MakeAnd(std::move(conjuncts)), layout, build);
}

StatusOr<Vector> PairExpr::Evaluate(const Chunk& probe, Pairs pairs) const {
  return evaluator_.Evaluate(columns_.Gather(probe, pairs));
}

Status PairExpr::Select(const Chunk& probe, Pairs& pairs) const {
  if (pairs.count == 0) return OkStatus();
  const Buffer buffer(pairs.count * sizeof(uint32_t));
  auto* selected = buffer.as<uint32_t>();
  STARBIT_ASSIGN_OR_RETURN(const size_t kept,
                           evaluator_.Select(columns_.Gather(probe, pairs), selected));
  for (size_t i = 0; kept < pairs.count && i < kept; ++i) {
    pairs.probe_rows[i] = pairs.probe_rows[selected[i]];
    pairs.build_rows[i] = pairs.build_rows[selected[i]];
  }
  pairs.count = kept;
  return OkStatus();
}

}  // namespace starbit
