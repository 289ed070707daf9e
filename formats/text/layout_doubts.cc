#include "formats/text/layout_doubts.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "formats/file_options.h"

namespace starbit {
namespace {

// Consecutive lines that hold one delimiter equally often.
struct EvenLines {
  size_t first = 0;
  size_t count = 0;
  size_t delimiters = 0;
};

}  // namespace

void WarnOfTableBelow(std::string_view file, std::string_view text, size_t lines_before,
                      ReadContext& context) {
  EvenLines longest;
  for (const char delimiter : kUsualDelimiters) {
    EvenLines run;
    size_t number = lines_before;
    for (const absl::string_view line : absl::StrSplit(ToAbsl(text), '\n')) {
      // A line that is one quoted value has no delimiter.
      const bool is_one_value = absl::StartsWith(line, "\"") &&
                                std::ranges::count(line, '"') == 2 &&
                                line.rfind('"') + 2 >= line.size();
      const size_t delimiters = is_one_value ? 0 : std::ranges::count(line, delimiter);
      if (delimiters != run.delimiters) run = {number, 0, delimiters};
      if (delimiters > 0 && ++run.count > longest.count) longest = run;
      ++number;
    }
  }
  if (longest.count < 2) return;
  context.Warn(StrCat(file, " is read as one column, but from line ", longest.first + 1,
                      " on it could have ", longest.delimiters + 1, "; if a table starts there, ",
                      AdviseOption(context.options.option_style, "skip", StrCat(longest.first))));
}

void WarnOfSpacedQuotes(std::string_view file, const FirstRecords& records, ReadContext& context) {
  for (const FirstRecords::Record& record : records.body()) {
    for (const Cell& cell : record.cells) {
      const std::string_view text = TrimSpace(cell.raw());
      if (cell.form != Cell::Form::kBare || !cell.raw().starts_with(' ') || text.empty() ||
          text[0] != records.dialect().quote) {
        continue;
      }
      return context.Warn(StrCat(file, ": a space comes before the quote of ", cell.Describe(),
                                 ", so both are data; ", context.Option("skip_spaces"),
                                 " drops such spaces"));
    }
  }
}

void WarnOfNamesInRow(std::string_view file, const FirstRecords::Record& first,
                      std::span<const std::string> names, ReadContext& context) {
  constexpr size_t kTellingBytes = 3;
  for (const Cell& cell : first.cells) {
    const std::string text = absl::AsciiStrToLower(ToAbsl(TrimSpace(cell.raw())));
    const auto is_alike = [&](const std::string& name) {
      return SameName(name, text) ||
             (text.size() >= kTellingBytes && absl::StrContains(absl::AsciiStrToLower(name), text));
    };
    if (std::ranges::none_of(names, is_alike)) continue;
    return context.Warn(StrCat(file, ": the first line is read as a row, but ", cell.Describe(),
                               " is like the name of a column; if it is a header, ",
                               AdviseOption(context.options.option_style, "header", "true")));
  }
}

}  // namespace starbit
