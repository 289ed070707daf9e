#include "formats/text/layout.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "compute/text/text.h"
#include "formats/column_names.h"
#include "formats/file_options.h"
#include "formats/text/first_records.h"
#include "formats/text/layout_doubts.h"

namespace starbit {
namespace {

bool LooksLikeJson(std::string_view text) {
  text = TrimSpace(text);
  if (text.starts_with('[')) text = TrimSpace(text.substr(1));
  if (!text.starts_with('{')) return false;
  return TrimSpace(text.substr(1)).find_first_of("\"}") == 0;
}

class LayoutFinder {
 public:
  LayoutFinder(const std::string& file_name, TextSample sample, const TableSchema* table,
               ReadContext& context)
      : file_name_(file_name),
        table_(table),
        context_(context),
        options_(context.options),
        format_(options_.format ? options_.format : HintsOfName(file_name).format),
        has_header_(options_.header),
        sample_(sample) {
    if (!has_header_.has_value() && format_ == FileFormat::kTbl) has_header_ = false;
  }

  StatusOr<Layout> Find() && {
    STARBIT_RETURN_IF_ERROR(SkipGivenLines());
    if (format_ == FileFormat::kJsonLines ||
        (!format_ && !options_.delimiter && LooksLikeJson(sample_.text))) {
      layout_.syntax = TrimSpace(sample_.text).starts_with('[') ? Layout::Syntax::kJsonArray
                                                                : Layout::Syntax::kJsonLines;
      layout_.dialect.quote = Dialect::kNone;
      if (table_ != nullptr) layout_.names = NamesOfColumns(*table_);
      return std::move(layout_);
    }
    if (sample_.text.substr(0, sample_.text.find_first_of("\r\n")).find('\0') < kBinaryBytes) {
      if (const std::string_view kind = HintsOfName(file_name_).foreign_extension; !kind.empty())
        return InvalidArgument(file_name_, " is in the format .", kind, ", which cannot be read",
                               Remedy("save it as CSV or Parquet"));
      return Fault(0, "the file is not text",
                   StrCat("if it is, name its encoding with ", context_.Option("encoding")));
    }
    STARBIT_ASSIGN_OR_RETURN(const FirstRecords records, ChooseDelimiter());
    layout_.dialect = records.dialect();
    const Dialect& dialect = layout_.dialect;
    if (std::ranges::count(std::array{dialect.quote, dialect.escape, dialect.comment},
                           dialect.delimiter) > 0) {
      return Fault(0, "the delimiter cannot also be the quote, the escape or the comment");
    }
    STARBIT_RETURN_IF_ERROR(FindFields(records));
    if (table_ == nullptr && layout_.names.size() == 1 && !options_.delimiter)
      WarnOfTableBelow(file_name_, sample_.text, layout_.start_lines, context_);
    WarnOfSpacedQuotes(file_name_, records, context_);
    return std::move(layout_);
  }

 private:
  using Record = FirstRecords::Record;

  static constexpr size_t kBinaryBytes = 16;

  Status Fault(size_t lines_before, std::string_view problem, std::string_view remedy = {}) const {
    return InvalidArgument(PlaceInText(file_name_, layout_.start_lines + lines_before), ": ",
                           problem, Remedy(remedy));
  }

  std::string AdviseHeader(std::string_view values) const {
    return AdviseOption(options_.option_style, "header", values);
  }

  void Skip(size_t bytes, size_t lines) {
    bytes = std::min(bytes, sample_.text.size());
    sample_.text.remove_prefix(bytes);
    layout_.start_bytes += bytes;
    layout_.start_lines += lines;
  }

  bool SkipLine() {
    const std::string_view text = sample_.text;
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    Skip(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), 1);
    return !sample_.text.empty();
  }

  Status SkipGivenLines() {
    for (uint64_t line = 0; line < options_.skip_lines.value_or(0); ++line) {
      if (SkipLine()) continue;
      if (sample_.is_whole_file) break;
      return Fault(0, StrCat(context_.Option("skip"), " reaches too far into the file"));
    }
    return OkStatus();
  }

  // Takes the line with which a file can tell Excel its delimiter.
  std::optional<char> TakeDelimiterLine() {
    const std::string_view line = sample_.text.substr(0, sample_.text.find_first_of("\r\n"));
    if (line.size() != 5 || !SameName(line.substr(0, 4), "sep=")) return std::nullopt;
    SkipLine();
    return line.back();
  }

  FirstRecords Split(char delimiter) const {
    const bool may_have_title = has_header_ != false && !options_.skip_lines.has_value();
    return {sample_, delimiter, table_, options_, may_have_title};
  }

  // Greater for a better delimiter.
  auto Rank(const FirstRecords& records) const {
    const Record& first = records.body().front();
    const size_t known = has_header_ == false ? 0 : records.CountKnownNames();
    const size_t wanted = !options_.columns.empty() ? options_.columns.size()
                          : table_ != nullptr       ? table_->columns.size()
                                                    : 0;
    const bool fits = known == 0 && wanted >= first.used().size() && wanted <= first.cells.size();
    return std::tuple(known, fits, known == 1 || !records.IsSingleColumn(),
                      !(records.IsSingleColumn() && first.cells.size() > 1),
                      records.ShareOfEqualWidth());
  }

  StatusOr<FirstRecords> ChooseDelimiter() {
    const std::optional<char> declared = TakeDelimiterLine();
    if (const std::optional<char> given = options_.delimiter ? options_.delimiter : declared) {
      STARBIT_RETURN_IF_ERROR(CheckDelimiter(*given));
      return Split(*given);
    }
    const char usual = DelimiterOf(format_.value_or(FileFormat::kCsv));
    FirstRecords best = Split(usual);
    if (best.body().empty()) return best;
    bool is_tie = false;
    for (const char delimiter : kUsualDelimiters) {
      if (delimiter == usual) continue;
      FirstRecords rival = Split(delimiter);
      if (rival.body().empty() || Rank(rival) < Rank(best)) continue;
      if (Rank(rival) == Rank(best)) {
        if (rival.body().front().cells.size() == 1) continue;

        const bool rival_wins = best.dialect().delimiter == ',' && rival.HasCommasInNumbers();
        if (!rival_wins) {
          is_tie = !format_.has_value() || best.dialect().delimiter != usual;
          continue;
        }
      }
      best = std::move(rival);
      is_tie = false;
    }
    if (is_tie)
      return Fault(0, "more than one delimiter fits the file",
                   StrCat("choose with ", context_.Option("delimiter")));
    return best;
  }

  // The names of the fields if there is no header. Empty if only the rows can tell.
  StatusOr<std::vector<std::string>> NamesByPosition() const {
    if (table_ == nullptr) return UsableNames(options_.columns);
    if (options_.columns.empty()) return NamesOfColumns(*table_);
    return MatchColumns("the list of columns", options_.columns, *table_);
  }

  void WarnOfHeader(std::string_view doubt) const {
    context_.Warn(StrCat(file_name_, ": the first line is read as the header, but ", doubt,
                         "; if it is a row, ", AdviseHeader("false")));
  }

  StatusOr<bool> StartsWithHeader(const FirstRecords& records) const {
    if (has_header_.has_value()) return *has_header_;
    const Record& first = records.body().front();
    if (table_ == nullptr) {
      const bool has_names = records.HasTextAboveValues();
      if (has_names || records.HasOnlyText()) {
        if (!records.HasOnlyText()) WarnOfHeader("has numbers or dates, as a row would");
        if (!has_names && records.StandsAboveValues()) WarnOfHeader("could be a row with NULLs");
        return true;
      }
      context_.Warn(StrCat(
          file_name_,
          ": the first line looks like data, and is read as a row; if it names the columns, ",
          AdviseHeader("true")));
      return false;
    }
    if (2 * records.CountKnownNames() > first.CountFilled()) return true;
    bool has_values = false;
    for (size_t i = 0; i < std::min(first.cells.size(), layout_.names.size()); ++i) {
      const Type type = table_->columns[*table_->FindColumn(layout_.names[i])].type;
      if (type.is_string()) continue;
      int64_t truth = 0;
      const bool is_truth = type.id == TypeId::kBoolean &&
                            ParseText(first.cells[i].raw(), type, truth) == ParseOutcome::kExact;
      if (records.IsText(first.cells[i]) && !is_truth) {
        if (!options_.columns.empty() && !records.HasOnlyText())
          WarnOfHeader("has numbers or dates, as a row would");
        return true;
      }
      has_values |= first.cells[i].size > 0;
    }
    if (has_values) WarnOfNamesInRow(file_name_, first, layout_.names, context_);
    if (has_values || options_.columns.empty()) return !has_values;
    return Fault(first.lines_before, "nothing shows whether the first line is data",
                 AdviseHeader("true or false"));
  }

  Status ReadHeader(const FirstRecords& records) {
    const Record& header = records.body().front();
    if (header.fault.has_value()) return Fault(header.lines_before, *header.fault);
    if (!options_.columns.empty()) return OkStatus();
    std::vector<std::string> names = header.Texts();
    if (table_ != nullptr) {
      StatusOr<std::vector<std::string>> matched = MatchColumns("the header", names, *table_);
      if (!matched.ok()) {
        const bool may_be_data = 2 * records.CountKnownNames() < names.size();
        return Fault(header.lines_before, MessageOf(matched.status()),
                     may_be_data ? "if the first line is data, " + AdviseHeader("false") : "");
      }
      layout_.names = *std::move(matched);
      return OkStatus();
    }
    for (const Cell& name : header.cells) {
      if (IsValidUtf8(name.raw()) && name.raw().find('\0') == std::string_view::npos) continue;
      return Fault(header.lines_before, StrCat("the name ", name.Describe(), " is not text"),
                   "name the encoding with " + context_.Option("encoding"));
    }
    for (const Record& row : records.body().subspan(1)) {  // Values under an empty last name.
      if (row.cells.size() == header.cells.size() && row.used().size() > names.size()) {
        names.resize(row.used().size());
      }
    }
    layout_.names = UsableNames(names);
    return OkStatus();
  }

  void FindPadding(std::span<const Record> rows) {
    auto first = std::find_if(rows.begin(), rows.end(),
                              [](const Record& row) { return row.CountFilled() > 0; });
    // Rows of NULLs show the bar that ends a .tbl line as well as any.
    if (first == rows.end() && format_ == FileFormat::kTbl && !rows.empty() &&
        rows.front().cells.size() > layout_.names.size()) {
      first = rows.begin();
    }
    const bool bars_end_fields = layout_.dialect.delimiter == '|' && first != rows.end() &&
                                 first->cells.size() > 1 && first->cells.back().is_blank();
    if (layout_.names.empty() && !rows.empty()) {
      const size_t width = (first == rows.end() ? rows.front() : *first).cells.size();
      const bool all_end_so =
          bars_end_fields && std::all_of(first, rows.end(), [](const Record& row) {
            return row.cells.back().is_blank();
          });
      layout_.names = UsableNames(std::vector<std::string>(width - (all_end_so ? 1 : 0)));
    }
    if (first == rows.end()) return;
    const size_t width = layout_.names.size();
    if (first->used().size() <= width && first->cells.size() > width) {
      layout_.padding = first->cells.size() - width;
    } else if (bars_end_fields && format_ == FileFormat::kTbl) {
      layout_.padding = 1;
    }
  }

  Status FindFields(const FirstRecords& records) {
    STARBIT_ASSIGN_OR_RETURN(layout_.names, NamesByPosition());
    std::span<const Record> rows = records.body();
    if (rows.empty()) {
      if (sample_.is_whole_file && (has_header_ != false || layout_.names.empty()))
        Skip(sample_.text.size(), 0);
      if (sample_.is_whole_file || (has_header_ == false && !layout_.names.empty()))
        return OkStatus();
      return Fault(0, "the start of the file holds no whole record; is a closing quote missing?");
    }
    const Record& first = rows.front();
    if (first.cells.size() > kMaxFileColumns) {
      return Fault(first.lines_before, MessageOf(TooManyColumns()));
    }
    bool has_header = true;
    if (records.title().empty()) {
      STARBIT_ASSIGN_OR_RETURN(has_header, StartsWithHeader(records));
    } else if (records.title().front().CountFilled() > 0 || records.title().size() > 1) {
      context_.Warn(StrCat(
          file_name_, ": the header is on line ", layout_.start_lines + first.lines_before + 1,
          ", so what is above it, from ", records.title().front().cells[0].Describe(),
          StrCat(" on, is left out; ", context_.Option("skip"), " sets how many lines",
                 records.title().front().cells.size() == 1
                     ? StrCat(", and ", context_.Option("delimiter"), " if the file has one column")
                     : "")));
    }
    if (has_header) {
      STARBIT_RETURN_IF_ERROR(ReadHeader(records));
      Skip(first.end, first.lines_after);
      rows = rows.subspan(1);
    }
    FindPadding(rows);
    return OkStatus();
  }

  const std::string& file_name_;
  const TableSchema* const table_;
  ReadContext& context_;
  const LoadOptions& options_;
  const std::optional<FileFormat> format_;
  std::optional<bool> has_header_;
  TextSample sample_;  // What follows the layout's start.
  Layout layout_;
};

}  // namespace

StatusOr<Layout> FindLayout(const std::string& file_name, TextSample sample,
                            const TableSchema* table, ReadContext& context) {
  return LayoutFinder(file_name, sample, table, context).Find();
}

}  // namespace starbit
