// Functions of DOUBLE values. Outside its domain each gives NaN or an infinity, as IEEE 754 says.

#include <array>
#include <cmath>
#include <numbers>

#include "compute/functions/map_rows.h"

namespace starbit {
namespace {

constexpr TypeId kReal = TypeId::kDouble;

template <double (*kOfReal)(double)>
constexpr Function RealFunction(std::string_view name) {
  return RowByRow<kOfReal, kReal, kReal>(name);
}

double Pi() { return std::numbers::pi; }
double Cotangent(double x) { return 1 / std::tan(x); }
double Degrees(double radians) { return radians * (180 / std::numbers::pi); }
double Radians(double degrees) { return degrees * (std::numbers::pi / 180); }
double Power(double base, double exponent) { return std::pow(base, exponent); }
double Angle(double y, double x) { return std::atan2(y, x); }
double CommonLogarithm(double x) { return std::log10(x); }
double LogarithmToBase(double base, double x) { return std::log10(x) / std::log10(base); }
bool IsNan(double x) { return std::isnan(x); }
bool IsInfinite(double x) { return std::isinf(x); }
bool IsFinite(double x) { return std::isfinite(x); }

Status Logarithm(Operands args, Vector& result) {
  return (args.size() == 1 ? MapRows<CommonLogarithm> : MapRows<LogarithmToBase>)(args, result);
}

constexpr auto kRealFunctions = std::to_array<Function>({
    RowByRow<Pi, kReal>("pi"),
    RealFunction<::sqrt>("sqrt"),
    RealFunction<::cbrt>("cbrt"),
    RealFunction<::exp>("exp"),
    RealFunction<::log>("ln"),
    RealFunction<::log2>("log2"),
    RealFunction<::log10>("log10"),
    {"log", 1, 2, Signature<kReal, kReal, kReal>, Logarithm},
    RowByRow<Power, kReal, kReal, kReal>("pow", {"power"}),
    RealFunction<::sin>("sin"),
    RealFunction<::cos>("cos"),
    RealFunction<::tan>("tan"),
    RealFunction<Cotangent>("cot"),
    RealFunction<::asin>("asin"),
    RealFunction<::acos>("acos"),
    RealFunction<::atan>("atan"),
    RowByRow<Angle, kReal, kReal, kReal>("atan2"),
    RealFunction<::sinh>("sinh"),
    RealFunction<::cosh>("cosh"),
    RealFunction<::tanh>("tanh"),
    RealFunction<::asinh>("asinh"),
    RealFunction<::acosh>("acosh"),
    RealFunction<::atanh>("atanh"),
    RealFunction<Degrees>("degrees"),
    RealFunction<Radians>("radians"),
    RowByRow<IsNan, TypeId::kBoolean, kReal>("isnan"),
    RowByRow<IsInfinite, TypeId::kBoolean, kReal>("isinf"),
    RowByRow<IsFinite, TypeId::kBoolean, kReal>("isfinite"),
});

}  // namespace

std::span<const Function> RealFunctions() { return kRealFunctions; }

}  // namespace starbit
