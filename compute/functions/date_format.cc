// Dates and timestamps to and from text in a given format. Names are English, whatever the locale.

#include <array>
#include <charconv>
#include <optional>
#include <string>

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include "compute/calendar.h"
#include "compute/functions/map_rows.h"

namespace starbit {
namespace {

std::string_view DayName(int64_t timestamp) {
  constexpr std::array<std::string_view, 7> kNames = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                      "Thursday", "Friday", "Saturday"};
  return kNames[DayOfWeek(DayOfTimestamp(timestamp))];
}

std::string_view MonthName(int64_t timestamp) {
  constexpr std::array<std::string_view, 12> kNames = {
      "January", "February", "March",     "April",   "May",      "June",
      "July",    "August",   "September", "October", "November", "December"};
  return kNames[CivilFromDays(DayOfTimestamp(timestamp)).month - 1];
}

struct PaddedNumber {
  int64_t value;
  size_t width;
};

std::optional<PaddedNumber> NumberField(char specifier, int64_t timestamp) {
  const int64_t days = DayOfTimestamp(timestamp);
  const int64_t time = TimeOfTimestamp(timestamp);
  // clang-format off
  switch (specifier) {
    case 'Y': return {{CivilFromDays(days).year, 4}};
    case 'y': return {{CivilFromDays(days).year % 100, 2}};
    case 'G': return {{IsoYear(days), 4}};
    case 'm': return {{CivilFromDays(days).month, 2}};
    case 'V': return {{IsoWeek(days), 2}};
    case 'U': return {{(DayOfYear(days) + 6 - DayOfWeek(days)) / 7, 2}};
    case 'W': return {{(DayOfYear(days) + 7 - IsoDayOfWeek(days)) / 7, 2}};
    case 'd': return {{CivilFromDays(days).day, 2}};
    case 'j': return {{DayOfYear(days), 3}};
    case 'w': return {{DayOfWeek(days), 1}};
    case 'u': return {{IsoDayOfWeek(days), 1}};
    case 'H': return {{time / kMicrosPerHour, 2}};
    case 'I': return {{(time / kMicrosPerHour + 11) % 12 + 1, 2}};
    case 'M': return {{time / kMicrosPerMinute % 60, 2}};
    case 'S': return {{time / kMicrosPerSecond % 60, 2}};
    case 'g': return {{time % kMicrosPerSecond / 1000, 3}};
    case 'f': return {{time % kMicrosPerSecond, 6}};
    default: return std::nullopt;
  }
  // clang-format on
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

// The specifiers that stand for several others. Empty for the rest.
std::string_view LongFormOf(char specifier) {
  if (specifier == 'F' || specifier == 'x') return "%Y-%m-%d";
  if (specifier == 'T' || specifier == 'X') return "%H:%M:%S";
  return specifier == 'c' ? "%F %T" : "";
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

// The format may come first, as in SQLite.
StatusOr<Type> BindFormatTimestamp(Arguments& args) {
  if (args.type(1).id == TypeId::kDate || args.type(1).id == TypeId::kTimestamp) {
    std::swap(args.all()[0], args.all()[1]);
  }
  return Signature<TypeId::kVarchar, TypeId::kTimestamp, TypeId::kVarchar>(args);
}

// Abseil reads as many digits as there are for %Y, and so could not split "20240229".
std::string ToAbslFormat(std::string_view format) {
  return absl::StrReplaceAll(ToAbsl(format), {{"%%", "%%"},
                                              {"%Y", "%E4Y"},
                                              {"%f", "%E*f"},
                                              {"%g", "%E*f"},
                                              {"%x", "%E4Y-%m-%d"},
                                              {"%X", "%H:%M:%S"},
                                              {"%c", "%E4Y-%m-%d %H:%M:%S"},
                                              {"%-", "%"}});
}

template <bool kNullsFailures>
Status ParseTimestamps(Operands args, Vector& result) {
  const OperandReader<std::string_view> texts(args[0]);
  const OperandReader<std::string_view> formats(args[1]);
  const IntegerBounds bounds = BoundsOf(TypeId::kTimestamp);
  Vector parsed = Vector::Repeat(Value::Null(TypeId::kTimestamp), result.size());
  std::string format;
  for (size_t i = 0; i < result.size(); ++i) {
    if (result.IsNull(i)) continue;
    if (format.empty() || !args[1].is_constant) format = ToAbslFormat(formats[i]);
    absl::Time time;
    if (absl::ParseTime(format, ToAbsl(texts[i]), &time, nullptr) &&
        IsWithin(absl::ToUnixMicros(time), bounds)) {
      parsed.mutable_data<int64_t>()[i] = absl::ToUnixMicros(time);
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
      {"strftime", 2, 2, BindFormatTimestamp, MapRows<FormatTimestamp>, AlwaysCanFail},
      {"strptime", 2, 2, kBindParse, ParseTimestamps<false>, AlwaysCanFail},
      {"try_strptime", 2, 2, kBindParse, ParseTimestamps<true>},
  });
}();

}  // namespace

std::span<const Function> DateFormatFunctions() { return kDateFormatFunctions; }

}  // namespace starbit
