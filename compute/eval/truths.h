#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "compute/eval/operand.h"

namespace starbit {

// The outcome of a predicate for some rows, one byte each. The bytes are ordered so that AND is the
// minimum, OR the maximum, and NOT the difference from kTrue.
class Truths {
 public:
  static constexpr uint8_t kFalse = 0;
  static constexpr uint8_t kUnknown = 1;
  static constexpr uint8_t kTrue = 2;

  static constexpr uint8_t Of(bool value) { return value ? kTrue : kFalse; }

  // For the caller to fill.
  explicit Truths(size_t size) : size_(size), bytes_(size) {}
  Truths(size_t size, uint8_t truth);

  static Truths FromBooleans(const Operand& booleans, size_t size);
  static Truths FromNulls(const Operand& operand, size_t size);
  Vector ToBooleans() const;

  size_t size() const { return size_; }
  const uint8_t* data() const { return bytes_.as<uint8_t>(); }
  uint8_t* data() { return bytes_.as<uint8_t>(); }

  // Sets the rows for which `operand` is NULL to `truth`.
  void SetWhereNull(const Operand& operand, uint8_t truth);

  // Write to `out` each row whose truth is, or is not, `truth`, and return their count. With
  // `labels` they write labels[row] instead. `out` needs room for every row, and may be `labels`.
  size_t Find(uint8_t truth, const uint32_t* labels, uint32_t* out) const;
  size_t FindOthers(uint8_t truth, const uint32_t* labels, uint32_t* out) const;

  void Negate();
  void And(const Truths& other);
  void Or(const Truths& other);

 private:
  size_t size_;
  Buffer bytes_;
};

}  // namespace starbit
