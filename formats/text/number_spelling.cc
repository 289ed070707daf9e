#include <array>
#include <utility>

#include "formats/text/cell.h"
#include "formats/text/spelling.h"

namespace starbit {
namespace {

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Returns how many digits went from the start of `text` to `out`.
size_t MoveDigits(std::string_view& text, std::string& out) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  out += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

std::string_view GroupSeparatorAtStart(std::string_view text, char mark) {
  for (const std::string_view separator : {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F"}) {
    if (text.starts_with(separator)) return separator;
  }
  return {};
}

}  // namespace

std::optional<std::string> PlainNumber(std::string_view text, char mark) {
  constexpr size_t kGroupDigits = 3;
  std::string plain;
  if (TakePrefix(text, "-") || TakePrefix(text, "\u2212")) {
    plain += '-';
  } else {
    TakePrefix(text, "+");
  }
  const bool starts_with_zero = text.starts_with('0');
  size_t digits = MoveDigits(text, plain);
  const std::string_view separator = GroupSeparatorAtStart(text, mark);
  if (!separator.empty()) {
    if (digits == 0 || digits > kGroupDigits || starts_with_zero) return std::nullopt;
    while (TakePrefix(text, separator)) {
      if (MoveDigits(text, plain) != kGroupDigits) return std::nullopt;
    }
  }
  if (TakePrefix(text, {&mark, 1})) {
    plain += '.';
    digits += MoveDigits(text, plain);
  }
  if (TakePrefix(text, "e") || TakePrefix(text, "E")) {
    plain += 'e';
    if (!TakePrefix(text, "+") && TakePrefix(text, "-")) plain += '-';
    if (MoveDigits(text, plain) == 0) return std::nullopt;
  }
  if (digits == 0 || !text.empty()) return std::nullopt;
  return plain;
}

Spelling SpellingOf(const LoadOptions& options) {
  const DecimalMark mark = !options.decimal_separator         ? DecimalMark::kLikelyPoint
                           : options.decimal_separator == ',' ? DecimalMark::kComma
                                                              : DecimalMark::kPoint;
  return {mark,
          options.date_order,
          options.date_order.has_value(),
          options.option_style,
          TimeZone::Find(options.time_zone).value_or(TimeZone()),
          options.round_nanoseconds};
}

Money SplitMoney(std::string_view text) {
  constexpr auto kSigns = std::to_array<std::string_view>(
      {"US$", "R$", "$", "€",  "£",  "¥",   "₹",  "₩",   "₽", "₺",   "₪",
       "₱",   "₫",  "฿", "zł", "Kč", "kr.", "kr", "CHF", "USD", "EUR", "GBP"});
  for (const std::string_view sign : kSigns) {
    const size_t at = text.find(sign);
    if (at == std::string_view::npos) continue;
    const std::string_view before = TrimSpace(text.substr(0, at));
    const std::string_view after = TrimSpace(text.substr(at + sign.size()));
    if (before.empty() || before == "-" || before == "(" || after.empty() || after == ")")
      return {sign, std::string(before).append(after)};
  }
  return {};
}

Respelled RespellNumber(std::string_view text, DecimalMark mark) {
  std::string negative;
  if (text.starts_with('(') && text.ends_with(')')) {
    text = negative.append("-").append(text.substr(1, text.size() - 2));
  } else if (text.ends_with('-')) {
    text = negative.append("-").append(text.substr(0, text.size() - 1));
  }
  std::optional<std::string> plain = PlainNumber(text, mark == DecimalMark::kComma ? ',' : '.');
  const bool is_open = mark == DecimalMark::kUnknown ||
                       (mark == DecimalMark::kLikelyPoint && text.find(',') != text.npos);
  if (is_open) {
    std::optional<std::string> other = PlainNumber(text, ',');
    if (plain && other && *plain != *other) return {Respelled::Outcome::kAmbiguous};
    if (!plain && mark == DecimalMark::kUnknown) plain = std::move(other);
  }
  if (!plain) return {};
  return {Respelled::Outcome::kDone, *std::move(plain)};
}

}  // namespace starbit
