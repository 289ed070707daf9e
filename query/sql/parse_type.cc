#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

struct TypeName {
  std::string_view name;
  TypeId id;
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"BOOLEAN", TypeId::kBoolean},
    {"BOOL", TypeId::kBoolean},
    {"TINYINT", TypeId::kTinyInt},
    {"INT1", TypeId::kTinyInt},
    {"SMALLINT", TypeId::kSmallInt},
    {"INT2", TypeId::kSmallInt},
    {"INT16", TypeId::kSmallInt},
    {"INTEGER", TypeId::kInteger},
    {"INT", TypeId::kInteger},
    {"INT4", TypeId::kInteger},
    {"INT32", TypeId::kInteger},
    {"BIGINT", TypeId::kBigInt},
    {"INT8", TypeId::kBigInt},
    {"INT64", TypeId::kBigInt},
    {"UTINYINT", TypeId::kUTinyInt},
    {"UINT8", TypeId::kUTinyInt},
    {"USMALLINT", TypeId::kUSmallInt},
    {"UINT16", TypeId::kUSmallInt},
    {"UINTEGER", TypeId::kUInteger},
    {"UINT32", TypeId::kUInteger},
    {"UBIGINT", TypeId::kUBigInt},
    {"UINT64", TypeId::kUBigInt},
    {"FLOAT", TypeId::kFloat},
    {"REAL", TypeId::kFloat},
    {"FLOAT4", TypeId::kFloat},
    {"DOUBLE", TypeId::kDouble},
    {"FLOAT8", TypeId::kDouble},
    {"DECIMAL", TypeId::kDecimal},
    {"NUMERIC", TypeId::kDecimal},
    {"DEC", TypeId::kDecimal},
    {"DATE", TypeId::kDate},
    {"TIMESTAMP", TypeId::kTimestamp},
    {"DATETIME", TypeId::kTimestamp},
    {"VARCHAR", TypeId::kVarchar},
    {"CHAR", TypeId::kVarchar},
    {"CHARACTER", TypeId::kVarchar},
    {"NVARCHAR", TypeId::kVarchar},
    {"TEXT", TypeId::kVarchar},
    {"STRING", TypeId::kVarchar},
    {"FIXEDSTRING", TypeId::kVarchar},
    {"NCHAR", TypeId::kVarchar},
    {"FLOAT32", TypeId::kFloat},
    {"FLOAT64", TypeId::kDouble},
    {"DATE32", TypeId::kDate},
    {"DATETIME64", TypeId::kTimestamp},
    {"INTERVAL", TypeId::kInterval},
    {"LONG", TypeId::kBigInt},
    {"SHORT", TypeId::kSmallInt},
    {"BPCHAR", TypeId::kVarchar},
    {"REGCLASS", TypeId::kVarchar},
    {"TIME", TypeId::kTime},
    {"TIMESTAMPTZ", TypeId::kTimestampTz},
    {"UUID", TypeId::kUuid},
    {"BLOB", TypeId::kBlob},
    {"BYTEA", TypeId::kBlob},
    {"BINARY", TypeId::kBlob},
    {"VARBINARY", TypeId::kBlob},
    {"JSON", TypeId::kJson},
    {"JSONB", TypeId::kJson},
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

// ClickHouse's types that only wrap another or name a DECIMAL.
std::optional<DeclaredType> ParseClickHouseType(Cursor& in) {
  if (in.Accept("NULLABLE", "(") || in.Accept("LOWCARDINALITY", "(")) {
    const Cursor::Nested nested(in);
    const DeclaredType inner = ParseType(in);
    in.Expect(")");
    return inner;
  }
  for (const auto& [name, precision] :
       {std::pair{"DECIMAL32", 9}, {"DECIMAL64", 18}, {"DECIMAL128", 38}}) {
    if (!in.Accept(name, "(")) continue;
    const uint32_t scale = in.ExpectCount("a scale", 0, precision);
    in.Expect(")");
    return DeclaredType{Type::Decimal(precision, static_cast<int>(scale))};
  }
  return std::nullopt;
}

// Every TIMESTAMP keeps microseconds, so a lower precision loses nothing.
Type ParseTimeOptions(Cursor& in, TypeId id) {
  if (in.Accept("(")) {
    if (in.kind() != TokenKind::kString) in.ExpectCount("a precision", 0, 6);
    if (in.kind() == TokenKind::kString || in.At(",")) in.FailUnsupported("a time zone");
    in.Expect(")");
  }
  const bool has_zone = in.At("WITH") && in.At("TIME", 1);
  if (has_zone && id == TypeId::kTime) in.FailUnsupported("TIME WITH TIME ZONE");
  if (in.Accept("WITH", "TIME") || in.Accept("WITHOUT", "TIME")) in.Expect("ZONE");
  return has_zone ? TypeId::kTimestampTz : id;
}

}  // namespace

DeclaredType ParseType(Cursor& in) {
  if (const std::optional<DeclaredType> type = ParseClickHouseType(in)) return *type;
  if (in.Accept("HUGEINT") || in.Accept("INT128")) return {Type::Decimal(Type::kMaxPrecision, 0)};
  const auto* found = std::find_if(kTypeNames.begin(), kTypeNames.end(),
                                   [&](const TypeName& type) { return in.At(type.name); });
  if (found == kTypeNames.end()) {
    if (!in.AtName()) in.FailExpected("a type");
    in.Fail(
        in.offset(),
        StrCat(
            "the type ", in.text(),
            " is not supported; the types are BOOLEAN, "
            "[U]TINYINT, [U]SMALLINT, [U]INTEGER, [U]BIGINT, FLOAT, DOUBLE, "
            "DECIMAL, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL, VARCHAR, JSON, UUID and BLOB"));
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
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return {ParseTimeOptions(in, found->id)};
    case TypeId::kVarchar:
      in.Accept("VARYING");
      return {TypeId::kVarchar, ParseSize(in, "a length", std::numeric_limits<int32_t>::max())};
    default:
      break;
  }
  return {.type = found->id, .is_int8 = found->name == "INT8"};
}

}  // namespace starbit
