#pragma once

// The plain data of a query that is split for parallel replicas. See split.h.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace starbit {

// Names one commit, in a database and in all its replicas.
struct CommitId {
  uint64_t database = 0;
  uint64_t version = 0;
};

// The morsels from `begin` up to `end`. A morsel is up to 65,536 neighboring rows of a table.
struct MorselRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

struct SplitOptions {
  // Distributes all that can be, even where one machine would be done sooner.
  bool force = false;
  // A subquery that is expected to give more is computed by each replica, if all are sure to get
  // the same rows.
  uint64_t max_broadcast_bytes = uint64_t{256} << 20;
  // A large join, grouping or window may be split by its keys into so many partitions: usually one
  // for each replica, and at most 1,024. With 0, no step is of kPartitions or has pieces.
  size_t partitions = 0;
  // Splits by keys all that can be, whatever it costs.
  bool force_partitions = false;
  // What a fragment may take on a replica, if that is less than the query's own limit.
  uint64_t replica_memory_bytes = UINT64_MAX;
};

enum class StepKind : uint8_t {
  kRanges,       // Runs on replicas, once for each of some ranges that make up its morsels.
  kOnce,         // Runs on any one replica.
  kCoordinator,  // Runs where the query was split.
  kPartitions,   // Runs on replicas, once for each partition of some keys.
};

struct QueryStep {
  StepKind kind = StepKind::kCoordinator;
  // The earlier steps, all of whose results this one needs. Of one that has pieces, a
  // partition needs only the piece with its own number, from each range.
  std::vector<size_t> inputs;
  // For Fragment::Open. Empty for kCoordinator.
  std::string fragment;
  // For kRanges: the morsels that may hold wanted rows, and what they are of. Equal numbers of
  // equal tables mean mostly the same rows in other queries too, which a replica may still have
  // cached.
  MorselRange morsels;
  std::string tables;
  // For kPartitions.
  size_t partitions = 0;
  // Unless it is 0, each result comes in so many pieces, from Fragment::RunPiece.
  size_t pieces = 0;
};

}  // namespace starbit
