#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "compute/hash/key_table.h"
#include "query/exec/join/matcher.h"

namespace starbit {

// For a NULL-aware join, such as that of `(a, b) NOT IN (...)`: finds the probe rows whose test is
// NULL for some build row. Those are the pairs with a NULL in some key of the test, and with equal
// values in all other keys. Thread-safe.
//
// The rows of both sides are grouped by which keys are NULL. Two groups meet in a hash table on the
// keys that neither lacks, which is built when it is first needed.
class NullMatches {
 public:
  // Requires: the join has key_is_test, and `build` has a row.
  static StatusOr<std::unique_ptr<NullMatches>> Make(const JoinLayout& layout, const Chunk& build,
                                                     const ExecContext& context,
                                                     MemoryReservation& memory);

  // Changes the state of such rows from kNone to kOpen.
  Status Find(const Chunk& probe, MatchState* states) const;

 private:
  using KeyMask = uint64_t;
  using RowGroups = std::map<KeyMask, std::vector<uint32_t>>;  // By their NULL keys.

  NullMatches(const JoinLayout& layout, const Chunk& build, const ExecContext& context);

  // Leaves out the rows that can match nothing, and with `states` those that are not kNone.
  RowGroups GroupRows(std::span<const Vector> keys, size_t rows, const MatchState* states) const;
  // Null if there is no room for it.
  StatusOr<const KeyTable*> TableOf(KeyMask group, KeyMask skipped) const;
  Status MatchGroups(std::span<const Vector> keys, RowSpan rows, KeyMask group, KeyMask skipped,
                     MatchState* states) const;

  const JoinLayout& layout_;
  const ExecContext& context_;
  const std::vector<Vector> build_keys_;
  RowGroups build_groups_;

  mutable std::mutex mutex_;
  mutable std::map<std::pair<KeyMask, KeyMask>, std::unique_ptr<KeyTable>> tables_;
  mutable MemoryReservation table_memory_;
};

}  // namespace starbit
