#pragma once

// The hottest loops of expressions, built for each instruction set and chosen at run time. All of
// them ignore NULLs.

#include <cstddef>
#include <cstdint>

#include "compute/eval/operand.h"
#include "compute/eval/truths.h"
#include "compute/expr/bounds.h"

namespace starbit {

// Fills `result` with `a op b`, all held as int64_t. Returns false if some result may be wrong or
// outside its type: the caller then checks row by row.
bool TryInt64Arithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result);

// Likewise without a check. Each of the three may be narrow, but no constant, and at most one
// operand is constant. A division requires a narrow `a` and a positive constant of 32 bits.
void FillArithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result);

// Likewise for doubles. kDivide is IEEE's, and there is no kModulo.
void FillRealArithmetic(ArithmeticOp op, const Operand& a, const Operand& b, Vector& result);

// Fills `result` with `a` where the truth is true, and with `b` elsewhere. Requires: all three are
// narrow, or all hold values of 64 bits.
void FillBlend(const Truths& truths, const Operand& a, const Operand& b, Vector& result);

// Fill `out` with a = b and a < b. Requires: both are narrow, int64_t or double, and at
// most one is constant.
void FillEqual(const Operand& a, const Operand& b, Truths& out);
void FillLess(const Operand& a, const Operand& b, Truths& out);

}  // namespace starbit
