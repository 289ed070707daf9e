// Dates and timestamps to and from text in a given format. Names are English, whatever the locale.

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include "base/strings.h"
#include "compute/calendar.h"
#include "compute/functions/map_rows.h"

namespace starbit {
namespace {

constexpr std::array<std::string_view, 7> kDayNames = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                       "Thursday", "Friday", "Saturday"};
constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};

std::string_view DayName(int64_t timestamp) {
  return kDayNames[DayOfWeek(DayOfTimestamp(timestamp))];
}

std::string_view MonthName(int64_t timestamp) {
  return kMonthNames[CivilFromDays(DayOfTimestamp(timestamp)).month - 1];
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

bool FormatCanFail(const Expr& call) {
  std::string text;
  return call.args[1]->kind != ExprKind::kConstant ||
         !FormatTimestamp(0, call.args[1]->value.As<std::string_view>(), text).ok();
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

bool UsesSpecifier(std::string_view format, std::string_view any_of) {
  for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
    at += format.substr(at + 1).starts_with('-') ? 2 : 1;
    if (at < format.size() && any_of.find(format[at]) != std::string_view::npos) return true;
  }
  return false;
}

// Reads a format that names the day by its number in the year or by its week. Abseil skips those
// fields or misreads them.
class NumberedDayReader {
 public:
  explicit NumberedDayReader(std::string_view text) : text_(text) {}

  std::optional<int64_t> Read(std::string_view format) && {
    if (!ReadFields(format) || !Unspaced(text_).empty()) return std::nullopt;
    const std::optional<int64_t> day = Day();
    int64_t hour = field('H').value_or(field('I').value_or(0) % 12);
    if (field('p') == 1 && hour < 12) hour += 12;
    if (!day.has_value()) return std::nullopt;
    return *day * kMicrosPerDay + hour * kMicrosPerHour +
           field('M').value_or(0) * kMicrosPerMinute + field('S').value_or(0) * kMicrosPerSecond +
           field('f').value_or(0);
  }

 private:
  static std::string_view Unspaced(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  }

  std::optional<int> field(char specifier) const { return fields_[specifier - 'A']; }
  bool Set(char specifier, int value) {
    fields_[specifier - 'A'] = value;
    return true;
  }

  bool ReadFields(std::string_view format) {
    for (size_t at = 0; at < format.size(); ++at) {
      if (absl::ascii_isspace(format[at])) {
        text_ = Unspaced(text_);
      } else if (format[at] != '%') {
        if (!Take(format.substr(at, 1))) return false;
      } else {
        at += format.substr(at + 1).starts_with('-') ? 2 : 1;
        if (at >= format.size() || !ReadField(format[at])) return false;
      }
    }
    return true;
  }

  bool ReadField(char specifier) {
    // clang-format off
    switch (specifier) {
      case 'Y': case 'G': return ReadNumber(specifier, 4, 1, 9999);
      case 'y': return ReadNumber('y', 2, 0, 99) &&
                       Set('Y', *field('y') + (field('y') < 69 ? 2000 : 1900));
      case 'm': case 'I': return ReadNumber(specifier, 2, 1, 12);
      case 'V': return ReadNumber('V', 2, 1, 53);
      case 'U': case 'W': return ReadNumber(specifier, 2, 0, 53);
      case 'd': case 'e': return ReadNumber('d', 2, 1, 31);
      case 'j': return ReadNumber('j', 3, 1, 366);
      case 'w': return ReadNumber('w', 1, 0, 6);
      case 'u': return ReadNumber('u', 1, 1, 7) && Set('w', *field('u') % 7);
      case 'H': return ReadNumber('H', 2, 0, 23);
      case 'M': case 'S': return ReadNumber(specifier, 2, 0, 59);
      case 'g': return ReadFraction(3);
      case 'f': return ReadFraction(6);
      case 'a': case 'A': return ReadName('w', kDayNames, 0);
      case 'b': case 'B': return ReadName('m', kMonthNames, 1);
      case 'p': return ReadName('p', std::array<std::string_view, 2>{"AM", "PM"}, 0);
      case '%': return Take("%");
      default: return !LongFormOf(specifier).empty() && ReadFields(LongFormOf(specifier));
    }
    // clang-format on
  }

  bool Take(std::string_view word) {
    if (!SameName(text_.substr(0, word.size()), word)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  bool ReadNumber(char specifier, size_t max_digits, int min, int max) {
    text_ = Unspaced(text_);
    const std::string_view digits =
        text_.substr(0, std::min(max_digits, text_.find_first_not_of("0123456789")));
    int value = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    text_.remove_prefix(digits.size());
    return value >= min && value <= max && Set(specifier, value);
  }

  bool ReadFraction(size_t max_digits) {
    if (text_.empty() || !absl::ascii_isdigit(text_[0])) return false;
    const size_t size = text_.size();
    if (!ReadNumber('f', max_digits, 0, 999'999)) return false;
    int micros = *field('f');
    for (size_t digits = size - text_.size(); digits < 6; ++digits) micros *= 10;
    return Set('f', micros);
  }

  // Takes a whole name or its first three letters.
  bool ReadName(char specifier, std::span<const std::string_view> names, int first_value) {
    int value = first_value;
    for (const std::string_view name : names) {
      if (Take(name) || Take(name.substr(0, 3))) return Set(specifier, value);
      ++value;
    }
    return false;
  }

  std::optional<int64_t> Day() const {
    const int year = field('Y').value_or(1970);
    const int64_t new_year = DaysFromCivil({year, 1, 1});
    const int after_monday = (field('w').value_or(1) + 6) % 7;
    if (field('m') && field('d') && (field('Y') || !field('G'))) {
      if (field('d') > DaysInMonth(year, *field('m'))) return std::nullopt;
      return DaysFromCivil({year, *field('m'), *field('d')});
    }
    if (field('j') && (field('Y') || !field('G'))) {
      const int64_t day = new_year + *field('j') - 1;
      return CivilFromDays(day).year == year ? std::optional(day) : std::nullopt;
    }
    if (field('G') || field('V')) {
      // An ISO week counts only within an ISO year, whose first week holds January 4.
      if (!field('G') || (!field('V') && (field('m') || field('j')))) return std::nullopt;
      const int64_t thursday = ThursdayOfWeek(DaysFromCivil({*field('G'), 1, 4})) +
                               int64_t{7} * (field('V').value_or(1) - 1);
      if (CivilFromDays(thursday).year != field('G')) return std::nullopt;
      return thursday - 3 + after_monday;
    }
    // Week 1 starts with the year's first Sunday or Monday.
    const int week = field('U').value_or(field('W').value_or(1));
    const int64_t weeks = int64_t{7} * (week - 1);
    if (field('U'))
      return new_year + (7 - DayOfWeek(new_year)) % 7 + weeks + field('w').value_or(0);
    return new_year + (8 - DayOfWeek(new_year)) % 7 + weeks + after_monday;
  }

  std::string_view text_;  // What is left to read.
  std::array<std::optional<int>, 'z' - 'A' + 1> fields_;
};

class TimestampFormat {
 public:
  explicit TimestampFormat(std::string_view format)
      : format_(format), numbers_days_(UsesSpecifier(format, "jGVUW")) {
    // Abseil heeds AM and PM only after %I.
    if (UsesSpecifier(format, "p")) {
      const std::string with_half_days = absl::StrReplaceAll(
          ToAbsl(format),
          {{"%%", "%%"}, {"%H", "%I"}, {"%-H", "%I"}, {"%T", "%I:%M:%S"}, {"%X", "%I:%M:%S"}});
      if (with_half_days != format) absl_formats_.push_back(ToAbslFormat(with_half_days));
    }
    absl_formats_.push_back(ToAbslFormat(format));
  }

  std::optional<int64_t> Parse(std::string_view text) const {
    if (numbers_days_) return NumberedDayReader(text).Read(format_);
    for (const std::string& format : absl_formats_) {
      absl::Time time;
      if (absl::ParseTime(format, ToAbsl(text), &time, nullptr)) return absl::ToUnixMicros(time);
    }
    return std::nullopt;
  }

 private:
  std::string_view format_;
  bool numbers_days_;
  std::vector<std::string> absl_formats_;  // To try in turn.
};

template <bool kNullsFailures>
Status ParseTimestamps(Operands args, Vector& result) {
  const OperandReader<std::string_view> texts(args[0]);
  const OperandReader<std::string_view> formats(args[1]);
  const IntegerBounds bounds = BoundsOf(TypeId::kTimestamp);
  Vector parsed = Vector::Repeat(Value::Null(TypeId::kTimestamp), result.size());
  std::optional<TimestampFormat> format;
  for (size_t i = 0; i < result.size(); ++i) {
    if (result.IsNull(i)) continue;
    if (!format.has_value() || !args[1].is_constant) format.emplace(formats[i]);
    const std::optional<int64_t> time = format->Parse(texts[i]);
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
