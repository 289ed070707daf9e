#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include <absl/functional/function_ref.h>

#include "compute/aggregate/hash_aggregation.h"
#include "compute/aggregate/key_packer.h"

namespace starbit {

// Groups the rows of many threads. The first chunk decides whether keys are packed. If so, the keys
// that the packing cannot express are grouped apart, by their values; no group is in both.
class Aggregation {
 public:
  using EmitChunk = absl::FunctionRef<Status(const Chunk&)>;
  using EmitPartial = absl::FunctionRef<Status(const Chunk&, size_t worker)>;

  Aggregation(AggregationSpec spec, const WorkContext& work);

  // As in GroupTable. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs);
  Status Merge(size_t worker, const Chunk& partial);

  // Whether `partial` has the columns that Merge requires.
  bool CanMerge(const Chunk& partial);

  // Ends the input. Returns the number of pieces of the result.
  StatusOr<size_t> Finish();

  // Emits the keys and then the aggregates of a piece's groups, if it has any. Thread-safe, and
  // once for each piece.
  Status EmitPiece(size_t piece, EmitChunk emit);

  // In place of Finish and EmitPiece, emits all groups from parallel workers: as results, as
  // partial groups for Merge, or as both.
  Status EmitAll(std::optional<EmitChunk> results, std::optional<EmitPartial> partials);

 private:
  // Passes each row of `rows`, which start with the keys, to one of the two aggregations.
  // `add(target, rows, taken)` gets them with the target's keys, and their places unless it is all.
  template <typename AddRows>
  Status Route(size_t worker, const Chunk& rows, AddRows add);

  const AggregationSpec spec_;
  const WorkContext& work_;
  HashAggregation plain_;
  std::once_flag packing_chosen_;
  std::unique_ptr<KeyPacker> packer_;
  std::unique_ptr<HashAggregation> packed_;
  std::once_flag no_groups_made_;
  Chunk no_groups_;  // For the types of partial groups.
  size_t plain_pieces_ = 0;
};

}  // namespace starbit
