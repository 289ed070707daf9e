// Reading values out of JSON, and making it.

#include "compute/text/json.h"

#include <array>
#include <memory>
#include <string>

#include "compute/expr/expr_builder.h"
#include "compute/functions/map_rows.h"
#include "starbit/text.h"

namespace starbit {
namespace {

// The document may be any text, which then must be JSON. The path may be a position.
template <TypeId kResult>
StatusOr<Type> BindJsonSearch(Arguments& args) {
  if (args.type(0).id != TypeId::kJson) STARBIT_RETURN_IF_ERROR(args.Coerce(0, TypeId::kVarchar));
  if (args.size() == 1) return Type(kResult);
  STARBIT_RETURN_IF_ERROR(
      args.Coerce(1, args.type(1).is_integer() ? TypeId::kBigInt : TypeId::kVarchar));
  STARBIT_RETURN_IF_ERROR(JsonPath::Parse(args[1].value.As<std::string_view>()).status());
  return Type(kResult);
}

bool JsonSearchCanFail(const Expr& call) {
  return call.args[0]->type.id != TypeId::kJson ||
         (call.args.size() > 1 && call.args[1]->kind != ExprKind::kConstant);
}

StatusOr<JsonPath> JsonPathOf(const Value& path) {
  if (path.type().is_string()) return JsonPath::Parse(path.As<std::string_view>());
  return JsonPath{{path.As<int64_t>()}};
}

// `kAnswer(value found, its text)` gives a number, or says whether the text is the result. A result
// of nullopt is NULL.
template <JsonForm kForm, auto kAnswer>
Status SearchJson(Operands args, Vector& result) {
  const OperandReader<std::string_view> documents(args[0]);
  Vector answers = Vector::Repeat(Value::Null(result.type()), result.size());
  const auto arena = std::make_shared<StringArena>();
  answers.Retain(arena);
  std::optional<JsonPath> path;
  std::string text;
  for (size_t row = 0; row < result.size(); ++row) {
    if (result.IsNull(row)) continue;
    if (!path || (args.size() > 1 && !args[1].is_constant)) {
      STARBIT_ASSIGN_OR_RETURN(path, args.size() == 1 ? JsonPath() : JsonPathOf(args[1].Get(row)));
    }
    text.clear();
    STARBIT_ASSIGN_OR_RETURN(const auto found, FindInJson(documents[row], *path, kForm, text));
    const auto answer = kAnswer(found, text);
    if (!answer) continue;
    answers.mutable_nulls()[row] = 0;
    if constexpr (std::is_same_v<decltype(answer), const bool>) {
      answers.mutable_data<std::string_view>()[row] = arena->Copy(text);
    } else {
      internal::StoreRow(answers, row, *answer);
    }
  }
  result = std::move(answers);
  return OkStatus();
}

using FoundJson = const std::optional<JsonValue>&;

bool IsFound(FoundJson found, std::string& /*text*/) { return found.has_value(); }

bool IsPresentJson(FoundJson found, std::string& /*text*/) {
  return found && found->kind != JsonValue::Kind::kNull;
}

bool IsJsonScalar(FoundJson found, std::string& text) {
  return IsPresentJson(found, text) && found->kind < JsonValue::Kind::kArray;
}

bool NameJsonKind(FoundJson found, std::string& text) {
  constexpr std::array kNames = {"NULL",   "BOOLEAN", "BIGINT", "UBIGINT",
                                 "DOUBLE", "VARCHAR", "ARRAY",  "OBJECT"};
  if (found) text = kNames[static_cast<size_t>(found->kind)];
  return found.has_value();
}

std::optional<bool> JsonExists(FoundJson found, std::string& /*text*/) { return found.has_value(); }

std::optional<Int128> JsonArrayLength(FoundJson found, std::string& /*text*/) {
  return found ? std::optional<Int128>(found->elements) : std::nullopt;
}

template <TypeId kResult, JsonForm kForm, auto kAnswer>
constexpr Function JsonSearch(std::string_view name, size_t min_args, size_t max_args = 2,
                              std::array<std::string_view, 3> aliases = {}) {
  return {name,
          min_args,
          max_args,
          BindJsonSearch<kResult>,
          SearchJson<kForm, kAnswer>,
          JsonSearchCanFail,
          false,
          Notation::kFunction,
          aliases};
}

template <bool kIsObject>
StatusOr<Type> BindJsonContainer(Arguments& args) {
  if (kIsObject && args.size() % 2 == 1)
    return InvalidArgument("json_object takes a key and a value for each member");
  for (size_t i = 0; i < args.size(); ++i) {
    if ((kIsObject && i % 2 == 0) || args.type(i).id == TypeId::kNull ||
        args.type(i).id == TypeId::kTimestampTz)
      STARBIT_RETURN_IF_ERROR(args.Cast(i, TypeId::kVarchar));
  }
  return Type(TypeId::kJson);
}

// A member whose key is NULL is left out.
template <bool kIsObject>
Status MakeJsonContainer(Operands args, Vector& result) {
  const auto arena = std::make_shared<StringArena>();
  result.Retain(arena);
  std::string text;
  for (size_t row = 0; row < result.size(); ++row) {
    const auto append = [&](const Operand& arg) {
      AppendAsJson(arg.values, arg.is_constant ? 0 : row, text);
    };
    text = kIsObject ? "{" : "[";
    for (size_t i = 0; i < args.size(); i += kIsObject ? 2 : 1) {
      if (kIsObject && args[i].IsNull(row)) continue;
      if (text.size() > 1) text += ',';
      append(args[i]);
      if (!kIsObject) continue;
      text += ':';
      append(args[i + 1]);
    }
    result.mutable_data<std::string_view>()[row] = arena->Copy(text += kIsObject ? '}' : ']');
    STARBIT_RETURN_IF_ERROR(CheckTextBytes(arena->bytes(), kMaxChunkTextBytes));
  }
  return OkStatus();
}

StatusOr<ExprPtr> ExpandToJson(std::vector<ExprPtr> args) {
  if (args[0]->type.id == TypeId::kTimestampTz) args[0] = *MakeCast(args[0], TypeId::kVarchar);
  if (args[0]->type.id == TypeId::kVarchar) return MakeCall("json_quote", std::move(args));
  return MakeCast(std::move(args[0]), TypeId::kJson);
}

constexpr auto kJsonFunctions = [] {
  using enum TypeId;
  using enum JsonForm;
  return std::to_array<Function>({
      JsonSearch<kJson, kMinified, IsFound>("json_extract", 2, 2, {"json_extract_path"}),
      JsonSearch<kVarchar, kUnquoted, IsPresentJson>("json_extract_string", 2, 2,
                                                     {"json_extract_path_text"}),
      JsonSearch<kVarchar, kMinified, IsJsonScalar>("json_value", 2),
      JsonSearch<kBoolean, kNone, JsonExists>("json_exists", 2),
      JsonSearch<kVarchar, kNone, NameJsonKind>("json_type", 1),
      JsonSearch<kUBigInt, kNone, JsonArrayLength>("json_array_length", 1),
      JsonSearch<kJson, kMinified, IsFound>("json", 1, 1),
      RowByRow<IsValidJson, kBoolean, kVarchar>("json_valid"),
      RowByRow<AppendJsonString, kJson, kVarchar>("json_quote"),
      RowByRow<JsonContains, kBoolean, kVarchar, kVarchar>("json_contains"),
      RowByRow<AppendPatchedJson, kJson, kVarchar, kVarchar>("json_merge_patch"),
      {.name = "to_json", .min_args = 1, .max_args = 1, .expand = ExpandToJson},
      {"json_array", 0, Function::kAnyCount, BindJsonContainer<false>, MakeJsonContainer<false>,
       AlwaysCanFail, /*sees_nulls=*/true},
      {"json_object", 0, Function::kAnyCount, BindJsonContainer<true>, MakeJsonContainer<true>,
       AlwaysCanFail, /*sees_nulls=*/true},
  });
}();

}  // namespace

std::span<const Function> JsonFunctions() { return kJsonFunctions; }

}  // namespace starbit
