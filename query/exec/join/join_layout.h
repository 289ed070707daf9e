#pragma once

#include <span>
#include <vector>

#include "query/exec/projection.h"
#include "query/plan/plan.h"

namespace starbit {

// inputs[1] of a join is its build side, which is held, and inputs[0] its probe side.

constexpr bool EmitsPairs(JoinKind kind) {
  return kind == JoinKind::kInner || kind == JoinKind::kLeft || kind == JoinKind::kRight ||
         kind == JoinKind::kFull || kind == JoinKind::kSingle;
}

constexpr bool KeepsUnmatchedProbeRows(JoinKind kind) {
  return kind == JoinKind::kLeft || kind == JoinKind::kFull || kind == JoinKind::kAnti ||
         kind == JoinKind::kMark || kind == JoinKind::kSingle;
}

constexpr bool KeepsUnmatchedBuildRows(JoinKind kind) {
  return kind == JoinKind::kRight || kind == JoinKind::kFull || kind == JoinKind::kRightAnti;
}

// Whether the join must remember which rows of that side had a match.
constexpr bool TracksProbeRows(JoinKind kind) {
  return KeepsUnmatchedProbeRows(kind) || kind == JoinKind::kSemi;
}
constexpr bool TracksBuildRows(JoinKind kind) {
  return KeepsUnmatchedBuildRows(kind) || kind == JoinKind::kRightSemi;
}

// Whether it is the mark join of `x IN (SELECT y ...)` and no more. The mark of a row without a
// match then depends only on whether x is NULL, and on whether any y is.
inline bool TestsOneKey(const JoinNode& node) {
  return node.key_is_test && node.keys.size() == 1 && node.join_kind == JoinKind::kMark;
}

// The form in which a join takes the rows of one input: the columns that it outputs or tests, and
// then the keys that are not among them. Thread-safe.
class JoinSide {
 public:
  JoinSide(const JoinNode& node, size_t input, const Plan& plan);

  const std::vector<ColumnId>& columns() const { return columns_; }
  const std::vector<size_t>& key_positions() const { return key_positions_; }
  // Those in which a row equals every row that bears on its outcome.
  const std::vector<size_t>& partition_keys() const { return partition_keys_; }

  // From a chunk of the input. Integer keys become flat.
  StatusOr<Chunk> Take(const Chunk& input) const;
  // Likewise, for when nothing can match.
  Chunk TakeWithoutKeys(const Chunk& input) const;

  std::vector<Vector> KeysOf(const Chunk& taken) const;

 private:
  std::vector<ColumnId> columns_;
  std::vector<size_t> sources_;  // Their positions in the input.
  std::vector<Evaluator> other_keys_;
  std::vector<size_t> key_positions_;
  std::vector<size_t> partition_keys_;
};

struct JoinLayout {
  JoinLayout(const JoinNode& join, const Plan& whole_plan)
      : node(join), plan(whole_plan), probe(join, 0, whole_plan), build(join, 1, whole_plan) {}

  const JoinNode& node;
  const Plan& plan;
  const JoinSide probe;
  const JoinSide build;
};

}  // namespace starbit
