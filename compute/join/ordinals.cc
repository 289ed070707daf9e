#include "compute/join/ordinals.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>
#include <vector>

#include "compute/sort.h"

namespace starbit {
namespace {

int64_t OrdinalOfBits(int64_t value) { return value; }

int64_t OrdinalOfBits(Int128 value) {
  return static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX));
}

// NaN is greatest, and -0 equals 0.
int64_t OrdinalOfBits(double value) {
  if (std::isnan(value)) return INT64_MAX;
  const auto bits = std::bit_cast<int64_t>(value + 0.0);
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

bool NeedsRanks(const Vector& values) {
  const Representation representation = values.type().representation();
  if (representation != Representation::kInt128) return representation == Representation::kString;
  return std::any_of(values.data<Int128>(), values.data<Int128>() + values.size(),
                     [](Int128 value) { return value <= INT64_MIN || value >= INT64_MAX; });
}

}  // namespace

StatusOr<Ordinals> Ordinals::For(const Vector& values, int64_t* out, const WorkContext& work,
                                 MemoryReservation& memory) {
  Ordinals ordinals;
  ordinals.uses_ranks_ = NeedsRanks(values);
  if (!ordinals.uses_ranks_) {
    ordinals.Encode(values, out);
    return ordinals;
  }
  MemoryReservation scratch(work.memory, "a join");
  STARBIT_RETURN_IF_ERROR(scratch.Grow(values.size() * 4 * sizeof(uint64_t)));
  std::vector<uint32_t> order = SortRows({&values, 1});
  STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
  size_t distinct = 0;
  VisitRepresentation(values.type(), [&]<typename T>(T) {
    const T* data = values.data<T>();
    for (size_t i = 0; i < order.size(); ++i) {
      const uint32_t row = order[i];
      if (!values.IsNull(row) && (distinct == 0 || data[row] != data[order[distinct - 1]])) {
        order[distinct++] = row;
      }
      out[row] = 2 * (static_cast<int64_t>(distinct) - 1);
    }
  });
  ordinals.sorted_ = values.Take({order.data(), distinct});
  STARBIT_RETURN_IF_ERROR(memory.Grow(ordinals.sorted_.bytes()));
  return ordinals;
}

void Ordinals::Encode(const Vector& values, int64_t* out) const {
  VisitRepresentation(values.type(), [&]<typename T>(T) {
    const T* data = values.data<T>();
    const size_t size = values.size();
    if constexpr (!std::is_same_v<T, std::string_view>) {
      if (!uses_ranks_) {
        for (size_t i = 0; i < size; ++i) out[i] = OrdinalOfBits(data[i]);
        return;
      }
    }
    const std::span<const T> sorted(sorted_.data<T>(), sorted_.size());
    for (size_t i = 0; i < size; ++i) {
      const auto found = std::lower_bound(sorted.begin(), sorted.end(), data[i]);
      out[i] = 2 * (found - sorted.begin()) - (found != sorted.end() && *found == data[i] ? 0 : 1);
    }
  });
}

}  // namespace starbit
