#include "tools/table_writer.h"

#include <algorithm>

namespace starbit::tools {
namespace {

constexpr size_t kPageRows = 10'000;
// One huge value should not pad every other row. It juts out instead.
constexpr size_t kMaxPaddedWidth = 200;

}  // namespace

TableWriter::TableWriter(const std::vector<Field>& fields, const OutputOptions& options)
    : fields_(fields), options_(options), widths_(fields.size()) {
  if (!options.header) return;
  for (const Field& field : fields) header_.push_back(ForTerminal(field.name));
  Measure(header_);
}

void TableWriter::Write(const Batch& batch, std::string& out) {
  for (size_t row = 0; row < batch.row_count(); ++row) {
    Row& cells = page_.emplace_back();
    for (size_t position = 0; position < batch.column_count(); ++position) {
      const Column column = batch.column(position);
      cells.push_back(ForTerminal(column.IsNull(row) ? options_.null_text.value_or("NULL")
                                                     : column.ToString(row)));
    }
    Measure(cells);
    if (page_.size() == kPageRows) AppendPage(out);
  }
  row_count_ += batch.row_count();
}

void TableWriter::End(std::string& out) {
  AppendPage(out);
  if (options_.header) out += "(" + CountOf(row_count_, "row") + ")\n";
}

void TableWriter::Measure(const Row& row) {
  for (size_t i = 0; i < row.size(); ++i) {
    widths_[i] = std::max(widths_[i], std::min(row[i].width, kMaxPaddedWidth));
  }
}

void TableWriter::AppendPage(std::string& out) {
  if (!header_.empty()) {
    AppendRow(header_, out);
    for (size_t i = 0; i < widths_.size(); ++i) {
      out.append(i == 0 ? "" : "-+-").append(widths_[i], '-');
    }
    out += '\n';
    header_.clear();
  }
  for (const Row& row : page_) AppendRow(row, out);
  page_.clear();
}

void TableWriter::AppendRow(const Row& row, std::string& out) const {
  for (size_t i = 0; i < row.size(); ++i) {
    const size_t padding = widths_[i] - std::min(widths_[i], row[i].width);
    if (i > 0) out += " | ";
    if (fields_[i].type.is_numeric()) {
      out.append(padding, ' ').append(row[i].text);
    } else {
      out.append(row[i].text).append(i + 1 < row.size() ? padding : 0, ' ');
    }
  }
  out += '\n';
}

}  // namespace starbit::tools
