#pragma once

// Data for the Star Schema Benchmark of O'Neil, O'Neil and Chen (2009). It has the row counts,
// value ranges and distributions of the reference generator, but not the same rows.

#include <array>
#include <cstdint>
#include <filesystem>

#include <absl/status/status.h>

namespace starbit::bench::ssb {

inline constexpr double kMinScale = 0.001;
inline constexpr double kMaxScale = 10'000;

struct RowCounts {
  explicit RowCounts(double scale);

  int64_t customers;
  int64_t suppliers;
  int64_t parts;
  int64_t orders;  // Of 1 to 7 facts each.
};

struct TableFile {
  const char* table;
  const char* file;
};

// The facts come last.
inline constexpr auto kTableFiles = std::to_array<TableFile>({{"dates", "date.tbl"},
                                                              {"customer", "customer.tbl"},
                                                              {"supplier", "supplier.tbl"},
                                                              {"part", "part.tbl"},
                                                              {"lineorder", "lineorder.tbl"}});

// Writes the files of kTableFiles into `directory`, which is created if it is missing.
absl::Status Generate(double scale, uint64_t seed, const std::filesystem::path& directory);

}  // namespace starbit::bench::ssb
