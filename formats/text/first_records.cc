#include "formats/text/first_records.h"

#include <algorithm>
#include <map>

#include "formats/column_names.h"
#include "formats/text/column_survey.h"
#include "formats/text/record_splitter.h"

namespace starbit {
namespace {

// Lines end with a lone CR if nothing else ends one. Quoted fields may hold LF even then.
char DetectNewline(std::string_view sample, char delimiter, const LoadOptions& options) {
  const Dialect with_returns = Dialect::Of(delimiter, '\r', options);
  const size_t first_return = sample.find('\r');
  if (first_return == std::string_view::npos || first_return + 1 == sample.size() ||
      sample[first_return + 1] == '\n') {
    return '\n';
  }
  bool is_quoted = false;
  for (const char byte : sample) {
    is_quoted ^= byte == with_returns.quote;
    if (byte == '\n' && !is_quoted) return '\n';
  }
  return SizeOfWholeRecords(sample, with_returns) > 0 ? '\r' : '\n';
}

}  // namespace

std::span<const Cell> FirstRecords::Record::used() const {
  std::span<const Cell> used = cells;
  while (used.size() > 1 && used.back().is_blank()) used = used.first(used.size() - 1);
  return used;
}

size_t FirstRecords::Record::CountFilled() const {
  return std::count_if(cells.begin(), cells.end(), [](const Cell& cell) { return cell.size > 0; });
}

std::vector<std::string> FirstRecords::Record::Texts() const {
  std::vector<std::string> texts;
  for (const Cell& cell : used()) texts.push_back(cell.Unescaped());
  return texts;
}

FirstRecords::FirstRecords(TextSample sample, char delimiter, const TableSchema* table,
                           const LoadOptions& options, bool may_have_title)
    : table_(table),
      options_(&options),
      dialect_(Dialect::Of(delimiter, DetectNewline(sample.text, delimiter, options), options)) {
  text_.assign(sample.text.begin(), sample.text.end());
  if (!sample.is_whole_file) {
    text_.resize(SizeOfWholeRecords(sample.text, dialect_));
  } else if (!sample.text.ends_with(dialect_.newline)) {
    text_.push_back(dialect_.newline);
  }
  const std::string_view text(text_.data(), text_.size());
  RecordSplitter splitter(text, dialect_);
  std::vector<Cell> cells(std::min(kMaxFileColumns, text.size()) + 1);
  while (splitter.SkipComments() && records_.size() < kSampleRecords) {
    Record record{.begin = text.size() - splitter.rest().size(),
                  .lines_before = splitter.lines_read()};
    const size_t count = std::min(splitter.Next(cells), cells.size());
    if (IsBlankLine(count, cells[0])) continue;
    record.cells.assign(cells.begin(), cells.begin() + static_cast<ptrdiff_t>(count));
    record.end = text.size() - splitter.rest().size();
    record.lines_after = splitter.lines_read();
    if (splitter.has_fault()) record.fault = splitter.TakeFault().problem;
    records_.push_back(std::move(record));
  }
  if (may_have_title) title_size_ = FindHeader();
}

bool FirstRecords::IsText(const Cell& cell) const {
  ColumnSurvey survey;
  survey.Add(cell, *options_);
  return survey.has_text();
}

double FirstRecords::ShareOfEqualWidth() const {
  const Record& first = body().front();
  const auto count = std::count_if(records_.begin(), records_.end(), [&](const Record& record) {
    return !record.fault && (record.cells.size() == first.cells.size() ||
                             record.used().size() == first.used().size());
  });
  return static_cast<double>(count) / static_cast<double>(records_.size());
}

bool FirstRecords::IsSingleColumn() const {
  const auto is_single = [](const Record& record) { return record.cells.size() == 1; };
  if (title_size_ == 0 || table_ != nullptr) return is_single(body().front());
  return body().size() < 2 || 3 * std::ranges::count_if(body(), is_single) > std::ssize(body());
}

bool FirstRecords::HasCommasInNumbers() const {
  return std::any_of(body().begin(), body().end(), [&](const Record& record) {
    return std::any_of(record.cells.begin(), record.cells.end(), [&](const Cell& cell) {
      return cell.raw().find(',') != std::string_view::npos && !IsText(cell);
    });
  });
}

size_t FirstRecords::CountKnownNames(const Record& record) const {
  if (table_ == nullptr) return 0;
  return std::count_if(record.cells.begin(), record.cells.end(), [&](const Cell& name) {
    return name.size > 0 && MatchColumn(name.Unescaped(), *table_).has_value();
  });
}

bool FirstRecords::HasValuesBelow(size_t position, size_t field) const {
  const size_t width = std::max(records_[position].used().size(), field + 1);
  ColumnSurvey below;
  for (size_t row = position + 1; row < records_.size() && !below.has_text(); ++row) {
    if (records_[row].cells.size() >= width) below.Add(records_[row].cells[field], *options_);
  }
  return below.has_values() && !below.has_text();
}

bool FirstRecords::HasTextAboveValues(size_t position) const {
  const std::span<const Cell> names = records_[position].used();
  for (size_t field = 0; field < names.size(); ++field) {
    if (IsText(names[field]) && HasValuesBelow(position, field)) return true;
  }
  return false;
}

bool FirstRecords::StandsAboveValues() const {
  for (size_t field = 0; field < body().front().cells.size(); ++field) {
    if (HasValuesBelow(title_size_, field)) return true;
  }
  return false;
}

bool FirstRecords::HasOnlyText(const Record& record) const {
  return std::none_of(record.cells.begin(), record.cells.end(), [&](const Cell& cell) {
    ColumnSurvey survey;
    survey.Add(cell, *options_);
    return survey.has_values() && !survey.has_text();
  });
}

// Of the fields in use, which leaves out those that a spreadsheet pads a title with.
size_t FirstRecords::UsualWidth() const {
  std::map<size_t, size_t> counts;
  for (const Record& record : records_) {
    if (record.CountFilled() > 1) ++counts[record.used().size()];
  }
  const auto most = std::max_element(counts.begin(), counts.end(),
                                     [](auto a, auto b) { return a.second < b.second; });
  return most == counts.end() ? 1 : most->first;
}

// A title is skipped only if it does not look like a row, and what follows looks like a header.
size_t FirstRecords::FindHeader() const {
  const size_t width = UsualWidth();
  bool title_is_plain = true;  // So far it has one value a line, or is a comment.
  for (size_t i = 0; i < std::min(records_.size(), kMaxTitleRecords); ++i) {
    const Record& record = records_[i];
    const size_t filled = record.CountFilled();
    const bool is_comment = record.cells[0].raw().starts_with('#');
    const bool stands_apart =
        i + 2 < records_.size() &&
        (records_[i + 1].lines_before > record.lines_after || records_[i + 1].CountFilled() == 0);
    const bool is_full = 2 * filled > width && record.cells.size() >= width;

    if (table_ != nullptr) {
      const size_t known = CountKnownNames(record);
      if (2 * known > filled && (i == 0 || known >= std::min<size_t>(2, width))) return i;
    } else if (is_full && HasOnlyText(record)) {
      if (HasTextAboveValues(i)) return i;
      // Over columns of text, only its place marks a header.
      const bool next_is_better = i + 1 < records_.size() && (stands_apart || is_comment) &&
                                  HasOnlyText(records_[i + 1]) && HasTextAboveValues(i + 1);
      const bool fits =
          record.used().size() >= width && !(is_comment && record.used().size() > width);
      if (!next_is_better && fits) return title_is_plain ? i : 0;
    }
    const bool is_remark = is_comment || stands_apart || record.used().size() > width;
    if (is_full && !(is_remark && IsText(record.cells[0]))) break;
    title_is_plain &= filled <= 1 || is_comment || stands_apart;
  }
  return 0;
}

}  // namespace starbit
