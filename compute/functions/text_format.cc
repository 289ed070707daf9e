// format and printf.

#define FMT_HEADER_ONLY
#include <fmt/args.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <locale>
#include <memory>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include "compute/functions/map_rows.h"
#include "compute/text/text.h"

namespace starbit {
namespace {

// A number, whose format may ask for groups of thousands by a comma, as in Python.
template <typename T>
struct FormattedNumber {
  T value;
};

struct Thousands : std::numpunct<char> {
  std::string do_grouping() const override { return "\3"; }
};

}  // namespace
}  // namespace starbit

template <typename T>
struct fmt::formatter<starbit::FormattedNumber<T>> {
  auto parse(format_parse_context& context) {
    const auto* end = std::find(context.begin(), context.end(), '}');
    spec.assign(context.begin(), end);
    return end;
  }

  auto format(starbit::FormattedNumber<T> number, format_context& context) const {
    static const std::locale kGrouping(std::locale::classic(), new starbit::Thousands);
    std::string own = spec;
    const bool is_whole = std::is_floating_point_v<T> && std::fmod(number.value, 1) == 0 &&
                          std::fabs(number.value) < 1e16;
    const auto has_type = [&] { return !own.empty() && absl::ascii_isalpha(own.back()); };
    if (is_whole && !has_type() && own.find('.') == std::string::npos) own += ".1f";
    // A comma before an alignment is the fill.
    const size_t comma = own.rfind(',');
    if (comma != std::string::npos && own.find_first_of("<>^", comma) == std::string::npos) {
      own.erase(comma, 1);
      own.insert(own.size() - (has_type() ? 1 : 0), "L");
    }
    return fmt::vformat_to(context.out(), kGrouping, "{:" + own + "}",
                           fmt::make_format_args(number.value));
  }

  std::string spec;
};

namespace starbit {
namespace {

// Numbers become BIGINT, UBIGINT or DOUBLE, and all else becomes text.
StatusOr<Type> BindFormatting(Arguments& args) {
  using enum TypeId;
  STARBIT_RETURN_IF_ERROR(args.Coerce(0, kVarchar));
  for (size_t i = 1; i < args.size(); ++i) {
    const Type type = args.type(i);
    const bool is_whole = type.is_integer() || (type.id == kDecimal && type.scale == 0);
    if (type.id == kUBigInt) continue;
    STARBIT_RETURN_IF_ERROR(args.Cast(i, is_whole            ? kBigInt
                                         : type.is_numeric() ? kDouble
                                                             : kVarchar));
  }
  return Type(kVarchar);
}

// Calls `take` with the value, as a C++ type that both libraries know.
template <typename Take>
void VisitFormatted(const Operand& arg, size_t row, Take take) {
  switch (arg.type().id) {
    case TypeId::kBigInt:
      return take(OperandReader<int64_t>(arg)[row]);
    case TypeId::kUBigInt:
      return take(static_cast<uint64_t>(OperandReader<Int128>(arg)[row]));
    case TypeId::kDouble:
      return take(OperandReader<double>(arg)[row]);
    default:
      return take(OperandReader<std::string_view>(arg)[row]);
  }
}

// Stops growing just past the limit, whatever width the format asks for.
struct BoundedText {
  [[maybe_unused]] friend void AbslFormatFlush(BoundedText* sink, absl::string_view piece) {
    if (sink->text.size() <= kMaxTextBytes) sink->text.append(piece.data(), piece.size());
  }

  std::string& text;
};

Status FormatAsPrintf(std::string_view format, Operands args, size_t row, std::string& out) {
  std::vector<absl::FormatArg> values;
  std::vector<absl::string_view> texts;  // The arguments point to these.
  texts.reserve(args.size());
  for (const Operand& arg : args) {
    VisitFormatted(arg, row, [&]<typename T>(T value) {
      if constexpr (std::is_same_v<T, std::string_view>) {
        values.emplace_back(texts.emplace_back(ToAbsl(value)));
      } else {
        values.emplace_back(value);
      }
    });
  }
  BoundedText sink{out};
  if (absl::FormatUntyped(&sink, absl::UntypedFormatSpec(ToAbsl(format)), values))
    return OkStatus();
  return InvalidArgument("the format ", QuoteString(format), " does not suit the values of printf");
}

Status FormatWithBraces(std::string_view format, Operands args, size_t row, std::string& out) {
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  for (const Operand& arg : args) {
    VisitFormatted(arg, row, [&]<typename T>(T value) {
      if constexpr (std::is_arithmetic_v<T>) {
        values.push_back(FormattedNumber<T>{value});
      } else {
        values.push_back(value);
      }
    });
  }
  try {
    fmt::vformat_to_n(std::back_inserter(out), kMaxTextBytes + 1, format, values);
    return OkStatus();
  } catch (const fmt::format_error& error) {
    return InvalidArgument("the format ", QuoteString(format), " is wrong: ", error.what());
  }
}

template <auto kFormat>
Status FormatRows(Operands args, Vector& result) {
  const OperandReader<std::string_view> formats(args[0]);
  const auto arena = std::make_shared<StringArena>();
  result.Retain(arena);
  std::string text;
  for (size_t row = 0; row < result.size(); ++row) {
    text.clear();
    if (!result.IsNull(row))
      STARBIT_RETURN_IF_ERROR(kFormat(formats[row], args.subspan(1), row, text));
    STARBIT_RETURN_IF_ERROR(CheckTextBytes(text.size()));
    if (!IsValidUtf8(text))
      return InvalidArgument("the format ", QuoteString(formats[row]), " cuts a character in two");
    result.mutable_data<std::string_view>()[row] = arena->Copy(text);
    STARBIT_RETURN_IF_ERROR(CheckTextBytes(arena->bytes(), kMaxChunkTextBytes));
  }
  return OkStatus();
}

constexpr auto kTextFormatFunctions = std::to_array<Function>({
    {"printf", 1, Function::kAnyCount, BindFormatting, FormatRows<FormatAsPrintf>, AlwaysCanFail},
    {"format", 1, Function::kAnyCount, BindFormatting, FormatRows<FormatWithBraces>, AlwaysCanFail},
});

}  // namespace

std::span<const Function> TextFormatFunctions() { return kTextFormatFunctions; }

}  // namespace starbit
