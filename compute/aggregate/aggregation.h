#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "compute/aggregate/dense_aggregation.h"
#include "compute/aggregate/hash_aggregation.h"
#include "compute/aggregate/key_packer.h"

namespace starbit {

// What an aggregation may do, and should expect. None of it changes the groups.
struct AggregationHints {
  double rows = 0;
  bool uses_arrays = true;
  // An integer key of which each cluster of rows has a range of its own, more or less.
  std::optional<size_t> clustered_key = {};
};

// Groups the rows of many threads. The first chunk decides whether keys are packed. If so, the keys
// that the packing cannot express are grouped apart, by their values; no group is in both. Keys
// that pack into few slots are hashed only until enough rows have come to pay for arrays.
//
// With a clustered key, a worker's rows go to a table of their own until their cluster ends. Most
// of its groups are then complete, and leave. Only those at its edges are kept.
class Aggregation {
 public:
  using EmitChunk = absl::FunctionRef<Status(const Chunk&)>;
  using EmitPartial = absl::FunctionRef<Status(const Chunk&, size_t worker)>;

  Aggregation(AggregationSpec spec, const WorkContext& work, AggregationHints hints = {});

  // As in GroupTable. Calls with different workers may overlap.
  Status Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs);
  Status Merge(size_t worker, const Chunk& partial);
  // Whether `partial` has the columns that Merge requires.
  bool CanMerge(const Chunk& partial);

  // Ends the cluster of the rows that `worker` has added since its last. No other rows have a
  // clustered key within `own`, which may be empty. Emits any number of their groups, as EmitPiece
  // does. Every cluster must end before the input does.
  Status EndCluster(size_t worker, IntRange own, EmitChunk emit);

  // Ends the input. Returns the number of pieces of the result.
  StatusOr<size_t> Finish();

  // Emits the keys and then the aggregates of a piece's groups, if it has any. Thread-safe, and
  // once for each piece.
  Status EmitPiece(size_t piece, EmitChunk emit);

  // In place of Finish and EmitPiece, emits all groups from parallel workers: as results, as
  // partial groups for Merge, or as both.
  Status EmitAll(std::optional<EmitChunk> results, std::optional<EmitPartial> partials);

 private:
  struct Cluster {
    std::unique_ptr<GroupTable> table;
    MemoryReservation memory;
    bool overflowed = false;  // Its rows go to the common groups.
  };

  void ChoosePacking(std::span<const Vector> keys);

  // Passes each row of `rows`, which start with the keys, to `add(target, rows, taken)`. That gets
  // them with the target's keys, and their places unless it is all.
  template <typename AddRows>
  Status Route(size_t worker, const Chunk& rows, AddRows add);
  // Likewise for rows that fit the packing, if there is one.
  template <typename AddRows>
  Status RouteFitting(size_t worker, const Chunk& rows, RowSpan taken, AddRows add);

  // Moves the groups that were hashed before there were arrays into those.
  Status SettleArrays();
  Status EmitDense(size_t piece, size_t worker, std::optional<EmitChunk> results,
                   std::optional<EmitPartial> partials) const;
  Chunk Unpacked(const Chunk& rows) const {
    return packer_ != nullptr ? packer_->Unpack(rows) : rows;
  }
  HashAggregation& fitting() { return packed_ != nullptr ? *packed_ : plain_; }

  const AggregationSpec spec_;
  const WorkContext& work_;
  const AggregationHints hints_;
  HashAggregation plain_;
  std::once_flag packing_chosen_;
  std::unique_ptr<KeyPacker> packer_;
  AggregationSpec fitting_spec_;
  std::unique_ptr<HashAggregation> packed_;
  std::unique_ptr<DenseAggregation> dense_;
  std::atomic<int64_t> rows_before_arrays_ = 0;
  std::vector<Cluster> clusters_;  // By worker, or empty.
  std::once_flag no_groups_made_;
  Chunk no_groups_;  // For the types of partial groups.
  size_t plain_pieces_ = 0;
};

}  // namespace starbit
