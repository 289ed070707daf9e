#pragma once

#include <cstddef>

#include "compute/eval/operand.h"
#include "compute/eval/truths.h"
#include "compute/expr/expr.h"

namespace starbit {

// `a op b` for `rows` rows. Requires: the types are key-compatible and have one representation.
Truths CompareOperands(CompareOp op, const Operand& a, const Operand& b, size_t rows);

}  // namespace starbit
