#include "tools/advise/keys.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "tools/advise/naming.h"
#include "tools/support/fetch.h"
#include "tools/support/program.h"

namespace starbit::tools::advise {
namespace {

constexpr size_t kMaxKeyColumns = 4;
constexpr size_t kMaxCombinedColumns = 16;
constexpr size_t kMaxCandidates = 12;

// Those named like keys come first.
Columns ColumnsFitForKey(const TableProfile& table) {
  Columns fit;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const ColumnProfile& column = table.columns[i];
    const bool has_fractions = column.type.is_floating() || column.type.scale > 0;
    if (!has_fractions && std::count(column.sample.begin(), column.sample.end(), kNullHash) == 0) {
      fit.push_back(i);
    }
  }
  std::stable_partition(fit.begin(), fit.end(),
                        [&](size_t i) { return IsNamedLikeKey(table.columns[i]); });
  return fit;
}

// Extends `chosen` to `size` columns, in every way that `choices` allows from position `first`.
void AddUniqueCombinations(const TableProfile& table, const Columns& choices, size_t first,
                           size_t size, Columns& chosen, std::vector<Columns>& keys) {
  if (chosen.size() == size) {
    if (IsUniqueInSample(table, chosen)) keys.push_back(chosen);
    return;
  }
  for (size_t i = first; i < choices.size() && keys.size() < kMaxCandidates; ++i) {
    chosen.push_back(choices[i]);
    AddUniqueCombinations(table, choices, i + 1, size, chosen, keys);
    chosen.pop_back();
  }
}

}  // namespace

bool IsUniqueInSample(const TableProfile& table, const Columns& columns) {
  double combinations = 1;
  for (const size_t i : columns)
    combinations *= static_cast<double>(table.columns[i].sample_values);
  if (combinations < static_cast<double>(table.sample_rows())) return false;

  // Most columns repeat a value early.
  constexpr size_t kEarlyRows = 4096;
  std::unordered_set<Hash> seen = {kNullHash};
  for (size_t row = 0; row < std::min(table.sample_rows(), kEarlyRows); ++row) {
    if (!seen.insert(table.SampleAt(columns, row)).second) return false;
  }
  Hashes values = table.SampleOf(columns);
  values.push_back(kNullHash);
  return CountDistinct(std::move(values)) == table.sample_rows() + 1;
}

std::vector<Columns> FindKeyCandidates(const TableProfile& table) {
  if (!table.primary_key.empty()) return {table.primary_key};
  if (table.rows == 0) return {};
  std::vector<Columns> keys;
  Columns choices;
  for (const size_t i : ColumnsFitForKey(table)) {
    const size_t values = table.columns[i].sample_values;
    if (values == table.sample_rows()) {
      keys.push_back({i});
    } else if (values > 1 && choices.size() < kMaxCombinedColumns) {
      choices.push_back(i);
    }
  }
  // A table with a surrogate key often has a natural key of two columns too.
  for (size_t size = 2; size == 2 || (keys.empty() && size <= kMaxKeyColumns); ++size) {
    Columns chosen;
    AddUniqueCombinations(table, choices, 0, size, chosen, keys);
  }
  for (Columns& key : keys) std::sort(key.begin(), key.end());
  return keys;
}

absl::StatusOr<Hashes> ReadKeyValues(Connection& connection, const TableProfile& table,
                                     const Columns& key) {
  Hashes values;
  if (table.is_sampled_whole()) {
    values = table.SampleOf(key);
  } else {
    const std::string sql =
        "SELECT " + table.QuotedNames(key) + " FROM " + SqlIdentifier(table.name);
    STARBIT_TRY(ForEachBatch(connection, sql, [&](const Batch& batch) {
      for (size_t row = 0; row < batch.row_count(); ++row) {
        values.push_back(HashRow(batch, row, key.size()));
      }
    }));
  }
  values = Sorted(std::move(values));
  const bool is_key = !values.empty() && values[0] != kNullHash &&
                      std::adjacent_find(values.begin(), values.end()) == values.end();
  if (!is_key) values.clear();
  return values;
}

}  // namespace starbit::tools::advise
