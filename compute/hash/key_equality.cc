#include "compute/hash/key_equality.h"

#include <cstring>

#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

template <typename T>
bool SameKey(T a, T b) {
  if constexpr (std::is_same_v<T, double>) return CompareScalars(a, b) == 0;
  return a == b;
}

[[gnu::always_inline]] inline bool SameKey(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (a.data() == b.data()) return true;  // As for entries of one dictionary.
  if (size == 0 || size > 16) return a == b;
  // Overlapping loads spare short strings the call to memcmp.
  if (size < 4) return a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1];
  const auto same = [&](size_t at) { return std::memcmp(a.data() + at, b.data() + at, 4) == 0; };
  const size_t step = size / 8 * 4;
  return same(0) && same(step) && same(size - 4 - step) && same(size - 4);
}

}  // namespace

bool RejectUnequal(const Vector& column, size_t first, const Vector& stored,
                   std::span<uint32_t> ids) {
  bool any = false;
  VisitRows(column, [&]<typename T>(const T* values, const uint8_t* nulls, auto at) {
    const T* stored_values = stored.data<T>();
    const uint8_t* stored_nulls = stored.nulls();
    const int ignored_bits = IgnoredKeyBits(column.type());
    const auto same = [=](T a, T b) __attribute__((always_inline)) {
      if constexpr (std::is_same_v<T, Int128>) return (a ^ b) >> ignored_bits == 0;
      return SameKey(a, b);
    };
    if constexpr (std::is_same_v<T, int64_t>) {
      if (nulls == nullptr && stored_nulls == nullptr) {
        bool differ = false;
        for (size_t i = 0; i < ids.size(); ++i) {
          differ |= ids[i] != kNoRow && values[at(first + i)] != stored_values[ids[i]];
        }
        if (!differ) return;
      }
    }
    for (size_t i = 0; i < ids.size(); ++i) {
      const uint32_t id = ids[i];
      if (id == kNoRow) continue;
      const size_t entry = at(first + i);
      const bool is_null = nulls != nullptr && nulls[entry] != 0;
      const bool stored_null = stored_nulls != nullptr && stored_nulls[id] != 0;
      if (is_null == stored_null && (is_null || same(values[entry], stored_values[id]))) continue;
      ids[i] = kNoRow;
      any = true;
    }
  });
  return any;
}

}  // namespace starbit
