// How alike two texts are. These compare characters.

#include <algorithm>
#include <array>
#include <numeric>

#include <absl/container/inlined_vector.h>

#include "base/cancellation.h"
#include "compute/functions/map_rows.h"
#include "compute/text/utf8.h"

namespace starbit {
namespace {

// Both take quadratic time, so long texts must be able to stop.
Status CheckAtStep(size_t step) {
  return step % 64 == 63 ? CancellationScope::Check() : OkStatus();
}

using Characters = std::span<const char32_t>;

template <auto kCompare>
auto OnCharacters(std::string_view a, std::string_view b) {
  const auto decode = [](std::string_view text) {
    absl::InlinedVector<char32_t, 64> codes;
    for (size_t at = 0, next = 0; at < text.size(); at = next) {
      next = NextCharacter(text, at);
      codes.push_back(next == at + 1 ? text[at] : DecodeCharacter(text.substr(at, next - at)));
    }
    return codes;
  };
  return kCompare(decode(a), decode(b));
}

StatusOr<size_t> Levenshtein(Characters a, Characters b) {
  if (a.size() < b.size()) std::swap(a, b);
  absl::InlinedVector<uint32_t, 64> distances(b.size() + 1);
  std::iota(distances.begin(), distances.end(), 0);
  uint32_t* const row = distances.data();
  for (size_t i = 0; i < a.size(); ++i) {
    STARBIT_RETURN_IF_ERROR(CheckAtStep(i));
    uint32_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const uint32_t least = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (a[i] != b[j])});
      diagonal = std::exchange(row[j + 1], least);
    }
  }
  return distances.back();
}

StatusOr<double> Jaro(Characters a, Characters b) {
  const size_t reach = std::max<size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
  absl::InlinedVector<bool, 64> is_taken(a.size());
  absl::InlinedVector<char32_t, 64> matched;
  for (size_t j = 0; j < b.size(); ++j) {
    STARBIT_RETURN_IF_ERROR(CheckAtStep(j));
    for (size_t i = std::max(j, reach) - reach; i < std::min(a.size(), j + reach + 1); ++i) {
      if (a[i] != b[j] || is_taken[i]) continue;
      is_taken[i] = true;
      matched.push_back(b[j]);
      break;
    }
  }
  if (matched.empty()) return 0;
  size_t misplaced = 0;
  for (size_t i = 0, next = 0; i < a.size(); ++i) {
    if (is_taken[i]) misplaced += a[i] != matched[next++];
  }
  const auto share = [](size_t part, size_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const size_t count = matched.size();
  return (share(count, a.size()) + share(count, b.size()) + share(count - misplaced / 2, count)) /
         3;
}

// Texts that are alike already gain by a common start of up to four characters.
StatusOr<double> JaroWinkler(Characters a, Characters b) {
  STARBIT_ASSIGN_OR_RETURN(const double jaro, Jaro(a, b));
  const Characters start = a.first(std::min<size_t>(a.size(), 4));
  const auto common = static_cast<double>(std::ranges::mismatch(start, b).in1 - start.begin());
  return jaro > 0.7 ? jaro + common * 0.1 * (1 - jaro) : jaro;
}

constexpr auto kSimilarityFunctions = [] {
  using enum TypeId;
  return std::to_array<Function>({
      RowByRow<OnCharacters<Levenshtein>, kBigInt, kVarchar, kVarchar>("levenshtein",
                                                                       {"editdist3"}),
      RowByRow<OnCharacters<Jaro>, kDouble, kVarchar, kVarchar>("jaro_similarity"),
      RowByRow<OnCharacters<JaroWinkler>, kDouble, kVarchar, kVarchar>("jaro_winkler_similarity"),
  });
}();

}  // namespace

std::span<const Function> SimilarityFunctions() { return kSimilarityFunctions; }

}  // namespace starbit
