#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"
#include "query/exec/join/join_layout.h"

namespace starbit {

// Rows of a probe chunk, each with a row of the build side. Whoever takes them may overwrite them.
struct Pairs {
  uint32_t* probe_rows;
  uint32_t* build_rows;
  size_t count;
};

// One row of a join's side, which meets so many consecutive entries of a list of the other's rows.
struct OuterRun {
  uint32_t row;
  uint32_t length;
};

// `size` copies of one row of `column`, in its form.
Vector RepeatRow(const Vector& column, uint32_t row, size_t size);

// Makes chunks of given columns from the rows of a join's two sides. Thread-safe.
class PairColumns {
 public:
  // Each of `columns` is of one of the sides, or is the join's mark. `build` has the build rows.
  PairColumns(std::span<const ColumnId> columns, const JoinLayout& layout, const Chunk& build);

  // One row for each pair. If one of the lists is empty, that side's columns are NULL.
  Chunk Gather(const Chunk& probe, RowSpan probe_rows, RowSpan build_rows) const;
  Chunk Gather(const Chunk& probe, Pairs pairs) const {
    return Gather(probe, {pairs.probe_rows, pairs.count}, {pairs.build_rows, pairs.count});
  }
  // Some rows of the `outer_side`, each beside a run of `inner_rows`. Side 0 is the probe side.
  // Columns that `result` has already are kept if they are of the inner side.
  void GatherRuns(const Chunk& probe, size_t outer_side, std::span<const OuterRun> runs,
                  RowSpan inner_rows, Chunk& result) const;
  // Every row of `probe`, with its build row or kNoRow.
  Chunk WithMatches(const Chunk& probe, RowSpan build_rows) const;
  // Whether a column is text of the build side, which WithMatches does not keep as codes.
  bool HasBuildText() const;
  // Every row of `probe`, with its mark.
  Chunk WithMarks(const Chunk& probe, const Vector& marks) const;

 private:
  static constexpr size_t kMark = SIZE_MAX;

  struct Source {
    Type type;
    size_t probe_column = kMark;
    std::shared_ptr<const Vector> build_column;  // Null unless it is of the build side.
  };

  std::vector<Source> sources_;
};

// An expression over both sides of a join. Thread-safe.
class PairExpr {
 public:
  PairExpr(const ExprPtr& expr, const JoinLayout& layout, const Chunk& build)
      : PairExpr(expr, ColumnsOf(*expr), layout, build) {}
  // The AND of `conjuncts`, or nullopt if there are none.
  static std::optional<PairExpr> AllOf(std::vector<ExprPtr> conjuncts, const JoinLayout& layout,
                                       const Chunk& build);

  StatusOr<Vector> Evaluate(const Chunk& probe, Pairs pairs) const;
  // Drops the pairs for which it is not true.
  Status Select(const Chunk& probe, Pairs& pairs) const;

 private:
  PairExpr(const ExprPtr& expr, std::span<const ColumnId> columns, const JoinLayout& layout,
           const Chunk& build)
      : columns_(columns, layout, build), evaluator_(expr, columns) {}

  PairColumns columns_;
  Evaluator evaluator_;
};

}  // namespace starbit
