#include "compute/eval/truths.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.h"

// Each loop copies size_ first: a store of a byte could change it, which stops the vectorizer.

namespace starbit {
namespace {

// For each byte, the places of its set bits and their count.
struct BitPlaces {
  std::array<std::array<uint32_t, 8>, 256> places;
  std::array<uint8_t, 256> counts;
};

constexpr BitPlaces kBitPlaces = [] {
  BitPlaces table{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (uint32_t bit = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table.places[byte][table.counts[byte]++] = bit;
    }
  }
  return table;
}();

// Eight rows at a time. Highway's Compress is several times slower here in version 1.0.3, where GCC
// copies its table on every call.
size_t FindRows(const Truths& truths, uint8_t truth, bool equal, uint32_t* __restrict out) {
  constexpr uint64_t kLowBits = 0x0101'0101'0101'0101;
  constexpr uint64_t kLowBitsToTopByte = 0x0102'0408'1020'4080;
  const uint8_t* data = truths.data();
  const auto size = static_cast<uint32_t>(truths.size());
  size_t count = 0;
  uint32_t row = 0;
  for (; size - row >= 8; row += 8) {
    const uint64_t difference = LoadUnaligned<uint64_t>(data + row) ^ (truth * kLowBits);
    const uint64_t unequal = ((difference | difference >> 1) & kLowBits) * kLowBitsToTopByte >> 56;
    const uint64_t found = unequal ^ (equal ? 0xFF : 0);
    for (size_t i = 0; i < 8; ++i) out[count + i] = row + kBitPlaces.places[found][i];
    count += kBitPlaces.counts[found];
  }
  for (; row < size; ++row) {
    if ((data[row] == truth) == equal) out[count++] = row;
  }
  return count;
}

size_t FindLabels(const Truths& truths, uint8_t truth, bool equal, const uint32_t* labels,
                  uint32_t* out) {
  if (labels == nullptr) return FindRows(truths, truth, equal, out);
  const Buffer scratch(truths.size() * sizeof(uint32_t));
  auto* rows = scratch.as<uint32_t>();
  const size_t count = FindRows(truths, truth, equal, rows);
  for (size_t i = 0; i < count; ++i) out[i] = labels[rows[i]];
  return count;
}

}  // namespace

Truths::Truths(size_t size, uint8_t truth) : Truths(size) { std::memset(data(), truth, size); }

Truths Truths::FromBooleans(const Operand& booleans, size_t size) {
  const auto* values = booleans.values.data<int64_t>();
  if (booleans.is_constant) return {size, booleans.IsNull(0) ? kUnknown : Of(values[0] != 0)};
  Truths result(size);
  uint8_t* out = result.data();
  for (size_t i = 0; i < size; ++i) out[i] = static_cast<uint8_t>((values[i] & 1) * kTrue);
  result.SetWhereNull(booleans, kUnknown);
  return result;
}

Truths Truths::FromNulls(const Operand& operand, size_t size) {
  Truths result(size, kFalse);
  result.SetWhereNull(operand, kTrue);
  return result;
}

Vector Truths::ToBooleans() const {
  const size_t size = size_;
  const uint8_t* truths = data();
  Vector result(TypeId::kBoolean, size);
  auto* values = result.mutable_data<int64_t>();
  for (size_t i = 0; i < size; ++i) values[i] = truths[i] / kTrue;
  if (std::memchr(truths, kUnknown, size) != nullptr) {
    uint8_t* nulls = result.mutable_nulls();
    for (size_t i = 0; i < size; ++i) nulls[i] = truths[i] & kUnknown;
  }
  return result;
}

void Truths::SetWhereNull(const Operand& operand, uint8_t truth) {
  const size_t size = size_;
  const uint8_t* nulls = operand.values.nulls();
  uint8_t* out = data();
  if (operand.is_null_constant()) {
    std::memset(out, truth, size);
  } else if (!operand.is_constant && nulls != nullptr) {
    for (size_t i = 0; i < size; ++i) out[i] ^= (out[i] ^ truth) & -nulls[i];
  }
}

size_t Truths::Find(uint8_t truth, const uint32_t* labels, uint32_t* out) const {
  return FindLabels(*this, truth, true, labels, out);
}

size_t Truths::FindOthers(uint8_t truth, const uint32_t* labels, uint32_t* out) const {
  return FindLabels(*this, truth, false, labels, out);
}

void Truths::Negate() {
  uint8_t* out = data();
  for (size_t i = 0, size = size_; i < size; ++i) out[i] = kTrue - out[i];
}

void Truths::And(const Truths& other) {
  uint8_t* out = data();
  const uint8_t* in = other.data();
  for (size_t i = 0, size = size_; i < size; ++i) out[i] = std::min(out[i], in[i]);
}

void Truths::Or(const Truths& other) {
  uint8_t* out = data();
  const uint8_t* in = other.data();
  for (size_t i = 0, size = size_; i < size; ++i) out[i] = std::max(out[i], in[i]);
}

}  // namespace starbit
