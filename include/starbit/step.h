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
};

enum class StepKind : uint8_t {
  kRanges,       // Runs on replicas, once for each of some ranges that make up its morsels.
  kOnce,         // Runs on any one replica.
  kCoordinator,  // Runs where the query was split.
};

struct QueryStep {
  StepKind kind = StepKind::kCoordinator;
  // The earlier steps, all of whose results this one needs.
  std::vector<size_t> inputs;
  // For Fragment::Open. Empty for kCoordinator.
  std::string fragment;
  // For kRanges: the morsels that may hold wanted rows, and what they are of. Equal numbers of
  // equal tables mean mostly the same rows in other queries too, which a replica may still have
  // cached.
  MorselRange morsels;
  std::string tables;
};

}  // namespace starbit
