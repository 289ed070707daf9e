#include "compute/join/ordinals.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>
#include <utility>
#include <vector>

#include "compute/sort/sort.h"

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

StatusOr<Ordinals> Ordinals::For(Vector& values, const WorkContext& work,
                                 MemoryReservation& memory) {
  Ordinals ordinals;
  if (values.type().representation() == Representation::kInt64) return ordinals;
  Vector integers(TypeId::kBigInt, values.size());
  auto* out = integers.mutable_data<int64_t>();
  ordinals.uses_ranks_ = NeedsRanks(values);
  if (!ordinals.uses_ranks_) {
    ordinals.Encode(values, out);
    values = std::move(integers);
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
  STARBIT_RETURN_IF_ERROR(memory.Grow(ordinals.sorted_.bytes() + distinct * sizeof(uint64_t)));
  if (values.type().representation() == Representation::kString && distinct > 0) {
    const std::span texts(ordinals.sorted_.data<std::string_view>(), distinct);
    const std::string_view least = texts.front();
    ordinals.prefix_ = {least.begin(), std::ranges::mismatch(least, texts.back()).in1};
    ordinals.heads_.reserve(distinct);
    for (const std::string_view text : texts) ordinals.heads_.push_back(ordinals.HeadOf(text));
  }
  values = std::move(integers);
  return ordinals;
}

uint64_t Ordinals::HeadOf(std::string_view text) const {
  if (!text.starts_with(prefix_)) return text < prefix_ ? 0 : UINT64_MAX;
  text.remove_prefix(prefix_.size());
  uint64_t head = 0;
  for (size_t i = 0; i < sizeof(head); ++i) {
    head = head << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
  }
  return head;
}

void Ordinals::EncodeTexts(std::span<const std::string_view> texts, int64_t* out) const {
  std::vector<uint64_t> heads(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) heads[i] = HeadOf(texts[i]);
  // All searches take each step together, so that their cache misses overlap.
  const size_t size = heads_.size();
  std::fill_n(out, texts.size(), 0);
  for (size_t left = size; left > 0; left /= 2) {
    for (size_t i = 0; i < texts.size(); ++i) {
      const auto next = static_cast<int64_t>(std::min(out[i] + left - left / 2, size));
      out[i] += (next - out[i]) & -int64_t{heads_[next - 1] < heads[i]};
    }
  }
  const auto* sorted = sorted_.data<std::string_view>();
  for (size_t i = 0; i < texts.size(); ++i) {
    const size_t first = out[i];
    size_t end = first;  // Past all that have the same head.
    for (size_t step = 1; end < size && heads_[end] == heads[i]; step *= 2)
      end = std::min(end + step, size);
    const std::string_view* found = std::lower_bound(sorted + first, sorted + end, texts[i]);
    out[i] = 2 * (found - sorted) - (found != sorted + end && *found == texts[i] ? 0 : 1);
  }
}

void Ordinals::Encode(const Vector& values, int64_t* out) const {
  VisitRepresentation(values.type(), [&]<typename T>(T) {
    const std::span data(values.data<T>(), values.size());
    if constexpr (std::is_same_v<T, std::string_view>) {
      EncodeTexts(data, out);
    } else if (!uses_ranks_) {
      for (size_t i = 0; i < data.size(); ++i) out[i] = OrdinalOfBits(data[i]);
    } else {
      const std::span<const T> sorted(sorted_.data<T>(), sorted_.size());
      for (size_t i = 0; i < data.size(); ++i) {
        const auto found = std::lower_bound(sorted.begin(), sorted.end(), data[i]);
        out[i] =
            2 * (found - sorted.begin()) - (found != sorted.end() && *found == data[i] ? 0 : 1);
      }
    }
  });
}

}  // namespace starbit
