#pragma once

// Numbers and dates as people write them, rewritten so that ParseText reads them.

#include <optional>
#include <string>
#include <string_view>

#include "compute/values/time_zone.h"
#include "starbit/load.h"

namespace starbit {

enum class DecimalMark : uint8_t {
  kPoint,
  kComma,
  kLikelyPoint,  // Nothing shows which: 1.234 is a fraction, and 1,234 is ambiguous.
  kUnknown,      // Both are ambiguous.
};

// How one column is written.
struct Spelling {
  DecimalMark decimal_mark = DecimalMark::kPoint;
  std::optional<DateOrder> date_order;
  // The user gave the order, which also permits years of two digits.
  bool is_order_given = false;
  OptionStyle option_style = OptionStyle::kNames;  // For advice on the above.
  TimeZone time_zone = {};                         // Of a TIMESTAMPTZ that names none.
  bool rounds_nanoseconds = false;
  std::string_view currency = {};  // The sign that its numbers may have.
  // The column itself does not show these, but others do.
  bool is_mark_borrowed = false;
  bool is_order_borrowed = false;
};

// What the options say for every column.
Spelling SpellingOf(const LoadOptions& options);

struct Money {
  std::string_view currency;  // A constant. Empty if the text has no such sign at either end.
  std::string amount;
};

Money SplitMoney(std::string_view text);

// `text` without group separators and with a decimal point, if it is a number whose decimal
// separator is `mark`. Requires: it has no space round it.
std::optional<std::string> PlainNumber(std::string_view text, char mark);

struct Respelled {
  enum class Outcome : uint8_t { kDone, kMalformed, kAmbiguous, kShortYear };

  Outcome outcome = Outcome::kMalformed;
  std::string text;
  std::optional<DateOrder> shown_order;  // Set if the date could be read in only this order.
};

// Also takes negative numbers as accountants write them: (12) and 12-.
Respelled RespellNumber(std::string_view text, DecimalMark mark);

// Takes dates such as 25/12/2024, 25.12.2024, 20241225, 25-Dec-2024 and Wed, December 25th, 2024,
// and after them a time that may end in AM or PM. Only the date is checked.
Respelled RespellDate(std::string_view text, const Spelling& spelling);

// Whether it is one date with the day first, and another with the month first.
bool DependsOnOrder(std::string_view date);

}  // namespace starbit
