#pragma once

// The hottest loops of expressions, built for each instruction set and chosen at run time. All of
// them ignore NULLs.

#include <cstddef>
#include <cstdint>

#include "compute/eval/operand.h"
#include "compute/eval/truths.h"

namespace starbit {

enum class ArithmeticOp : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kModulo };

// Fills `result` with `a op b`, all held as int64_t. Returns false if some result may be wrong or
// outside its type: the caller then checks row by row.
bool TryInt64Arithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result);

// Fill `out` with a = b and a < b. Requires: both are held as int64_t, or both as double, and at
// most one is constant.
void FillEqual(const Operand& a, const Operand& b, Truths& out);
void FillLess(const Operand& a, const Operand& b, Truths& out);

}  // namespace starbit
