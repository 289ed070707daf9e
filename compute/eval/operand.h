#pragma once

#include <cstddef>

#include "base/vector.h"

namespace starbit {

// The values of an expression for some rows: a flat vector, whose only row stands for all of them
// if the operand is constant.
struct Operand {
  bool is_null_constant() const { return is_constant && values.IsNull(0); }
  Type type() const { return values.type(); }
  bool IsNull(size_t row) const { return values.IsNull(is_constant ? 0 : row); }
  Value Get(size_t row) const { return values.Get(is_constant ? 0 : row); }

  Vector values;
  bool is_constant = false;
};

inline Operand ConstantOperand(const Value& value) { return {Vector::Repeat(value, 1), true}; }

// Reads an operand by row, constant or not. For loops that would not vectorize anyway.
template <typename T>
class OperandReader {
 public:
  explicit OperandReader(const Operand& operand)
      : data_(operand.values.data<T>()), mask_(operand.is_constant ? 0 : ~size_t{0}) {}

  const T& operator[](size_t row) const { return data_[row & mask_]; }

 private:
  const T* data_;
  size_t mask_;
};

}  // namespace starbit
