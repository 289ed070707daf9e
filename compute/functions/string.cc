#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/string_arena.h"
#include "compute/functions/fill_rows.h"
#include "compute/functions/function.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"

namespace starbit {
namespace {

using Strings = OperandReader<std::string_view>;

constexpr TypeId kText = TypeId::kVarchar;
constexpr TypeId kCount = TypeId::kBigInt;

// Memory for new strings, which lives as long as `result`.
StringArena& AddArena(Vector& result) {
  const auto arena = std::make_shared<StringArena>();
  result.Retain(arena);
  return *arena;
}

StatusOr<Type> BindConcat(Arguments& args) {
  for (size_t i = 0; i < args.size(); ++i) STARBIT_RETURN_IF_ERROR(args.Cast(i, kText));
  return Type(kText);
}

StatusOr<Type> BindConcatOperator(Arguments& args) {
  if (args.type(0).id != TypeId::kBlob || args.type(1).id != TypeId::kBlob) return BindConcat(args);
  return Type(TypeId::kBlob);
}

Status Concat(Operands args, Vector& result) {
  StringArena& arena = AddArena(result);
  FillRows<std::string_view>(result, [&, a = Strings(args[0]), b = Strings(args[1])](size_t i) {
    const size_t size = a[i].size() + b[i].size();
    char* bytes = arena.Allocate(size);
    std::copy(b[i].begin(), b[i].end(), std::copy(a[i].begin(), a[i].end(), bytes));
    return std::string_view(bytes, size);
  });
  return OkStatus();
}

// Joins the `pieces` that are not NULL.
Status JoinTexts(const Operand& separator, Operands pieces, Vector& result) {
  StringArena& arena = AddArena(result);
  std::string joined;
  for (size_t i = 0; i < result.size(); ++i) {
    joined.clear();
    bool is_first = true;
    for (const Operand& piece : pieces) {
      if (piece.IsNull(i) || separator.IsNull(i)) continue;
      if (!std::exchange(is_first, false)) joined += Strings(separator)[i];
      joined += Strings(piece)[i];
    }
    result.mutable_data<std::string_view>()[i] = arena.Copy(joined);
    if (separator.IsNull(i)) result.mutable_nulls()[i] = 1;
  }
  return OkStatus();
}

Status ConcatPresent(Operands args, Vector& result) {
  return JoinTexts(ConstantOperand(Value::Varchar("")), args, result);
}

Status ConcatWithSeparator(Operands args, Vector& result) {
  return JoinTexts(args[0], args.subspan(1), result);
}

Status Length(Operands args, Vector& result) {
  FillRows<int64_t>(result, [in = Strings(args[0])](size_t i) {
    return static_cast<int64_t>(CountCharacters(in[i]));
  });
  return OkStatus();
}

template <LetterCase kCase>
Status ToCase(Operands args, Vector& result) {
  StringArena& arena = AddArena(result);
  std::string changed;
  Status status;
  FillRows<std::string_view>(result, [&, in = Strings(args[0])](size_t i) {
    status.Update(ChangeCase(in[i], kCase, changed));
    return arena.Copy(changed);
  });
  return status;
}

StatusOr<Type> BindRowKey(Arguments& /*args*/) { return Type(kText); }

// Each of these adds a text that no other value of its type gives, and that ends at the next comma
// or tells its length.
void AppendKeyPart(int64_t value, std::string& key) {
  std::array<char, 24> digits;
  key.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

void AppendKeyPart(Int128 value, std::string& key) {
  const auto low = static_cast<int64_t>(value);
  AppendKeyPart(low, key);
  if (low == value) return;
  key += '+';
  AppendKeyPart(static_cast<int64_t>(value >> 64), key);
}

void AppendKeyPart(double value, std::string& key) {
  std::array<char, 32> digits;
  const double canonical = std::isnan(value) ? NAN : value + 0.0;  // -0 + 0 is 0.
  key.append(digits.data(), std::to_chars(digits.begin(), digits.end(), canonical).ptr);
}

void AppendKeyPart(std::string_view value, std::string& key) {
  AppendKeyPart(static_cast<int64_t>(value.size()), key);
  key += ':';
  key += value;
}

Status RowKey(Operands args, Vector& result) {
  StringArena& arena = AddArena(result);
  std::string key;
  FillRows<std::string_view>(result, [&](size_t i) {
    key.clear();
    for (const Operand& arg : args) {
      key += ',';
      if (arg.IsNull(i)) continue;
      VisitRepresentation(arg.type(),
                          [&]<typename T>(T) { AppendKeyPart(OperandReader<T>(arg)[i], key); });
    }
    return arena.Copy(key);
  });
  return OkStatus();
}

// Longer than any string, yet safe to add.
constexpr int64_t kEndless = int64_t{1} << 61;

// A negative `start` counts from the end, and a negative `count` reaches back from the start.
std::string_view CutCharacters(std::string_view text, int64_t start, int64_t count) {
  start = std::clamp(start, -kEndless / 2, kEndless / 2);
  count = std::clamp(count, -kEndless, kEndless);
  const int64_t from = start >= 0 ? start - 1 : static_cast<int64_t>(CountCharacters(text)) + start;
  const int64_t first = std::max<int64_t>(std::min(from, from + count), 0);
  const int64_t end = std::max<int64_t>(std::max(from, from + count), 0);
  text.remove_prefix(PrefixBytes(text, first));
  return text.substr(0, PrefixBytes(text, end - first));
}

Status Substring(Operands args, Vector& result) {
  const Operand count = args.size() == 3 ? args[2] : ConstantOperand(Value::BigInt(kEndless));
  const OperandReader<int64_t> starts(args[1]);
  const OperandReader<int64_t> counts(count);
  FillRows<std::string_view>(result, [&, in = Strings(args[0])](size_t i) {
    // Within an ASCII head of the text, characters are bytes.
    const std::string_view text = in[i];
    const auto first = static_cast<uint64_t>(starts[i]) - 1;
    const auto size = static_cast<uint64_t>(counts[i]);
    if (text.size() >= 8 && (first | size) < 8 && first + size < 8 &&
        (LoadUnaligned<uint64_t>(text.data()) & 0x8080'8080'8080'8080) == 0) {
      return std::string_view(text.data() + first, size);
    }
    return CutCharacters(text, starts[i], counts[i]);
  });
  result.RetainStringsOf(args[0].values);
  return OkStatus();
}

// Unicode's space separators.
constexpr std::string_view kSpaces =
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F"
    "\u3000";

template <bool kLeft, bool kRight>
std::string_view TrimCharacters(std::string_view text, std::string_view unwanted) {
  while (kLeft && !text.empty()) {
    const size_t size = NextCharacter(text, 0);
    if (unwanted.find(text.substr(0, size)) == std::string_view::npos) break;
    text.remove_prefix(size);
  }
  while (kRight && !text.empty()) {
    const size_t last = PreviousCharacter(text, text.size());
    if (unwanted.find(text.substr(last)) == std::string_view::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

template <bool kLeft, bool kRight>
Status Trim(Operands args, Vector& result) {
  const Strings unwanted(args.back());
  FillRows<std::string_view>(result, [&, in = Strings(args[0])](size_t i) {
    return TrimCharacters<kLeft, kRight>(in[i], args.size() == 2 ? unwanted[i] : kSpaces);
  });
  result.RetainStringsOf(args[0].values);
  return OkStatus();
}

constexpr auto kStringFunctions = std::to_array<Function>({
    {.name = "||",
     .min_args = 2,
     .max_args = 2,
     .bind = BindConcatOperator,
     .kernel = Concat,
     .notation = Notation::kConcat},
    {"concat", 1, Function::kAnyCount, BindConcat, ConcatPresent, nullptr, /*sees_nulls=*/true},
    {"concat_ws", 2, Function::kAnyCount, BindConcat, ConcatWithSeparator, nullptr,
     /*sees_nulls=*/true},
    {.name = "length",
     .min_args = 1,
     .max_args = 1,
     .bind = Signature<kCount, kText>,
     .kernel = Length,
     .aliases = {"len", "char_length", "character_length"}},
    {kRowKeyFunction, 1, Function::kAnyCount, BindRowKey, RowKey},
    {kTupleKeyFunction, 1, Function::kAnyCount, BindRowKey, RowKey, nullptr, true},
    {"lower", 1, 1, Signature<kText, kText>, ToCase<LetterCase::kLower>},
    {"upper", 1, 1, Signature<kText, kText>, ToCase<LetterCase::kUpper>},
    {.name = "substring",
     .min_args = 2,
     .max_args = 3,
     .bind = Signature<kText, kText, kCount, kCount>,
     .kernel = Substring,
     .aliases = {"substr"}},
    {"trim", 1, 2, Signature<kText, kText, kText>, Trim<true, true>},
    {"ltrim", 1, 2, Signature<kText, kText, kText>, Trim<true, false>},
    {"rtrim", 1, 2, Signature<kText, kText, kText>, Trim<false, true>},
});

}  // namespace

std::span<const Function> StringFunctions() { return kStringFunctions; }

}  // namespace starbit
