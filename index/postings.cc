#include "index/postings.h"

#include <numeric>

#include "compute/dictionary.h"

namespace starbit {

Postings Postings::Build(const Vector& values, RowSpan unmatched) {
  Vector coded =
      SortDictionary(values.is_dictionary() ? values : Intern(values.type(), {&values, 1}));
  const auto value_count = static_cast<uint32_t>(coded.dictionary()->size() - 1);
  uint32_t* entry_of = coded.mutable_codes();
  for (const uint32_t row : unmatched) entry_of[row] = value_count + 1;

  const auto size = static_cast<uint32_t>(coded.size());
  Postings postings{coded.dictionary()->Slice(0, value_count),
                    std::vector<uint32_t>(value_count + kSpecialEntries + 1),
                    Buffer(size * sizeof(uint32_t))};
  uint32_t* __restrict const counts = postings.starts.data() + 1;
  for (uint32_t row = 0; row < size; ++row) ++counts[entry_of[row]];
  std::partial_sum(postings.starts.begin(), postings.starts.end(), postings.starts.begin());
  std::vector<uint32_t> cursors = postings.starts;
  uint32_t* __restrict const next = cursors.data();
  uint32_t* __restrict const rows = postings.rows.as<uint32_t>();
  for (uint32_t row = 0; row < size; ++row) rows[next[entry_of[row]]++] = row;
  return postings;
}

}  // namespace starbit
