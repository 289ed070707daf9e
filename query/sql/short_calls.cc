#include "query/sql/short_calls.h"

#include <array>
#include <initializer_list>

namespace starbit {
namespace {

using Kind = ast::ExprKind;

// The members are written as JSON and joined by string_agg, which takes the call's clauses.
const ast::Expr* JoinedAsJson(Cursor& in, ast::Expr call, ast::ExprList args) {
  const uint32_t offset = call.offset;
  const auto apply = [&](std::string_view name, std::initializer_list<const ast::Expr*> operands) {
    return in.NewExpr({.kind = Kind::kCall, .offset = offset, .text = name}, operands);
  };
  const auto text = [&](std::string_view value) {
    return in.NewExpr({.kind = Kind::kString, .offset = offset, .text = value});
  };
  const auto cast = [&](const ast::Expr* value, Type type) {
    return in.NewExpr({.kind = Kind::kCast, .type = type, .offset = offset}, std::array{value});
  };
  const bool is_object = args.size() == 2;
  const ast::Expr* member =
      apply("coalesce", {cast(apply("to_json", {args.back()}), TypeId::kVarchar), text("null")});
  if (is_object) {
    const ast::Expr* key = apply("to_json", {cast(args[0], TypeId::kVarchar)});
    member = apply("||", {apply("||", {key, text(":")}), member});
  }
  call.text = "string_agg";
  const ast::Expr* opened =
      apply("||", {text(is_object ? "{" : "["), in.NewExpr(call, std::array{member})});
  return cast(apply("||", {opened, text(is_object ? "}" : "]")}), TypeId::kJson);
}

}  // namespace

const ast::Expr* SpellOutCall(Cursor& in, ast::Expr call, ast::ExprList args) {
  const auto is = [&](std::string_view name, size_t count) {
    return args.size() == count && SameName(call.text, name);
  };
  if (is("json_group_array", 1) || is("json_group_object", 2)) return JoinedAsJson(in, call, args);
  if (is("get_current_timestamp", 0) || is("transaction_timestamp", 0)) call.text = "now";
  if (is("approx_count_distinct", 1)) {
    call.text = "count";
    call.distinct = true;
  }
  return in.NewExpr(call, args);
}

}  // namespace starbit
