#pragma once

// Finds a column's type, and how it spells numbers and dates, from all of its values.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/text/cell.h"
#include "formats/text/spelling.h"
#include "starbit/load.h"
#include "starbit/type.h"

namespace starbit {

// The kinds of value that a column has shown. Their order does not change its type.
class ColumnSurvey {
 public:
  void Add(const Cell& cell, const LoadOptions& options);
  // Also takes note of the delimiter, which says what a comma in a number is likely to be.
  void Add(const CellColumn& cells, char delimiter, const LoadOptions& options);
  void Merge(const ColumnSurvey& other);

  bool has_text() const { return Has(kText); }
  bool has_values() const { return Has(kText | kBoolean | kNumber | kNotFinite | kDate); }

  // The type that holds every value unchanged. A number type needs the column's decimal mark.
  Type ChooseType(DecimalMark mark = DecimalMark::kPoint) const;
  // Why ChooseType leaves as text what looks like numbers or dates, if it does, and what to do.
  std::optional<std::string> AdviceOnText(OptionStyle style) const;

  // What makes its numbers look like codes, two of which may be the same number.
  std::optional<std::string> SignOfCodes() const;
  bool has_offsets() const { return Has(kOffset); }

  // Whether some value has two readings under `spelling`.
  bool IsAmbiguous(Type type, const Spelling& spelling) const;

  // Whether some value has two readings but for what `spelling` has borrowed.
  bool Borrows(Type type, const Spelling& spelling) const;

  // A column that shows no spelling of its own follows the others, if they agree.
  static std::vector<Spelling> ChooseSpellings(std::span<const ColumnSurvey> columns,
                                               std::span<const Type> types,
                                               const LoadOptions& options);

 private:
  enum Trait : uint32_t {
    kText = 1U << 0,
    kBoolean = 1U << 1,
    kNumber = 1U << 2,
    kNotFinite = 1U << 3,
    kDate = 1U << 4,

    kFraction = 1U << 5,
    kExponent = 1U << 6,
    kBeyondBigInt = 1U << 7,
    kBeyondDouble = 1U << 8,
    kMinusSign = 1U << 9,
    kLeadingZero = 1U << 10,   // 02134
    kPlusSign = 1U << 11,      // +4722000000
    kOddGroups = 1U << 12,     // 192.168.100.200 or 555 123 456
    kDecimalPoint = 1U << 13,  // 1.5 or 1,234,567
    kDecimalComma = 1U << 14,  // 1,5 or 1.234.567
    kLonePoint = 1U << 15,     // 1.234
    kLoneComma = 1U << 16,     // 1,234

    kTime = 1U << 17,
    kDayFirst = 1U << 18,
    kMonthFirst = 1U << 19,
    kEitherFirst = 1U << 20,
    kShortYear = 1U << 21,

    kCommasDelimit = 1U << 22,
    kSemicolonsDelimit = 1U << 23,

    kWords = 1U << 24,  // Text that is no number even in a column declared as one, as (12) is.
    kMoney = 1U << 25,
    kPaddedFraction = 1U << 26,  // 1.10
    kBareExponent = 1U << 27,    // 10E4
    kOffset = 1U << 28,          // 10:00+02
    kDependsOnOrder = 1U << 29,  // 03.04.2024, which alone has the day first.
  };

  bool Has(uint32_t any_of) const { return (traits_ & any_of) != 0; }
  bool HasOnly(uint32_t kinds) const;
  void AddOther(std::string_view text);
  bool AddAmount(std::string_view text, std::optional<char> given_mark);
  void AddFraction(std::string_view digits);
  bool AddShortNumber(std::string_view text);
  bool AddNumber(std::string_view text, std::optional<char> given_mark);
  void MeasureNumber(std::string_view plain);
  bool AddDate(std::string_view text, const LoadOptions& options);
  Type ChooseNumberType(DecimalMark mark) const;

  // After this many texts, a column is no longer examined.
  static constexpr size_t kStrayTexts = 16;

  uint32_t traits_ = 0;
  size_t values_ = 0;
  size_t texts_ = 0;
  std::string first_text_;  // As a message shows it.
  size_t whole_digits_ = 0;
  size_t decimals_ = 0;
  size_t fewest_decimals_ = SIZE_MAX;  // Of those that have any.
  std::string_view currency_;          // The first.
};

// For a column of which ColumnSurvey::Borrows holds.
std::string BorrowingWarning(std::string_view column, Type type, const Spelling& spelling);

}  // namespace starbit
