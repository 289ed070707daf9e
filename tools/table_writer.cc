#include "tools/table_writer.h"

#include <algorithm>

namespace starbit::tools {
namespace {

constexpr std::string_view kGap = " | ";
constexpr size_t kMinCutWidth = 12;
constexpr size_t kPageRows = 10'000;
// One huge value should not pad every other row. It juts out instead.
constexpr size_t kMaxPaddedWidth = 200;

}  // namespace

TerminalText CellOf(const Column& column, size_t row, const OutputOptions& options) {
  return ForTerminal(column.IsNull(row) ? options.null_text.value_or("NULL")
                                        : column.ToString(row));
}

TableWriter::TableWriter(const std::vector<Field>& fields, const OutputOptions& options)
    : fields_(fields), options_(options), widths_(fields.size()) {
  if (options.window_width && options.max_rows > 0) head_rows_ = (options.max_rows + 1) / 2;
  if (!options.header) return;
  for (const Field& field : fields) header_.push_back(ForTerminal(field.name));
  Measure(header_);
}

void TableWriter::AddRow(const Batch& batch, size_t row) {
  Row& cells = page_.emplace_back();
  for (size_t i = 0; i < batch.column_count(); ++i)
    cells.push_back(CellOf(batch.column(i), row, options_));
  Measure(cells);
}

void TableWriter::Write(const Batch& batch, std::string& out) {
  for (size_t row = 0; row < batch.row_count() && row_count_ + row < head_rows_; ++row) {
    AddRow(batch, row);
    if (page_.size() == kPageRows) AppendPage(out);
  }
  row_count_ += batch.row_count();
  if (row_count_ <= head_rows_) return;
  tail_rows_ += tail_.emplace_back(batch).row_count();
  for (; tail_rows_ - tail_[0].row_count() >= head_rows_; tail_.pop_front())
    tail_rows_ -= tail_[0].row_count();
}

uint64_t TableWriter::AddTail() {
  if (row_count_ <= head_rows_) return 0;
  const uint64_t shown = std::min<uint64_t>(row_count_, options_.max_rows) - head_rows_;
  const uint64_t left_out = row_count_ - head_rows_ - shown;
  if (left_out > 0) Measure(page_.emplace_back(fields_.size(), ForTerminal("...")));
  uint64_t to_skip = tail_rows_ - shown;
  for (const Batch& batch : tail_) {
    for (size_t row = to_skip; row < batch.row_count(); ++row) AddRow(batch, row);
    to_skip -= std::min<uint64_t>(to_skip, batch.row_count());
  }
  return left_out;
}

void TableWriter::End(std::string& out) {
  const uint64_t left_out = AddTail();
  AppendPage(out);
  std::string summary = CountOf(row_count_, "row");
  if (left_out > 0) summary += "; " + std::to_string(row_count_ - left_out) + " shown";
  const bool is_whole = shown_widths_.size() == fields_.size();
  if (!is_whole) {
    summary += "; " + std::to_string(shown_widths_.size()) + " of " +
               CountOf(fields_.size(), "column") + " fit";
  }
  if (options_.header || !is_whole || left_out > 0) out += "(" + summary + ")\n";
}

void TableWriter::Measure(const Row& row) {
  const size_t most = options_.window_width.value_or(kMaxPaddedWidth);
  for (size_t i = 0; i < row.size(); ++i) {
    widths_[i] = std::max(widths_[i], IsText(i) ? std::min(row[i].width, most) : row[i].width);
  }
}

void TableWriter::FitWindow() {
  shown_widths_ = widths_;
  if (!options_.window_width.has_value()) return;
  const auto fits = [&](size_t columns, size_t text_width) {
    shown_widths_.assign(widths_.begin(), widths_.begin() + static_cast<ptrdiff_t>(columns));
    size_t total = (columns - 1) * kGap.size();
    for (size_t i = 0; i < columns; ++i) {
      if (IsText(i)) shown_widths_[i] = std::min(widths_[i], text_width);
      total += shown_widths_[i];
    }
    return total <= *options_.window_width;
  };
  size_t columns = 1;
  while (columns < widths_.size() && fits(columns + 1, kMinCutWidth)) ++columns;
  size_t text_width = *options_.window_width;
  while (!fits(columns, text_width) && text_width > 1) --text_width;
}

void TableWriter::AppendPage(std::string& out) {
  FitWindow();
  if (!header_.empty()) {
    AppendRow(header_, out);
    for (size_t i = 0; i < shown_widths_.size(); ++i) {
      out.append(i == 0 ? "" : "-+-").append(shown_widths_[i], '-');
    }
    out += '\n';
    header_.clear();
  }
  for (const Row& row : page_) AppendRow(row, out);
  page_.clear();
}

void TableWriter::AppendRow(const Row& row, std::string& out) const {
  for (size_t i = 0; i < shown_widths_.size(); ++i) {
    const size_t width = shown_widths_[i];
    const TerminalText cell = options_.window_width ? CutToWidth(row[i], width) : row[i];
    const size_t padding = width - std::min(width, cell.width);
    if (i > 0) out += kGap;
    if (fields_[i].type.is_numeric()) {
      out.append(padding, ' ').append(cell.text);
    } else {
      out.append(cell.text).append(i + 1 < shown_widths_.size() ? padding : 0, ' ');
    }
  }
  out += '\n';
}

}  // namespace starbit::tools
