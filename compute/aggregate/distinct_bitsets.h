#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "compute/aggregate/aggregation.h"

namespace starbit {

// Counts the distinct values of each group as the bits of a set over their codes: a dictionary's,
// or the offsets of integers within their bounds. Each worker has its own sets.
//
// Rows that it cannot take go to `others`, which groups by the keys and the value. A value has a
// code in all rows or in none, so none is counted in both. Once a worker's sets outgrow their
// share of memory, their contents go there too, and in the end those of all workers.
class DistinctBitsets {
 public:
  // `others` must outlive this. The expectations decide whether sets are tried at all.
  DistinctBitsets(std::vector<Type> keys, Aggregation& others, double expected_rows,
                  double expected_groups, const WorkContext& work);

  // `rows` has the keys, and then the value. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& rows);

  // Ends the input. Emits the keys of groups, and then a BIGINT: how many values they have that
  // are not NULL and not in `others`.
  Status Finish(Aggregation::EmitChunk emit);

 private:
  struct Worker {
    GroupTable groups;
    std::vector<Buffer> sets;  // By group.
    MemoryReservation memory;
    bool overflowed = false;
  };

  void ChooseCodes(const Vector& values);
  // Returns whether there was room for the sets of all groups.
  bool AddSets(Worker& worker) const;
  Status MoveToOthers(size_t worker, size_t as_worker);

  const AggregationSpec spec_;
  Aggregation& others_;
  const double expected_rows_;
  const double expected_groups_;
  const WorkContext& work_;
  std::once_flag codes_chosen_;
  std::unique_ptr<KeyPacker> coder_;  // Null if sets are not used.
  size_t set_words_ = 0;
  std::vector<Worker> workers_;
};

}  // namespace starbit
