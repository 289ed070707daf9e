#include <array>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "compute/text/text.h"
#include "compute/values/calendar.h"
#include "compute/values/exact_math.h"
#include "compute/values/interval.h"
#include "compute/values/time_zone.h"

namespace starbit {
namespace {

// With leading zeros up to `width` digits.
void AppendDigits(UInt128 number, size_t width, std::string& out) {
  constexpr size_t kWordDigits = 19;
  if (number >> 64 != 0) {
    const auto word = static_cast<UInt128>(PowerOfTen(kWordDigits));
    AppendDigits(number / word, width > kWordDigits ? width - kWordDigits : 0, out);
    AppendDigits(number % word, kWordDigits, out);
    return;
  }
  std::array<char, kWordDigits + 1> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), static_cast<uint64_t>(number)).ptr;
  const size_t size = end - digits.data();
  if (size < width) out.append(width - size, '0');
  out.append(digits.data(), size);
}

// Requires: number < 100.
void AppendTwoDigits(char separator, uint64_t number, std::string& out) {
  out += separator;
  out += static_cast<char>('0' + number / 10);
  out += static_cast<char>('0' + number % 10);
}

void AppendDate(int64_t days, std::string& out) {
  const CivilDate date = CivilFromDays(days);
  AppendDigits(date.year, 4, out);
  AppendTwoDigits('-', date.month, out);
  AppendTwoDigits('-', date.day, out);
}

void AppendTime(uint64_t time, std::string& out) {
  AppendDigits(time / kMicrosPerHour, 2, out);
  AppendTwoDigits(':', time / kMicrosPerMinute % 60, out);
  AppendTwoDigits(':', time / kMicrosPerSecond % 60, out);
  if (time % kMicrosPerSecond == 0) return;
  AppendDigits(time % kMicrosPerSecond, 6, out += '.');
  while (out.back() == '0') out.pop_back();
}

void AppendInterval(Interval interval, std::string& out) {
  const auto append = [&](int64_t count, std::string_view unit) {
    if (count != 0) out += StrCat(count, " ", unit, std::abs(count) == 1 ? " " : "s ");
  };
  append(interval.months / 12, "year");
  append(interval.months % 12, "month");
  append(interval.days, "day");
  if (interval.micros == 0 && (interval.months != 0 || interval.days != 0)) return out.pop_back();
  if (interval.micros < 0) out += '-';
  AppendTime(static_cast<uint64_t>(Magnitude(interval.micros)), out);
}

void AppendTimestamp(int64_t timestamp, std::string& out) {
  AppendDate(DayOfTimestamp(timestamp), out);
  AppendTime(TimeOfTimestamp(timestamp), out += ' ');
}

void AppendUuid(UInt128 number, std::string& out) {
  for (int digit = 0; digit < 32; ++digit) {
    if (digit >= 8 && digit <= 20 && digit % 4 == 0) out += '-';
    out += "0123456789abcdef"[static_cast<size_t>(number >> (124 - 4 * digit)) % 16];
  }
}

void AppendStored(Int128 value, Type type, std::string& out) {
  if (type.id == TypeId::kBoolean) {
    out += value != 0 ? "true" : "false";
  } else if (type.id == TypeId::kDate) {
    AppendDate(static_cast<int64_t>(value), out);
  } else if (type.id == TypeId::kTimestamp) {
    AppendTimestamp(static_cast<int64_t>(value), out);
  } else if (type.id == TypeId::kTimestampTz) {
    AppendTimestamp(static_cast<int64_t>(value), out);
    out += "+00";
  } else if (type.id == TypeId::kTime) {
    AppendTime(static_cast<uint64_t>(value), out);
  } else if (type.id == TypeId::kUuid) {
    AppendUuid(static_cast<UInt128>(value) ^ kUuidFlip, out);
  } else if (type.id == TypeId::kInterval) {
    AppendInterval(Interval::FromStored(value), out);
  } else {
    if (value < 0) out += '-';
    AppendDigits(Magnitude(value), type.scale + 1, out);
    if (type.scale > 0) out.insert(out.size() - type.scale, 1, '.');
  }
}

void AppendStored(int64_t value, Type type, std::string& out) {
  AppendStored(Int128{value}, type, out);
}

// The fewest digits that read back as the same value, with an exponent outside 1e-4 to 1e16.
void AppendStored(double value, Type type, std::string& out) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
    return;
  }
  if (std::signbit(value)) out += '-';
  value = std::abs(value);
  std::array<char, 32> buffer;
  constexpr auto kFormat = std::chars_format::scientific;
  const char* end =
      type.id == TypeId::kFloat
          ? std::to_chars(buffer.begin(), buffer.end(), static_cast<float>(value), kFormat).ptr
          : std::to_chars(buffer.begin(), buffer.end(), value, kFormat).ptr;
  const std::string_view text(buffer.data(), end - buffer.data());  // Such as "1.25e+02".
  const size_t mark = text.find('e');
  int exponent = 0;
  std::from_chars(text.data() + mark + (text[mark + 1] == '+' ? 2 : 1), end, exponent);
  const std::string_view rest = mark > 1 ? text.substr(2, mark - 2) : "";
  if (exponent < -4 || exponent >= 16) {
    out += text;
  } else if (exponent < 0) {
    out.append("0.").append(-exponent - 1, '0').append(1, text[0]).append(rest);
  } else if (const size_t whole = exponent; whole < rest.size()) {
    out.append(1, text[0]).append(rest, 0, whole).append(".").append(rest, whole);
  } else {
    out.append(1, text[0]).append(rest).append(whole - rest.size(), '0').append(".0");
  }
}

void AppendStored(std::string_view value, Type type, std::string& out) {
  if (type.id != TypeId::kBlob) {
    out += value;
    return;
  }
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (const char byte : value) {
    if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '"') {
      out += byte;
    } else {
      const auto code = static_cast<uint8_t>(byte);
      out.append({'\\', 'x', kDigits[code / 16], kDigits[code % 16]});
    }
  }
}

}  // namespace

void AppendInstant(int64_t instant, const TimeZone& zone, std::string& out) {
  const int64_t offset = zone.OffsetAt(instant);
  const uint64_t seconds = std::abs(offset) / kMicrosPerSecond;
  AppendTimestamp(instant + offset, out);
  AppendTwoDigits(offset < 0 ? '-' : '+', seconds / 3600, out);
  if (seconds % 3600 != 0) AppendTwoDigits(':', seconds / 60 % 60, out);
  if (seconds % 60 != 0) AppendTwoDigits(':', seconds % 60, out);
}

void AppendText(const Vector& vector, size_t row, std::string& out) {
  if (vector.is_dictionary()) {
    AppendText(*vector.dictionary(), vector.codes()[row], out);
    return;
  }
  VisitRepresentation(vector.type(), [&]<typename T>(T) {
    AppendStored(vector.data<T>()[row], vector.type(), out);
  });
}

std::string ToText(const Value& value) {
  if (value.is_null()) return "NULL";
  std::string text;
  VisitRepresentation(value.type(),
                      [&]<typename T>(T) { AppendStored(value.As<T>(), value.type(), text); });
  return text;
}

std::string ToSqlLiteral(const Value& value) {
  if (value.is_null()) return "NULL";
  const Type type = value.type();
  if (type.id == TypeId::kBoolean) return value.As<bool>() ? "TRUE" : "FALSE";
  if (type.is_numeric() && std::isfinite(value.As<double>())) return ToText(value);
  std::string quoted = QuoteString(ToText(value));
  if (type.id == TypeId::kVarchar) return quoted;
  if (type.is_floating()) return StrCat("CAST(", quoted, " AS ", type.ToString(), ")");
  return StrCat(type.ToString(), " ", quoted);
}

}  // namespace starbit
