#pragma once

#include "base/status.h"
#include "compute/eval/operand.h"

namespace starbit {

bool CastExists(Type from, Type to);

// Whether some value of `from` has no counterpart in `to`. Requires: CastExists(from, to).
bool CastCanFail(Type from, Type to);

enum class OnFailure : bool { kError, kNull };

// Requires: the cast exists. An error names the first value that has no counterpart.
StatusOr<Operand> CastOperand(const Operand& input, Type type,
                              OnFailure on_failure = OnFailure::kError);
// Likewise, but the result may be narrow.
StatusOr<Operand> CastNarrow(const Operand& input, Type type,
                             OnFailure on_failure = OnFailure::kError);

// The FLOAT or DOUBLE nearest to stored / 10^scale. Never falls as `stored` rises.
double ExactToFloating(Int128 stored, int scale, Type type);

// Rounds `value` to the precision of a floating type.
inline double RoundToType(double value, Type type) {
  return type.id == TypeId::kFloat ? static_cast<float>(value) : value;
}

}  // namespace starbit
