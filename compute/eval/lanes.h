#pragma once

#include <optional>

#include "compute/eval/operand.h"
#include "compute/eval/simd_loops.h"
#include "compute/eval/truths.h"

// Integers with bounds need no check of each result: the bounds of a result follow from those of
// its operands, and prove that none overflows. Where they fit 32 bits the result is a narrow
// vector, which halves the work of each step after it. Operands here may be narrow.

namespace starbit {

// The values of a dictionary vector, narrow if the dictionary's bounds allow. Others are unchanged.
Vector DecodeNarrow(const Vector& values);

// `a op b` as a `type`, without its NULLs. Nullopt unless the bounds prove it safe.
std::optional<Vector> TryBoundedArithmetic(ArithmeticOp op, const Operand& a, const Operand& b,
                                           Type type);

// Nullopt unless the bounds prove the cast safe, and it is one between numbers that lanes can do.
std::optional<Vector> TryBoundedCast(const Operand& input, Type type);

// Makes both narrow if one is and the other is a constant that can be, and otherwise both flat.
void MatchWidths(Operand& a, Operand& b);

// `then` where the truth is true, and `otherwise` elsewhere.
Operand Blend(const Truths& truths, Operand then, Operand otherwise);

}  // namespace starbit
