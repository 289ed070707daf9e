#pragma once

// Scalar functions and operators. To add one, add an entry to the table that ends its family's
// file in this folder.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "compute/eval/operand.h"
#include "compute/eval/simd_loops.h"
#include "compute/expr/expr.h"

namespace starbit {

// The arguments of a call whose types are being resolved.
class Arguments {
 public:
  Arguments(const Function& function, std::span<ExprPtr> args) : function_(function), args_(args) {}

  size_t size() const { return args_.size(); }
  const Expr& operator[](size_t position) const { return *args_[position]; }
  Type type(size_t position) const { return args_[position]->type; }
  std::span<ExprPtr> all() { return args_; }

  Status Cast(size_t position, Type type);
  // Likewise, but a Mismatch unless SQL makes that cast by itself.
  Status Coerce(size_t position, Type type);
  // Coerces each argument to the parameter in its place.
  Status CoerceAll(std::span<const TypeId> parameters);

  // The error for types that the function does not take.
  Status Mismatch() const;

 private:
  const Function& function_;
  std::span<ExprPtr> args_;
};

// How a call is written in SQL.
enum class Notation : uint8_t {
  kFunction,
  kSum,       // a + b, or a sign.
  kProduct,   // a * b
  kConcat,    // a || b
  kMatch,     // a LIKE b ESCAPE c
  kBitwise,   // a & b, or ~a
  kTryCast,   // TRY_CAST(a AS the type of b)
  kImplicit,  // Added by the builder. It cannot be called, and is shown as its first argument.
};

using Operands = std::span<const Operand>;

struct Function {
  static constexpr size_t kAnyCount = SIZE_MAX;

  std::string_view name;  // In lower case. Stored in database files.
  size_t min_args;
  size_t max_args;

  // Casts the arguments as the kernel needs them, and returns the type of the result. Must change
  // nothing when given its own output: that is how a stored call is checked.
  StatusOr<Type> (*bind)(Arguments& args);

  // Fills the values of `result`. Unless `sees_nulls`, its rows with a NULL argument are already
  // NULL and must not fail, and no argument is a constant NULL.
  Status (*kernel)(Operands args, Vector& result);

  // Whether the kernel can fail for some row of this call. Null if it never does.
  bool (*can_fail)(const Expr& call) = nullptr;

  bool sees_nulls = false;
  Notation notation = Notation::kFunction;
  std::array<std::string_view, 3> aliases = {};
  // If set, a call is only a way to write what this returns, and there is no `bind` or `kernel`.
  StatusOr<ExprPtr> (*expand)(std::vector<ExprPtr> args) = nullptr;
};

// A Function::bind for fixed types.
template <TypeId kResult, TypeId... kParameters>
StatusOr<Type> Signature(Arguments& args) {
  STARBIT_RETURN_IF_ERROR(
      args.CoerceAll(std::array<TypeId, sizeof...(kParameters)>{kParameters...}));
  return Type(kResult);
}

// rescale(x, scale) is the exact number x as a DECIMAL(38, scale), by ScaleUpSaturating. It lets
// two numbers be compared when no DECIMAL holds both.
inline constexpr std::string_view kRescaleFunction = "$rescale";
// average(sum, count) is what avg gives for exact numbers with that sum and count.
inline constexpr std::string_view kAverageFunction = "$average";

// Casts its first argument to the type of its second, or else to NULL.
inline constexpr std::string_view kTryCastFunction = "$try_cast";
// The microseconds of an INTERVAL, with months of 30 days, by which intervals compare.
inline constexpr std::string_view kIntervalLengthFunction = "$interval_length";
// A text that is equal for equal values of the same types, and only for those.
inline constexpr std::string_view kRowKeyFunction = "$row_key";
// Likewise, but NULL is a value like any other.
inline constexpr std::string_view kTupleKeyFunction = "$tuple_key";

// These take a BIGINT that is drawn once for each row, and the two halves of a seed.
inline constexpr std::string_view kRandomFunction = "$random";
inline constexpr std::string_view kUuidFunction = "$uuid";
// Casts between text and TIMESTAMPTZ. The second argument names the zone.
inline constexpr std::string_view kParseInstantFunction = "$parse_instant";
inline constexpr std::string_view kTryParseInstantFunction = "$try_parse_instant";
inline constexpr std::string_view kFormatInstantFunction = "$format_instant";
// The mean of times, from the sum and count of their microseconds, as the type of its third.
inline constexpr std::string_view kMeanTimeFunction = "$mean_time";

// By name or alias, in any letter case. Null if there is none.
const Function* FindFunction(std::string_view name);

StatusOr<ExprPtr> BindCall(const Function& function, std::vector<ExprPtr> args);

// The part of +, -, * and / that has an INTERVAL as an operand or as its result.
bool IsIntervalArithmetic(Type a, Type b);
StatusOr<Type> BindIntervalArithmetic(ArithmeticOp op, Arguments& args);
Status ComputeIntervalArithmetic(ArithmeticOp op, Operands args, Vector& result);

// The families.
std::span<const Function> ArithmeticFunctions();
std::span<const Function> ByteFunctions();
std::span<const Function> ChoiceFunctions();
std::span<const Function> DateFunctions();
std::span<const Function> DateFormatFunctions();
std::span<const Function> DateMathFunctions();
std::span<const Function> IntegerFunctions();
std::span<const Function> IntervalFunctions();
std::span<const Function> JsonFunctions();
std::span<const Function> LikeFunctions();
std::span<const Function> MathFunctions();
std::span<const Function> RealFunctions();
std::span<const Function> RegexpFunctions();
std::span<const Function> SimilarityFunctions();
std::span<const Function> StringFunctions();
std::span<const Function> StringEditFunctions();
std::span<const Function> TextFormatFunctions();
std::span<const Function> ZoneFunctions();

}  // namespace starbit
