#include <algorithm>
#include <array>
#include <limits>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

struct TypeName {
  std::string_view name;
  TypeId id;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"BOOLEAN", TypeId::kBoolean},     {"BOOL", TypeId::kBoolean},
    {"TINYINT", TypeId::kTinyInt},     {"INT1", TypeId::kTinyInt},
    {"SMALLINT", TypeId::kSmallInt},   {"INT2", TypeId::kSmallInt},
    {"INT16", TypeId::kSmallInt},      {"INTEGER", TypeId::kInteger},
    {"INT", TypeId::kInteger},         {"INT4", TypeId::kInteger},
    {"INT32", TypeId::kInteger},       {"BIGINT", TypeId::kBigInt},
    {"INT8", TypeId::kBigInt},         {"INT64", TypeId::kBigInt},
    {"UTINYINT", TypeId::kUTinyInt},   {"UINT8", TypeId::kUTinyInt},
    {"USMALLINT", TypeId::kUSmallInt}, {"UINT16", TypeId::kUSmallInt},
    {"UINTEGER", TypeId::kUInteger},   {"UINT32", TypeId::kUInteger},
    {"UBIGINT", TypeId::kUBigInt},     {"UINT64", TypeId::kUBigInt},
    {"FLOAT", TypeId::kFloat},         {"REAL", TypeId::kFloat},
    {"FLOAT4", TypeId::kFloat},        {"DOUBLE", TypeId::kDouble},
    {"FLOAT8", TypeId::kDouble},       {"DECIMAL", TypeId::kDecimal},
    {"NUMERIC", TypeId::kDecimal},     {"DEC", TypeId::kDecimal},
    {"DATE", TypeId::kDate},           {"TIMESTAMP", TypeId::kTimestamp},
    {"DATETIME", TypeId::kTimestamp},  {"VARCHAR", TypeId::kVarchar},
    {"CHAR", TypeId::kVarchar},        {"CHARACTER", TypeId::kVarchar},
    {"NVARCHAR", TypeId::kVarchar},    {"TEXT", TypeId::kVarchar},
    {"STRING", TypeId::kVarchar},
});

Type ParseDecimal(Cursor& in) {
  if (!in.Accept("(")) return Type::Decimal(18, 3);
  const uint32_t precision = in.ExpectCount("a precision", 1, Type::kMaxPrecision);
  const uint32_t scale = in.Accept(",") ? in.ExpectCount("a scale", 0, precision) : 0;
  in.Expect(")");
  return Type::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

// The "(n)" after a type's name, or 0.
uint32_t ParseSize(Cursor& in, std::string_view what, uint32_t max) {
  if (!in.Accept("(")) return 0;
  const uint32_t size = in.ExpectCount(what, 1, max);
  in.Expect(")");
  return size;
}

}  // namespace

DeclaredType ParseType(Cursor& in) {
  const auto* found = std::find_if(kTypeNames.begin(), kTypeNames.end(),
                                   [&](const TypeName& type) { return in.At(type.name); });
  if (found == kTypeNames.end()) {
    if (!in.AtName()) in.FailExpected("a type");
    in.Fail(in.offset(), StrCat("the type ", in.text(),
                                " is not supported; the types are BOOLEAN, "
                                "[U]TINYINT, [U]SMALLINT, [U]INTEGER, [U]BIGINT, FLOAT, DOUBLE, "
                                "DECIMAL, DATE, TIMESTAMP and VARCHAR"));
    return {};
  }
  in.Advance();
  switch (found->id) {
    case TypeId::kDecimal:
      return {ParseDecimal(in)};
    case TypeId::kFloat:
      return {ParseSize(in, "a precision in bits", 53) > 24 ? TypeId::kDouble : TypeId::kFloat};
    case TypeId::kDouble:
      in.Accept("PRECISION");
      break;
    case TypeId::kTimestamp:
      if (in.At("(") && !in.At("6", 1)) in.FailUnsupported("a TIMESTAMP precision other than 6");
      ParseSize(in, "a precision", 6);
      if (in.At("WITH")) in.FailUnsupported("TIMESTAMP WITH TIME ZONE");
      if (in.Accept("WITHOUT", "TIME")) in.Expect("ZONE");
      break;
    case TypeId::kVarchar:
      in.Accept("VARYING");
      return {TypeId::kVarchar, ParseSize(in, "a length", std::numeric_limits<int32_t>::max())};
    default:
      break;
  }
  return {found->id};
}

}  // namespace starbit
