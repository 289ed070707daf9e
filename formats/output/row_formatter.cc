#include "formats/output/row_formatter.h"

#include <algorithm>

#include "compute/text/json.h"
#include "compute/text/text.h"
#include "starbit/text.h"

namespace starbit {
namespace {

bool BreaksBareField(std::string_view text, char delimiter) {
  return std::any_of(text.begin(), text.end(), [delimiter](char byte) {
    return byte == delimiter || byte == '"' || byte == '\n' || byte == '\r';
  });
}

bool StartsFormula(std::string_view text) {
  if (text.find_first_of("\t\r\n") == 0) return true;
  const size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && text.substr(first, 1).find_first_of("=+-@") == 0;
}

}  // namespace

RowFormatter::RowFormatter(FileFormat format, const ExportOptions& options)
    : format_(format),
      delimiter_(options.delimiter.value_or(DelimiterOf(format))),
      null_text_(options.null_text.value_or("")),
      guard_formulas_(options.guard_formulas) {}

StatusOr<RowFormatter> RowFormatter::Make(std::span<const Field> fields, FileFormat format,
                                          const ExportOptions& options) {
  RowFormatter formatter(format, options);
  formatter.is_one_column_ = fields.size() == 1;
  if (BreaksBareField(formatter.null_text_, formatter.delimiter_)) {
    return InvalidArgument("the text for NULL cannot hold the delimiter, a quote or a line end");
  }
  for (const Field& field : fields) {
    if (format == FileFormat::kJsonLines) {
      std::string& key = formatter.keys_.emplace_back(formatter.keys_.empty() ? "{" : ",");
      AppendJsonString(field.name, key);
      key += ':';
    } else if (options.header.value_or(format != FileFormat::kTbl)) {
      formatter.AppendDelimitedText(field.name, formatter.header_);
      formatter.header_ += formatter.delimiter_;
    }
  }
  if (!formatter.header_.empty()) formatter.EndRecord(formatter.header_);
  return formatter;
}

void RowFormatter::Append(const Chunk& rows, std::string& out) const {
  std::vector<Vector> columns;
  columns.reserve(rows.columns.size());
  for (const Vector& column : rows.columns) columns.push_back(column.Flatten());
  for (size_t row = 0; row < rows.rows; ++row) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (format_ == FileFormat::kJsonLines) {
        out += keys_[i];
        AppendAsJson(columns[i], row, out);
      } else {
        AppendField(columns[i], row, out);
        out += delimiter_;
      }
    }
    EndRecord(out);
  }
}

void RowFormatter::AppendField(const Vector& column, size_t row, std::string& out) const {
  if (column.IsNull(row)) {
    out += null_text_;
  } else if (column.type().id == TypeId::kBlob) {
    AppendDelimitedText(ToText(column.Get(row)), out);
  } else if (column.type().is_string()) {
    AppendDelimitedText(column.data<std::string_view>()[row], out);
  } else {
    const size_t start = out.size();
    AppendText(column, row, out);
    const std::string_view text = std::string_view(out).substr(start);
    if (text != null_text_ && text.find(delimiter_) == std::string_view::npos) return;
    out.insert(start, 1, '"');
    out += '"';
  }
}

void RowFormatter::AppendDelimitedText(std::string_view text, std::string& out) const {
  const bool is_guarded = guard_formulas_ && StartsFormula(text);
  // A spreadsheet may split at another delimiter, and find a formula after it. A file of one
  // column shows a reader no delimiter of its own.
  const bool could_be_split =
      (guard_formulas_ && text.find_first_of(",;\t") != std::string_view::npos) ||
      (is_one_column_ && text.find_first_of(kUsualDelimiters) != std::string_view::npos);
  if (!is_guarded && !could_be_split && !text.empty() && text != null_text_ &&
      !text.starts_with("\uFEFF") && !BreaksBareField(text, delimiter_)) {
    out += text;
    return;
  }
  out += is_guarded ? "\"'" : "\"";
  for (const char byte : text) out.append(byte == '"' ? 2 : 1, byte);
  out += '"';
}

void RowFormatter::EndRecord(std::string& out) const {
  if (format_ == FileFormat::kJsonLines) {
    out += '}';
  } else if (format_ != FileFormat::kTbl) {
    out.pop_back();
  }
  out += '\n';
}

}  // namespace starbit
