// Dates and timestamps to and from text in a given format.

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <string>

#include "base/strings.h"
#include "compute/functions/date_fields.h"
#include "compute/functions/map_rows.h"
#include "compute/functions/parse_timestamp.h"
#include "compute/values/calendar.h"

namespace starbit {
namespace {

std::string_view DayName(int64_t timestamp) {
  return kDayNames[DayOfWeek(DayOfTimestamp(timestamp))];
}

std::string_view MonthName(int64_t timestamp) {
  return kMonthNames[CivilFromDays(DayOfTimestamp(timestamp)).month - 1];
}

std::optional<std::string_view> TextField(char specifier, int64_t timestamp) {
  // clang-format off
  switch (specifier) {
    case 'A': return DayName(timestamp);
    case 'a': return DayName(timestamp).substr(0, 3);
    case 'B': return MonthName(timestamp);
    case 'b': return MonthName(timestamp).substr(0, 3);
    case 'p': return TimeOfTimestamp(timestamp) < 12 * kMicrosPerHour ? "AM" : "PM";
    case '%': return "%";
    default: return std::nullopt;
  }
  // clang-format on
}

Status FormatTimestamp(int64_t timestamp, std::string_view format, std::string& out) {
  for (size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      out += format[at];
      continue;
    }
    const bool pads = !format.substr(++at).starts_with('-');
    if (!pads) ++at;
    const char specifier = at < format.size() ? format[at] : '\0';
    if (const std::optional<PaddedNumber> number = NumberField(specifier, timestamp)) {
      std::array<char, 8> digits;
      const size_t size =
          std::to_chars(digits.begin(), digits.end(), number->value).ptr - digits.data();
      if (pads && size < number->width) out.append(number->width - size, '0');
      out.append(digits.data(), size);
    } else if (const std::optional<std::string_view> text = TextField(specifier, timestamp)) {
      out += *text;
    } else if (!LongFormOf(specifier).empty()) {
      STARBIT_RETURN_IF_ERROR(FormatTimestamp(timestamp, LongFormOf(specifier), out));
    } else {
      return InvalidArgument("the format ", QuoteString(format), " has an unknown specifier");
    }
  }
  return OkStatus();
}

bool FormatCanFail(const Expr& call) {
  std::string text;
  return call.args[1]->kind != ExprKind::kConstant ||
         !FormatTimestamp(0, call.args[1]->value.As<std::string_view>(), text).ok();
}

// The format may come first, as in SQLite.
StatusOr<Type> BindFormatTimestamp(Arguments& args) {
  if (IsPointInTime(args.type(1))) {
    std::swap(args.all()[0], args.all()[1]);
  }
  return Signature<TypeId::kVarchar, TypeId::kTimestamp, TypeId::kVarchar>(args);
}

template <bool kNullsFailures>
Status ParseTimestamps(Operands args, Vector& result) {
  const OperandReader<std::string_view> texts(args[0]);
  const OperandReader<std::string_view> formats(args[1]);
  const IntegerBounds bounds = BoundsOf(TypeId::kTimestamp);
  Vector parsed = Vector::Repeat(Value::Null(TypeId::kTimestamp), result.size());
  for (size_t i = 0; i < result.size(); ++i) {
    if (result.IsNull(i)) continue;
    const std::optional<int64_t> time = ParseTimestampAs(formats[i], texts[i]);
    if (time.has_value() && IsWithin(*time, bounds)) {
      parsed.mutable_data<int64_t>()[i] = *time;
      parsed.mutable_nulls()[i] = 0;
    } else if (!kNullsFailures) {
      return InvalidArgument("cannot read ", QuoteString(texts[i]),
                             " as a TIMESTAMP in the format ", QuoteString(formats[i]));
    }
  }
  result = std::move(parsed);
  return OkStatus();
}

constexpr auto kDateFormatFunctions = [] {
  using enum TypeId;
  constexpr auto kBindParse = Signature<kTimestamp, kVarchar, kVarchar>;
  return std::to_array<Function>({
      RowByRow<DayName, kVarchar, kTimestamp>("dayname"),
      RowByRow<MonthName, kVarchar, kTimestamp>("monthname"),
      {"strftime", 2, 2, BindFormatTimestamp, MapRows<FormatTimestamp>, FormatCanFail},
      {"strptime", 2, 2, kBindParse, ParseTimestamps<false>, AlwaysCanFail},
      {"try_strptime", 2, 2, kBindParse, ParseTimestamps<true>},
  });
}();

}  // namespace

std::span<const Function> DateFormatFunctions() { return kDateFormatFunctions; }

}  // namespace starbit
