#include "formats/text/column_survey.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include <absl/strings/ascii.h>

#include "base/strings.h"
#include "compute/text/text.h"
#include "formats/file_options.h"

namespace starbit {
namespace {

constexpr size_t kSafeDoubleDigits = std::numeric_limits<double>::digits10;

// The digits of a plain number from its first to its last that is not 0.
std::string SignificantDigits(std::string_view plain) {
  std::string digits;
  for (const char byte : plain.substr(0, plain.find('e'))) {
    if (absl::ascii_isdigit(byte) && (byte != '0' || !digits.empty())) digits += byte;
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  return digits;
}

// Whether printing the nearest DOUBLE can give back all the digits of a plain number.
bool SurvivesAsDouble(std::string_view plain) {
  constexpr size_t kMostPrintedDigits = 20;
  double value = 0;
  if (ParseText(plain, TypeId::kDouble, value) != ParseOutcome::kExact) return false;
  const std::string digits = SignificantDigits(plain);
  if (digits.size() > kMostPrintedDigits) return false;
  std::array<char, 32> text{};
  const auto prints = [&](auto... precision) {
    const auto printed = std::to_chars(text.data(), text.data() + text.size(), value,
                                       std::chars_format::scientific, precision...);
    return SignificantDigits({text.data(), printed.ptr}) == digits;
  };
  return prints() || prints(static_cast<int>(digits.size()) - 1);
}

bool SpellsNotFinite(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return SameName(text, "NaN") || SameName(text, "inf") || SameName(text, "Infinity");
}

}  // namespace

void ColumnSurvey::Add(const CellColumn& cells, char delimiter, const LoadOptions& options) {
  if (delimiter == ',') traits_ |= kCommasDelimit;
  if (delimiter == ';') traits_ |= kSemicolonsDelimit;
  for (size_t row = 0; row < cells.rows; ++row) Add(cells[row], options);
}

void ColumnSurvey::Add(const Cell& cell, const LoadOptions& options) {
  if (texts_ > kStrayTexts || cell.form == Cell::Form::kNull || cell.form == Cell::Form::kAbsent)
    return;
  const std::string_view text = TrimSpace(cell.raw());
  if (cell.form == Cell::Form::kString) {
    ++values_;
    if (!AddDate(text, options)) AddOther(text);
    return;
  }
  if (text.empty() || text == options.null_text) return;
  const bool is_short_number = AddShortNumber(text);
  if (!is_short_number && FindNullWord(text) != 0) return;
  ++values_;
  if (is_short_number || (Has(kDate) && AddDate(text, options))) return;
  const std::optional<char> mark =
      cell.form == Cell::Form::kLiteral ? '.' : options.decimal_separator;
  if (AddNumber(text, mark) || AddDate(text, options)) return;
  if (SameName(text, "true") || SameName(text, "false")) {
    traits_ |= kBoolean;
  } else if (const Money money = SplitMoney(text);
             !money.currency.empty() && AddAmount(money.amount, mark)) {
    traits_ |= kMoney;
    if (currency_.empty()) currency_ = money.currency;
  } else {
    AddOther(text);
  }
}

bool ColumnSurvey::AddAmount(std::string_view text, std::optional<char> given_mark) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  return AddNumber(text, given_mark);
}

void ColumnSurvey::AddFraction(std::string_view digits) {
  traits_ |= kFraction | (digits.size() > 1 && digits.back() == '0' ? kPaddedFraction : 0U);
  decimals_ = std::max(decimals_, digits.size());
  fewest_decimals_ = std::min(fewest_decimals_, digits.size());
}

void ColumnSurvey::AddOther(std::string_view text) {
  if (SpellsNotFinite(text)) {
    traits_ |= kNotFinite;
    return;
  }
  const bool may_be_number =
      (text.ends_with(')') || text.ends_with('-')) &&
      RespellNumber(text, DecimalMark::kUnknown).outcome != Respelled::Outcome::kMalformed;
  traits_ |= kText | (may_be_number ? 0U : kWords);
  if (texts_++ == 0) first_text_ = Cell::Of(text, Cell::Form::kString).Describe();
}

// The usual case: an integer, or one more fraction in a column that is known to have points.
bool ColumnSurvey::AddShortNumber(std::string_view text) {
  const bool negative = text.front() == '-';
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > kSafeDoubleDigits) return false;
  size_t whole = text.size();
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] >= '0' && text[i] <= '9') continue;
    if (text[i] != '.' || whole < i || !Has(kDecimalPoint)) return false;
    whole = i;
  }
  if (whole == 0 || (whole > 1 && text[0] == '0')) return false;
  traits_ |= kNumber | (negative ? kMinusSign : 0U);
  whole_digits_ = std::max(whole_digits_, whole);
  if (whole < text.size()) AddFraction(text.substr(whole + 1));
  return true;
}

bool ColumnSurvey::AddNumber(std::string_view text, std::optional<char> given_mark) {
  const std::optional<std::string> with_point = PlainNumber(text, given_mark.value_or('.'));
  const std::optional<std::string> with_comma = given_mark ? with_point : PlainNumber(text, ',');
  if (!with_point && !with_comma) return false;
  traits_ |= kNumber | (text.starts_with('+') ? kPlusSign : 0U);
  if (with_point && with_comma && *with_point != *with_comma) {
    traits_ |= text.find('.') != std::string_view::npos ? kLonePoint : kLoneComma;
    if (with_point->starts_with('-')) traits_ |= kMinusSign;
    whole_digits_ = std::max<size_t>(whole_digits_, 6);
    decimals_ = std::max<size_t>(decimals_, 3);
    return true;
  }
  const std::string& plain = with_point ? *with_point : *with_comma;
  MeasureNumber(plain);
  const bool has_fraction = plain.find('.') != std::string::npos;
  if (!has_fraction && plain.find('e') != std::string::npos &&
      text.find_first_of("+-", 1) == std::string_view::npos) {
    traits_ |= kBareExponent;
  }
  if (given_mark) {
    if (has_fraction && given_mark == '.') traits_ |= kDecimalPoint;
    return true;
  }
  if (!with_comma) traits_ |= kDecimalPoint;
  if (!with_point) traits_ |= kDecimalComma;
  if (!has_fraction && text.find_first_of(". '") != std::string_view::npos) traits_ |= kOddGroups;
  return true;
}

void ColumnSurvey::MeasureNumber(std::string_view plain) {
  const bool negative = plain.starts_with('-');
  const std::string_view number = plain.substr(negative ? 1 : 0);
  const size_t exponent = std::min(number.find('e'), number.size());
  const size_t whole = std::min(number.find('.'), exponent);
  whole_digits_ = std::max(whole_digits_, whole);
  if (negative) traits_ |= kMinusSign;
  if (whole > 1 && number[0] == '0') traits_ |= kLeadingZero;
  if (exponent < number.size()) traits_ |= kExponent;
  if (whole < exponent) AddFraction(number.substr(whole + 1, exponent - whole - 1));
  if (number.size() <= kSafeDoubleDigits && exponent == number.size()) return;
  int64_t integer = 0;
  if (ParseText(plain, TypeId::kBigInt, integer) == ParseOutcome::kOutOfRange) {
    traits_ |= kBeyondBigInt;
  }
  if (!Has(kBeyondDouble) && !SurvivesAsDouble(plain)) traits_ |= kBeyondDouble;
}

bool ColumnSurvey::AddDate(std::string_view text, const LoadOptions& options) {
  int64_t micros = 0;
  uint32_t traits = kDate | (text.find(':') != std::string_view::npos ? kTime : 0U);
  const ParseOutcome worst =
      options.round_nanoseconds ? ParseOutcome::kRounded : ParseOutcome::kExact;
  if (text.find_first_of("Z+-U", text.find(':')) != std::string_view::npos) traits |= kOffset;
  if (ParseText(text, TypeId::kTimestamp, micros) > worst) {
    // Eight digits are a date only to a column that is declared as one.
    if (std::all_of(text.begin(), text.end(), absl::ascii_isdigit)) return false;
    const Respelled date = RespellDate(
        text, {.date_order = options.date_order, .is_order_given = options.date_order.has_value()});
    if (ParseText(date.text, TypeId::kTimestamp, micros) > worst) return false;
    if (date.text.find(':') != std::string::npos) traits |= kTime;
    if (date.outcome == Respelled::Outcome::kAmbiguous) traits |= kEitherFirst;
    if (!Has(kEitherFirst | kDependsOnOrder) && DependsOnOrder(text)) traits |= kDependsOnOrder;
    if (date.outcome == Respelled::Outcome::kShortYear) traits |= kShortYear;
    if (date.shown_order == DateOrder::kDayMonthYear) traits |= kDayFirst;
    if (date.shown_order == DateOrder::kMonthDayYear) traits |= kMonthFirst;
  }
  traits_ |= traits;
  return true;
}

void ColumnSurvey::Merge(const ColumnSurvey& other) {
  traits_ |= other.traits_;
  if (texts_ == 0) first_text_ = other.first_text_;
  texts_ += other.texts_;
  values_ += other.values_;
  whole_digits_ = std::max(whole_digits_, other.whole_digits_);
  decimals_ = std::max(decimals_, other.decimals_);
  fewest_decimals_ = std::min(fewest_decimals_, other.fewest_decimals_);
  if (currency_.empty()) currency_ = other.currency_;
}

bool ColumnSurvey::HasOnly(uint32_t kinds) const {
  return Has(kinds) && !Has((kText | kBoolean | kNumber | kNotFinite | kDate) & ~kinds);
}

Type ColumnSurvey::ChooseType(DecimalMark mark) const {
  if (HasOnly(kBoolean)) return TypeId::kBoolean;
  if (Has(kNumber) && HasOnly(kNumber | kNotFinite)) return ChooseNumberType(mark);
  if (!HasOnly(kDate) || Has(kShortYear) || (Has(kDayFirst) && Has(kMonthFirst))) {
    return TypeId::kVarchar;
  }
  return Has(kTime) ? TypeId::kTimestamp : TypeId::kDate;
}

Type ColumnSurvey::ChooseNumberType(DecimalMark mark) const {
  const bool are_codes = Has(kLeadingZero) || (Has(kOddGroups) && !Has(kFraction)) ||
                         (Has(kPlusSign) && !Has(kMinusSign | kFraction | kExponent));
  // Between commas, "1,2" is as likely to be a list.
  const bool marks_clash = Has(kDecimalComma) && Has(kDecimalPoint | kCommasDelimit);
  if (are_codes || marks_clash || Has(kMoney)) return TypeId::kVarchar;

  const uint32_t lone_fraction = mark == DecimalMark::kComma ? kLoneComma : kLonePoint;
  if (!Has(kFraction | kExponent | kNotFinite | lone_fraction)) {
    return Has(kBeyondBigInt) ? TypeId::kVarchar : TypeId::kBigInt;
  }
  if (!Has(kBeyondDouble)) return TypeId::kDouble;
  if (Has(kExponent | kNotFinite) || whole_digits_ + decimals_ > Type::kMaxPrecision) {
    return TypeId::kVarchar;
  }
  return Type::Decimal(Type::kMaxPrecision, static_cast<int>(decimals_));
}

std::optional<std::string> ColumnSurvey::AdviceOnText(OptionStyle style) const {
  if (Has(kMoney) && 2 * texts_ < values_) {
    return StrCat("if it holds amounts in ", currency_,
                  ", give it a type such as DECIMAL(18,2) with ", NameOption(style, "types"));
  }
  if (has_text() && !Has(kWords)) {
    return StrCat("if ", first_text_, " is a negative number, give it a number type with ",
                  NameOption(style, "types"));
  }
  if (has_text() && texts_ <= kStrayTexts && 2 * texts_ < values_ && Has(kNumber | kDate)) {
    return StrCat("most of it is ", Has(kNumber) ? "numbers" : "dates", ", but not ", first_text_,
                  StrCat("; ", NameOption(style, "null"), " makes that NULL, and with ",
                         NameOption(style, "types"), " it is a bad row"));
  }
  if (HasOnly(kDate) && Has(kShortYear)) {
    return StrCat("if it holds dates with years of two digits, ",
                  AdviseOption(style, "date_order", "dmy, mdy or ymd"));
  }
  if (HasOnly(kDate)) return "its dates have the day first in some rows and the month in others";
  if (HasOnly(kNumber) && Has(kDecimalComma) && !Has(kLeadingZero)) {
    if (Has(kDecimalPoint)) return "its numbers have both decimal points and decimal commas";
    return StrCat("if it holds numbers with a decimal comma, ",
                  AdviseOption(style, "decimal", "','"));
  }
  return std::nullopt;
}

std::optional<std::string> ColumnSurvey::SignOfCodes() const {
  if (Has(kBareExponent) && !Has(kDecimalPoint | kDecimalComma | kLonePoint)) return "1E5 and 10E4";
  if (Has(kPaddedFraction) && fewest_decimals_ < decimals_) return "1.1 and 1.10";
  return std::nullopt;
}

bool ColumnSurvey::Borrows(Type type, const Spelling& spelling) const {
  if (IsPointInTime(type)) return spelling.is_order_borrowed && Has(kEitherFirst | kDependsOnOrder);
  // 1.234 is a fraction unless something says otherwise.
  const bool has_comma = spelling.decimal_mark == DecimalMark::kComma;
  return type.is_numeric() && spelling.is_mark_borrowed &&
         Has(kLoneComma | (has_comma ? kLonePoint : 0U));
}

std::string BorrowingWarning(std::string_view column, Type type, const Spelling& spelling) {
  const bool has_comma = spelling.decimal_mark == DecimalMark::kComma;
  const char* reading = type.is_numeric() ? (has_comma ? "a decimal comma" : "a decimal point")
                        : spelling.date_order == DateOrder::kDayMonthYear ? "the day first"
                                                                          : "the month first";
  return StrCat("column ", QuoteName(column), " has values with two readings, and is read with ",
                reading, " only since other columns are; ",
                NameOption(spelling.option_style, type.is_numeric() ? "decimal" : "date_order"),
                " decides for all");
}

bool ColumnSurvey::IsAmbiguous(Type type, const Spelling& spelling) const {
  if (type.is_string()) return false;
  if (!type.is_numeric()) return Has(kEitherFirst) && !spelling.date_order.has_value();
  if (spelling.decimal_mark == DecimalMark::kLikelyPoint) return Has(kLoneComma);
  return spelling.decimal_mark == DecimalMark::kUnknown && Has(kLoneComma | kLonePoint);
}

std::vector<Spelling> ColumnSurvey::ChooseSpellings(std::span<const ColumnSurvey> columns,
                                                    std::span<const Type> types,
                                                    const LoadOptions& options) {
  ColumnSurvey all;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (types[i].id != TypeId::kVarchar) all.Merge(columns[i]);
  }
  std::vector<Spelling> spellings;
  for (const ColumnSurvey& column : columns) {
    Spelling& spelling = spellings.emplace_back(SpellingOf(options));
    spelling.currency = column.currency_;
    const ColumnSurvey& numbers = column.Has(kDecimalPoint | kDecimalComma) ? column : all;
    if (!options.decimal_separator && numbers.Has(kDecimalPoint) != numbers.Has(kDecimalComma)) {
      spelling.decimal_mark =
          numbers.Has(kDecimalComma) ? DecimalMark::kComma : DecimalMark::kPoint;
      spelling.is_mark_borrowed = &numbers == &all;
    } else if (!options.decimal_separator && numbers.Has(kSemicolonsDelimit | kDecimalComma)) {
      spelling.decimal_mark = DecimalMark::kUnknown;
    }
    const ColumnSurvey& dates = column.Has(kDayFirst | kMonthFirst) ? column : all;
    if (!spelling.is_order_given && dates.Has(kDayFirst) != dates.Has(kMonthFirst)) {
      spelling.date_order =
          dates.Has(kDayFirst) ? DateOrder::kDayMonthYear : DateOrder::kMonthDayYear;
      spelling.is_order_borrowed = &dates == &all;
    }
  }
  return spellings;
}

}  // namespace starbit
