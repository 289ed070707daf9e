#include "tests/sqllogic/mode.h"

namespace starbit::sqllogic {
namespace {

Mode WithStrategy(const std::string& strategy, uint64_t QueryStats::*access_path) {
  return {.name = strategy,
          .settings = "SET join_strategy = '" + strategy + "'",
          .access_path = access_path};
}

Mode WithPartShape(const std::string& name, uint32_t granule_rows, uint32_t max_part_rows) {
  return {.name = name,
          .options = {.granule_rows = granule_rows, .max_part_rows = max_part_rows},
          .access_path = &QueryStats::primary_index_uses};
}

Mode OnReplicas(Mode mode, uint64_t max_broadcast_bytes, size_t partitions = 0) {
  mode.access_path = nullptr;
  mode.split = {.force = true,
                .max_broadcast_bytes = max_broadcast_bytes,
                .partitions = partitions,
                .force_partitions = true};
  return mode;
}

}  // namespace

const std::vector<Mode>& AllModes() {
  static const std::vector<Mode> kModes = {
      {.name = "default", .access_path = &QueryStats::bitmap_index_uses, .checks_plans = true},
      WithStrategy("join_index", &QueryStats::join_index_uses),
      WithStrategy("key_index", &QueryStats::key_index_uses),
      WithStrategy("key_scan", &QueryStats::key_scan_uses),
      WithStrategy("hash", &QueryStats::hash_joins),
      WithStrategy("nested_loop", &QueryStats::nested_loop_joins),
      {.name = "no_optimizer", .settings = "SET optimizer = off"},
      WithPartShape("tiny", 2, 5),
      WithPartShape("medium", 64, 1000),
      OnReplicas(WithPartShape("replicas", 2, 5), UINT64_MAX),
      OnReplicas(WithPartShape("no_broadcast", 64, 1000), 0),
      OnReplicas(WithPartShape("shuffled", 64, 1000), UINT64_MAX, 3),
  };
  return kModes;
}

}  // namespace starbit::sqllogic
