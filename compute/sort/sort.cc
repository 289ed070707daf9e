#include "compute/sort/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "compute/kernels/lists.h"
#include "compute/sort/radix_sort.h"
#include "compute/sort/sort_fields.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

constexpr size_t kBlockRows = 512;

SortDirection DirectionOf(std::span<const SortDirection> directions, size_t key) {
  return directions.empty() ? SortDirection{} : directions[key];
}

template <typename T>
int Compare(const T& a, bool a_is_null, const T& b, bool b_is_null, SortDirection direction) {
  if (a_is_null || b_is_null) {
    return (int{a_is_null} - int{b_is_null}) * (direction.nulls_first ? -1 : 1);
  }
  return direction.descending ? CompareScalars(b, a) : CompareScalars(a, b);
}

// Sorts by the bits of all fields in a row. As many of them as fit share one word with the row's
// number, and only the rows that tie on those go on to the next bits.
class FieldSorter {
 public:
  FieldSorter(std::vector<SortField> fields, size_t rows)
      : fields_(std::move(fields)),
        row_bits_(static_cast<int>(std::bit_width(rows))),
        scratch_(rows * sizeof(uint64_t)) {}

  // `words` hold row numbers in their low bits. The rows tie on all fields before `field`, and on
  // the high `used_bits` of that one.
  void Sort(std::span<uint64_t> words, size_t field, int used_bits) {
    const uint64_t row_mask = this->row_mask();
    for (uint64_t& word : words) word &= row_mask;
    int low_bit = 64;
    while (field < fields_.size() && low_bit > row_bits_) {
      const SortField& source = fields_[field];
      const int bits = std::min(source.bits - used_bits, low_bit - row_bits_);
      const int dropped = source.bits - used_bits - bits;
      const uint64_t mask = (uint64_t{1} << bits) - 1;
      low_bit -= bits;
      for (uint64_t& word : words) word |= (source[word & row_mask] >> dropped & mask) << low_bit;
      used_bits = dropped == 0 ? 0 : used_bits + bits;
      if (dropped == 0) ++field;
    }
    RadixSort(words, scratch_.as<uint64_t>(), low_bit, 64);
    if (field == fields_.size()) return;
    for (size_t start = 0, end = 1; start < words.size(); start = end++) {
      while (end < words.size() && (words[end] ^ words[start]) <= row_mask) ++end;
      if (end - start > 1) Sort(words.subspan(start, end - start), field, used_bits);
    }
  }

  uint64_t row_mask() const { return (uint64_t{1} << row_bits_) - 1; }

 private:
  const std::vector<SortField> fields_;
  const int row_bits_;
  const Buffer scratch_;
};

}  // namespace

bool AreRowsSorted(std::span<const Vector> keys, std::span<const SortDirection> directions) {
  const size_t rows = keys[0].size();
  for (size_t first = 1; first < rows; first += kBlockRows) {
    const size_t count = std::min(kBlockRows, rows - first);
    std::array<int, kBlockRows> orders{};  // Of each row against the one before it.
    for (size_t key = 0; key < keys.size(); ++key) {
      const SortDirection direction = DirectionOf(directions, key);
      int least = 1;
      VisitRows(keys[key], [&](const auto* values, const uint8_t* nulls, auto at) {
        for (size_t i = 0; i < count && least >= 0; ++i) {
          if (orders[i] != 0) continue;
          const size_t a = at(first + i);
          const size_t b = at(first + i - 1);
          orders[i] = Compare(values[a], nulls != nullptr && nulls[a] != 0, values[b],
                              nulls != nullptr && nulls[b] != 0, direction);
          least = std::min(least, orders[i]);
        }
      });
      if (least < 0) return false;
      if (least > 0) break;
    }
  }
  return true;
}

std::vector<uint32_t> SortRows(std::span<const Vector> keys,
                               std::span<const SortDirection> directions) {
  std::vector<uint32_t> rows(keys[0].size());
  if (AreRowsSorted(keys, directions)) {
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  std::vector<SortField> fields;
  for (size_t key = 0; key < keys.size(); ++key) {
    AppendSortFields(keys[key], DirectionOf(directions, key), fields);
  }
  const Buffer buffer(rows.size() * sizeof(uint64_t));
  const std::span words(buffer.as<uint64_t>(), rows.size());
  std::iota(words.begin(), words.end(), 0);
  FieldSorter sorter(std::move(fields), rows.size());
  sorter.Sort(words, 0, 0);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = words[i] & sorter.row_mask();
  return rows;
}

int CompareRows(std::span<const Vector> a, size_t a_row, std::span<const Vector> b, size_t b_row,
                std::span<const SortDirection> directions) {
  for (size_t key = 0; key < a.size(); ++key) {
    const int order = VisitRepresentation(a[key].type(), [&]<typename T>(T) {
      const auto value = [](const Vector& vector, size_t row) {
        return EntriesOf(vector).data<T>()[vector.is_dictionary() ? vector.codes()[row] : row];
      };
      return Compare(value(a[key], a_row), a[key].IsNull(a_row), value(b[key], b_row),
                     b[key].IsNull(b_row), DirectionOf(directions, key));
    });
    if (order != 0) return order;
  }
  return 0;
}

size_t SelectRowsNotAfter(const Vector& key, const Value& bound, SortDirection direction,
                          uint32_t* rows) {
  // Once a bound is tight, most chunks have no row within it.
  if (key.type().representation() == Representation::kInt64 && !key.is_dictionary() &&
      key.nulls() == nullptr && key.size() > 0 && !bound.is_null()) {
    const IntRange own = BoundsOf({key.data<int64_t>(), key.size()});
    const auto limit = bound.As<int64_t>();
    if (direction.descending ? own.high < limit : own.low > limit) return 0;
  }
  size_t kept = 0;
  VisitRows(key, [&]<typename T>(const T* values, const uint8_t* nulls, auto at) {
    const T limit = bound.As<T>();
    if constexpr (!std::is_same_v<T, std::string_view>) {
      if (nulls == nullptr && !bound.is_null() && !std::isnan(bound.As<double>())) {
        const bool descending = direction.descending;
        size_t count = 0;
        for (size_t row = 0, size = key.size(); row < size; ++row) {
          const T value = values[at(row)];
          // NaN is the greatest value, and fails both comparisons.
          if (descending ? !(value < limit) : value <= limit)
            rows[count++] = static_cast<uint32_t>(row);
        }
        kept = count;
        return;
      }
    }
    for (size_t row = 0; row < key.size(); ++row) {
      const bool is_null = nulls != nullptr && nulls[at(row)] != 0;
      if (Compare(values[at(row)], is_null, limit, bound.is_null(), direction) > 0) continue;
      rows[kept++] = static_cast<uint32_t>(row);
    }
  });
  return kept;
}

}  // namespace starbit
