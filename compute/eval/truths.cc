#include "compute/eval/truths.h"

#include <algorithm>
#include <cstring>

// Each loop copies size_ first: a store of a byte could change it, which stops the vectorizer.

namespace starbit {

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
