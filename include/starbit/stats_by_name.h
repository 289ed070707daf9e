#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "starbit/result.h"

namespace starbit {

struct NamedStatistic {
  std::string_view name;
  uint64_t QueryStats::*member;
};

// The members of QueryStats, for the languages that ask for them by name.
inline constexpr auto kNamedStatistics = std::to_array<NamedStatistic>({
    {"rows_read", &QueryStats::rows_read},
    {"bytes_read", &QueryStats::bytes_read},
    {"rows_written", &QueryStats::rows_written},
    {"peak_memory_bytes", &QueryStats::peak_memory_bytes},
    {"morsels_done", &QueryStats::morsels_done},
    {"morsels_total", &QueryStats::morsels_total},
    {"primary_index_uses", &QueryStats::primary_index_uses},
    {"bitmap_index_uses", &QueryStats::bitmap_index_uses},
    {"join_index_uses", &QueryStats::join_index_uses},
    {"key_index_uses", &QueryStats::key_index_uses},
    {"key_scan_uses", &QueryStats::key_scan_uses},
    {"hash_joins", &QueryStats::hash_joins},
    {"nested_loop_joins", &QueryStats::nested_loop_joins},
    {"aggregate_index_uses", &QueryStats::aggregate_index_uses},
});
static_assert(sizeof(QueryStats) == kNamedStatistics.size() * sizeof(uint64_t));

}  // namespace starbit
