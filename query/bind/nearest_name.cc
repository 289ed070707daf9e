#include "query/bind/nearest_name.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include <absl/strings/ascii.h>

#include "base/strings.h"

namespace starbit {
namespace {

// The comparison is quadratic, and nobody mistypes a longer name.
constexpr size_t kMaxNameBytes = 128;

// The fewest insertions, deletions, changes and swaps of neighbors that turn `a` into `b`.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
  };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

Remedy SuggestNearest(std::string_view name, std::span<const std::string_view> candidates,
                      size_t letters_per_typo) {
  if (name.size() > kMaxNameBytes) return Remedy();
  std::string_view nearest;
  size_t least = name.size() / letters_per_typo + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kMaxNameBytes) continue;
    const size_t distance = EditDistance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? Remedy() : Remedy("did you mean ", QuoteName(nearest), "?");
}

}  // namespace starbit
