#include "formats/text/column_builder.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "base/bytes.h"
#include "base/status.h"
#include "compute/text/json.h"
#include "compute/text/text.h"
#include "formats/file_options.h"
#include "formats/text/short_integers.h"

namespace starbit {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);

constexpr uint64_t EachByte(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

// Reads 1 to 8 digits at once. Returns false if any byte is not a digit.
inline bool ParseWord(const char* text, size_t size, uint64_t& value) {
  uint64_t digits = (LoadUnaligned<uint64_t>(text) ^ EachByte('0')) << (8 * (kWordBytes - size));
  if (((digits + EachByte(0x80 - 10)) | digits) & EachByte(0x80)) return false;
  digits = (digits * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
  digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
  value = digits * (1 + (uint64_t{10000} << 32)) >> 32;
  return true;
}

// An integer of up to 16 digits, perhaps after a minus sign.
inline bool ParsePlainInteger(const Cell& cell, int64_t& value) {
  const bool negative = cell.data[0] == '-';
  const char* digits = cell.data + negative;
  const size_t size = size_t{cell.size} - negative;
  uint64_t low = 0;
  if (size - 1 < kWordBytes) [[likely]] {
    if (!ParseWord(digits, size, low)) return false;
  } else {
    uint64_t high = 0;
    if (size - 1 >= 2 * kWordBytes || !ParseWord(digits, size - kWordBytes, high) ||
        !ParseWord(digits + size - kWordBytes, kWordBytes, low)) {
      return false;
    }
    low += high * 100'000'000;
  }
  value = negative ? -static_cast<int64_t>(low) : static_cast<int64_t>(low);
  return true;
}

// A copy of constant size needs no call. Both sides have padding.
inline void CopyPadded(const Cell& cell, char* target) {
  constexpr size_t kShortBytes = 32;
  static_assert(kShortBytes <= kPaddingBytes);
  if (cell.size <= kShortBytes) {
    std::memcpy(target, cell.data, kShortBytes);
  } else {
    std::memcpy(target, cell.data, cell.size);
  }
}

std::string RefusalOf(ParseOutcome outcome, Type type, OptionStyle style = {}) {
  if (outcome == ParseOutcome::kRounded && !type.is_numeric() && type.id != TypeId::kDate) {
    return StrCat("cannot be stored exactly as ", type.ToString(), "; ",
                  NameOption(style, "round_nanoseconds"), " rounds it");
  }
  if (outcome == ParseOutcome::kRounded) return "cannot be stored exactly as " + type.ToString();
  if (outcome == ParseOutcome::kOutOfRange) return "is out of range for " + type.ToString();
  return "is not a valid " + type.ToString();
}

std::string AdviceFor(std::string_view text, Type type, const Spelling& spelling) {
  if (text == "-" || text == "?" || text == "." || SameName(text, "NaN")) {
    return StrCat("; if it stands for NULL, ",
                  AdviseOption(spelling.option_style, "null", QuoteString(text)));
  }
  if (type.is_numeric()) {
    if (!SplitMoney(text).currency.empty()) return "; its currency is not that of the first rows";
    const char other_mark = spelling.decimal_mark == DecimalMark::kComma ? '.' : ',';
    if (!PlainNumber(text, other_mark).has_value()) return "";
    return StrCat("; the decimal separator is taken to be '", other_mark == '.' ? "," : ".",
                  "', which ", NameOption(spelling.option_style, "decimal"), " changes");
  }
  if (type.id == TypeId::kTime) return "; write it as HH:MM:SS";
  if (!IsPointInTime(type)) return "";
  if (spelling.date_order.has_value() && RespellDate(text, {}).shown_order.has_value()) {
    return StrCat("; its day and month are not in the order of the other dates, or of ",
                  NameOption(spelling.option_style, "date_order"));
  }
  return type.id == TypeId::kDate ? "; write it as YYYY-MM-DD"
                                  : "; write it as YYYY-MM-DD HH:MM:SS";
}

std::string AmbiguityOf(Respelled::Outcome outcome, Type type, const Spelling& spelling) {
  if (type.is_numeric()) {
    return StrCat(
        "is ambiguous: its separator may mark decimals or thousands; to name the decimal "
        "separator, ",
        AdviseOption(spelling.option_style, "decimal", "'.' or ','"));
  }
  if (outcome == Respelled::Outcome::kShortYear) {
    return StrCat("is ambiguous: its year has two digits; ",
                  AdviseOption(spelling.option_style, "date_order", "dmy, mdy or ymd"),
                  ", which takes them as 1969 to 2068");
  }
  return StrCat("is ambiguous: the day or the month may come first; ",
                AdviseOption(spelling.option_style, "date_order", "dmy or mdy"));
}

template <typename T>
ParseOutcome ParseAsSpelled(std::string_view text, Type type, const Spelling& spelling, T& value) {
  if constexpr (std::is_same_v<T, int64_t>) {
    if (type.traits().family == TypeFamily::kTime && type.id != TypeId::kDate) {
      const ParseOutcome outcome = type.id == TypeId::kTimestampTz
                                       ? ParseInstant(text, spelling.time_zone, value)
                                       : ParseText(text, type, value);
      return outcome == ParseOutcome::kRounded && spelling.rounds_nanoseconds ? ParseOutcome::kExact
                                                                              : outcome;
    }
  }
  return ParseText(text, type, value);
}

// Spares nearly every string the search among kNullWords.
inline bool MayBeNullWord(const Cell& cell) {
  const char first = cell.data[0];
  return cell.size <= 4 &&
         (first == 'N' || first == 'n' || first == '\\' || first == '#' || first == '<');
}

}  // namespace

std::string BadCell::Describe(const Cell& cell, size_t field, const ColumnSchema& column) const {
  std::string value = cell.is_blank() ? "the empty field" : cell.Describe();
  if (cell.form == Cell::Form::kNull) value = "null";
  if (cell.form == Cell::Form::kAbsent) value = "the missing value";
  return StrCat(value, " in column ", field + 1, " (", column.name, ") ", problem);
}

ColumnBuilder::ColumnBuilder(const ColumnSchema& column, const Spelling& spelling,
                             const std::optional<std::string>& null_text, size_t max_rows)
    : column_(column), spelling_(spelling), null_text_(null_text), vector_(column.type, max_rows) {
  if (column.type.is_string()) {
    strings_ = std::make_shared<StringArena>();
    vector_.Retain(strings_);
    default_text_ = strings_->Copy(column.Default().As<std::string_view>());
  }
}

std::vector<BadCell> ColumnBuilder::Append(const CellColumn& cells) {
  VisitRepresentation(column_.type, [&]<typename T>(T) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      AppendStrings(cells);
    } else if constexpr (std::is_same_v<T, int64_t>) {
      // A number may stand for NULL, and the fast path would take it for a value.
      const bool null_is_number =
          null_text_.has_value() && null_text_->find_first_of("0123456789") != std::string::npos;
      column_.type.is_integer() && !null_is_number ? AppendIntegers(cells) : AppendParsed<T>(cells);
    } else {
      AppendParsed<T>(cells);
    }
  });
  rows_ += cells.rows;
  return std::exchange(bad_cells_, {});
}

Vector ColumnBuilder::Finish() && {
  vector_.Truncate(rows_);
  return std::move(vector_);
}

void ColumnBuilder::AppendStrings(const CellColumn& cells) {
  size_t bytes = 0;
  for (size_t row = 0; row < cells.rows; ++row) bytes += cells[row].size;
  char* next = strings_->Allocate(bytes);
  std::string_view* const values = vector_.mutable_data<std::string_view>() + rows_;
  const std::string_view null_text = null_text_.has_value() ? *null_text_ : std::string_view();
  const size_t max_characters = column_.max_characters > 0 ? column_.max_characters : SIZE_MAX;

  for (size_t row = 0; row < cells.rows; ++row) {
    const Cell cell = cells[row];
    const bool is_bare = cell.form == Cell::Form::kBare;
    if (is_bare ? cell.raw() == null_text : cell.form >= Cell::Form::kNull) {
      SetMissing(cell, row, values[row]);
      continue;
    }
    if (is_bare && MayBeNullWord(cell)) null_words_ |= FindNullWord(cell.raw());
    size_t size = cell.size;
    if (cell.form == Cell::Form::kEscaped) {
      size = cell.Unescape(next);
    } else {
      CopyPadded(cell, next);
    }
    const std::string_view value(next, size);
    values[row] = value;
    next += size;
    if (!cells.is_ascii && !IsValidUtf8(value)) {
      bad_cells_.push_back({row, StrCat("is not valid UTF-8; name the file's encoding with ",
                                        NameOption(spelling_.option_style, "encoding"))});
    } else if (size > max_characters && CountCharacters(value) > max_characters) {
      bad_cells_.push_back({row, StrCat("is too long for VARCHAR(", max_characters, ")")});
    } else if (column_.type.id == TypeId::kJson && !IsValidJson(value)) {
      bad_cells_.push_back({row, "is not valid JSON"});
    } else if (column_.type.id == TypeId::kBlob) {
      const std::optional<size_t> blob_size = ParseBlob(value, next - size);
      values[row] = value.substr(0, blob_size.value_or(0));
      if (!blob_size) bad_cells_.push_back({row, "is not a BLOB; write its bytes as in \\xFF"});
    }
  }
}

void ColumnBuilder::AppendIntegers(const CellColumn& cells) {
  const IntegerBounds bounds = BoundsOf(column_.type);
  const auto min = static_cast<int64_t>(bounds.min);
  const auto max = static_cast<int64_t>(bounds.max);
  int64_t* const values = vector_.mutable_data<int64_t>() + rows_;
  if (ParseShortIntegers(cells, max, values)) return;
  for (size_t row = 0; row < cells.rows; ++row) {
    if (values[row] != kNotShortInteger) continue;
    int64_t value = 0;
    if (ParsePlainInteger(cells[row], value) && value >= min && value <= max) [[likely]] {
      values[row] = value;
    } else {
      Parse(cells[row], row, values[row]);
    }
  }
}

template <typename T>
void ColumnBuilder::AppendParsed(const CellColumn& cells) {
  T* const values = vector_.mutable_data<T>() + rows_;
  for (size_t row = 0; row < cells.rows; ++row) Parse(cells[row], row, values[row]);
}

template <typename T>
void ColumnBuilder::Parse(const Cell& cell, size_t row, T& value) {
  const std::string_view text = TrimSpace(cell.raw());
  const bool spells_null = text.empty() || text == null_text_;
  if (spells_null && cell.form == Cell::Form::kBare) return SetMissing(cell, row, value);

  const DecimalMark mark = spelling_.decimal_mark;
  const bool point_is_decimal = mark == DecimalMark::kPoint || mark == DecimalMark::kLikelyPoint ||
                                cell.form == Cell::Form::kLiteral || !column_.type.is_numeric();
  if (point_is_decimal || text.find('.') == std::string_view::npos) {
    const ParseOutcome outcome = ParseAsSpelled(text, column_.type, spelling_, value);
    if (outcome == ParseOutcome::kExact) [[likely]]
      return;
    if (outcome != ParseOutcome::kMalformed) {
      value = T{};
      return bad_cells_.push_back({row, RefusalOf(outcome, column_.type, spelling_.option_style)});
    }
  }
  // Some writers quote every field, and here quotes cannot make "" or "NA" a value.
  if (spells_null) return SetMissing(cell, row, value);
  if (const NullWordSet word = FindNullWord(text)) {
    null_words_ |= word;
    return SetMissing(cell, row, value);
  }
  ParseRespelled(text, row, value);
}

template <typename T>
void ColumnBuilder::ParseRespelled(std::string_view text, size_t row, T& value) {
  const Type type = column_.type;
  Respelled respelled;
  if (type.is_numeric()) {
    const Money money = SplitMoney(text);
    if (!money.currency.empty() && money.currency == spelling_.currency) text = money.amount;
    // Where the euro is spent, a point groups thousands as often as not.
    const bool is_open = (money.currency == "€" || money.currency == "EUR") &&
                         spelling_.decimal_mark == DecimalMark::kLikelyPoint;
    respelled = RespellNumber(text, is_open ? DecimalMark::kUnknown : spelling_.decimal_mark);
    has_borrowed_ = has_borrowed_ || (spelling_.is_mark_borrowed &&
                                      RespellNumber(text, DecimalMark::kUnknown).outcome ==
                                          Respelled::Outcome::kAmbiguous);
    return Store(respelled, text, row, value);
  }
  if (IsPointInTime(type)) {
    respelled = RespellDate(text, spelling_);
    has_borrowed_ = has_borrowed_ || (spelling_.is_order_borrowed && DependsOnOrder(text));
  }
  Store(respelled, text, row, value);
}

template <typename T>
void ColumnBuilder::Store(const Respelled& respelled, std::string_view text, size_t row, T& value) {
  const Type type = column_.type;
  if (respelled.outcome == Respelled::Outcome::kDone) {
    const ParseOutcome outcome = ParseAsSpelled(respelled.text, type, spelling_, value);
    if (outcome == ParseOutcome::kExact) return;
    bad_cells_.push_back({row, RefusalOf(outcome, type, spelling_.option_style)});
  } else if (respelled.outcome == Respelled::Outcome::kMalformed) {
    bad_cells_.push_back(
        {row, RefusalOf(ParseOutcome::kMalformed, type) + AdviceFor(text, type, spelling_)});
  } else {
    bad_cells_.push_back({row, AmbiguityOf(respelled.outcome, type, spelling_), true});
  }
  value = T{};
}

template <typename T>
void ColumnBuilder::SetMissing(const Cell& cell, size_t row, T& value) {
  value = T{};
  if (cell.form == Cell::Form::kAbsent && !column_.default_value.is_null()) {
    value = column_.Default().As<T>();
    if constexpr (std::is_same_v<T, std::string_view>) value = default_text_;
  } else if (column_.not_null) {
    bad_cells_.push_back({row, "stands for NULL, but the column is NOT NULL"});
  } else {
    vector_.mutable_nulls()[rows_ + row] = 1;
  }
}

Chunk WithoutRows(const Chunk& chunk, std::span<const size_t> bad_rows) {
  std::vector<uint32_t> kept;
  for (uint32_t row = 0; row < chunk.rows; ++row) {
    if (!std::binary_search(bad_rows.begin(), bad_rows.end(), row)) kept.push_back(row);
  }
  return chunk.Take(kept);
}

}  // namespace starbit
