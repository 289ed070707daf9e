#include "compute/eval/compare.h"

#include <functional>
#include <string_view>

#include "compute/eval/simd_loops.h"

namespace starbit {
namespace {

template <typename T, typename Holds>
void FillRowByRow(const Operand& a, const Operand& b, Holds holds, Truths& result) {
  const OperandReader<T> left(a);
  const OperandReader<T> right(b);
  uint8_t* out = result.data();
  for (size_t i = 0, size = result.size(); i < size; ++i) {
    out[i] = Truths::Of(holds(left[i], right[i]));
  }
}

// Ignores NULLs. `fill_narrow` does the work of `holds` for values of 64 bits.
template <typename Holds>
Truths Relate(const Operand& a, const Operand& b, size_t rows, Holds holds,
              decltype(FillEqual) fill_narrow) {
  Truths result(rows);
  if (a.type().representation() == Representation::kString) {
    FillRowByRow<std::string_view>(a, b, holds, result);
  } else if (a.type().representation() == Representation::kInt128) {
    FillRowByRow<Int128>(a, b, holds, result);
  } else {
    fill_narrow(a, b, result);
  }
  return result;
}

Truths Equal(const Operand& a, const Operand& b, size_t rows) {
  return Relate(a, b, rows, std::equal_to<>(), FillEqual);
}

Truths Less(const Operand& a, const Operand& b, size_t rows) {
  return Relate(a, b, rows, std::less<>(), FillLess);
}

}  // namespace

Truths CompareOperands(CompareOp op, const Operand& a, const Operand& b, size_t rows) {
  using Op = CompareOp;
  if (a.is_constant && b.is_constant) {
    return {rows, *CompareOperands(op, {a.values}, b, 1).data()};
  }
  Truths result = op == Op::kLess || op == Op::kGreaterEqual   ? Less(a, b, rows)
                  : op == Op::kGreater || op == Op::kLessEqual ? Less(b, a, rows)
                                                               : Equal(a, b, rows);
  const bool null_is_a_value = op == Op::kDistinct || op == Op::kNotDistinct;
  result.SetWhereNull(a, null_is_a_value ? Truths::kFalse : Truths::kUnknown);
  result.SetWhereNull(b, null_is_a_value ? Truths::kFalse : Truths::kUnknown);
  if (null_is_a_value) {
    Truths both_null = Truths::FromNulls(a, rows);
    both_null.And(Truths::FromNulls(b, rows));
    result.Or(both_null);
  }
  if (op == Op::kNotEqual || op == Op::kGreaterEqual || op == Op::kLessEqual ||
      op == Op::kDistinct) {
    result.Negate();
  }
  return result;
}

}  // namespace starbit
