#pragma once

// A join is an algorithm and a kind, kept apart so that every algorithm serves every kind. A
// matcher (matcher.h) finds the pairs of rows, by hashing, searching or nested loops. The table
// turns pairs into what the kind gives: it notes which probe and build rows have matched, and pads,
// marks or drops the others. A row counts as unmatched only once it has met all rows of the other
// side that could match it, which after a spill may lie in several tables.

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "query/exec/join/matcher.h"
#include "query/exec/join/null_matches.h"

namespace starbit {

// What holds for a join's whole build side, in memory or not.
struct BuildFacts {
  uint64_t rows = 0;
  bool has_null_key = false;  // Known only if TestsOneKey.
};

// Build rows in memory, all or some, and what each kind of join does with their pairs. Thread-safe.
class JoinTable {
 public:
  // The memory that a table of such rows takes at most, while it is made.
  static uint64_t EstimateBytes(const JoinNode& node, uint64_t rows, uint64_t row_bytes);

  // `chunks` are from JoinSide::Take, and are charged to `memory`, which the table takes over.
  static StatusOr<std::unique_ptr<JoinTable>> Make(const JoinLayout& layout, BuildFacts facts,
                                                   std::vector<Chunk> chunks,
                                                   MemoryReservation memory,
                                                   const ExecContext& context);

  const Chunk& rows() const { return rows_; }
  size_t MaxFanOut() const { return matcher_ == nullptr ? 0 : matcher_->MaxFanOut(); }
  size_t DistinctTexts(size_t key) const {
    return matcher_ == nullptr ? 0 : matcher_->DistinctTexts(key);
  }

  // Emits all that the join gives for a chunk from JoinSide::Take, whose matches are all here.
  Status Probe(const Chunk& probe, Emit emit);
  // The same in steps, for matches in several tables: Match with each, and Finish with any. There
  // is one state for each row, at first kNone.
  Status Match(const Chunk& probe, MatchState* states, Emit emit);
  Status Finish(const Chunk& probe, const MatchState* states, Emit emit) const;

  // The number of pairs.
  StatusOr<uint64_t> Count(const Chunk& probe) const;

  // After all probing, emits what the join gives for `count` of its own rows from `first`.
  // Requires: TracksBuildRows.
  Status EmitBuildRows(size_t first, size_t count, Emit emit) const;

 private:
  JoinTable(const JoinLayout& layout, BuildFacts facts, Chunk rows, MemoryReservation memory,
            const ExecContext& context);

  // Probe, where each probe row comes out exactly once, so that its columns need no copying.
  Status LookUp(const Chunk& probe, Emit emit);
  Status NoteProbeRows(const Chunk& probe, Pairs pairs, MatchState* states) const;
  void NoteBuildRows(Pairs pairs, MatchState* states);
  Vector MakeMarks(const Chunk& probe, const MatchState* states) const;

  const JoinLayout& layout_;
  const JoinKind kind_;
  const BuildFacts facts_;
  const ExecContext& context_;
  MemoryReservation memory_;
  const Chunk rows_;
  const PairColumns outputs_;
  std::optional<PairExpr> mark_test_;
  std::unique_ptr<JoinMatcher> matcher_;       // Null if there are no rows.
  std::unique_ptr<NullMatches> null_matches_;  // For a NULL-aware join, unless TestsOneKey.
  std::vector<std::atomic<bool>> matched_;
};

}  // namespace starbit
