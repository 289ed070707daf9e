#include "tools/result_writer.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <string_view>

#include "tools/support/text.h"
#include "tools/table_writer.h"

namespace starbit::tools {
namespace {

char DelimiterOf(Format format) { return format == Format::kTsv ? '\t' : ','; }

bool NeedsQuotes(std::string_view text, char delimiter) {
  return std::any_of(text.begin(), text.end(), [delimiter](char byte) {
    return byte == delimiter || byte == '"' || byte == '\n' || byte == '\r';
  });
}

// CSV and TSV, as the loader reads them back.
class DelimitedWriter final : public ResultWriter {
 public:
  DelimitedWriter(const std::vector<Field>& fields, const OutputOptions& options)
      : fields_(fields),
        header_(options.header),
        delimiter_(DelimiterOf(options.format)),
        null_text_(options.null_text.value_or("")) {}

  void Begin(std::string& out) override {
    if (!header_) return;
    for (const Field& field : fields_) {
      AppendValue(field.name, out);
      out += delimiter_;
    }
    out.back() = '\n';
  }

  void Write(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.row_count(); ++row) {
      for (size_t position = 0; position < batch.column_count(); ++position) {
        const Column column = batch.column(position);
        if (column.IsNull(row)) {
          out += null_text_;
        } else {
          AppendValue(column.ToString(row), out);
        }
        out += delimiter_;
      }
      out.back() = '\n';
    }
  }

 private:
  void AppendValue(std::string_view text, std::string& out) const {
    if (text.empty() || text == null_text_ || NeedsQuotes(text, delimiter_)) {
      AppendQuoted(text, '"', out);
    } else {
      out += text;
    }
  }

  const std::vector<Field>& fields_;
  const bool header_;
  const char delimiter_;
  const std::string null_text_;
};

// An array with one object per row and line.
class JsonWriter final : public ResultWriter {
 public:
  explicit JsonWriter(const std::vector<Field>& fields) {
    // Parsers keep only one value of a repeated key.
    std::set<std::string> names;
    for (const Field& field : fields) names.insert(field.name);
    std::set<std::string> used;
    for (const Field& field : fields) {
      std::string name = field.name;
      for (int copy = 1; used.contains(name) || (copy > 1 && names.contains(name)); ++copy) {
        name = field.name + "_" + std::to_string(copy);
      }
      used.insert(name);
      std::string& key = keys_.emplace_back(used.size() == 1 ? "{" : ",");
      AppendJsonString(name, key);
      key += ':';
    }
  }

  void Begin(std::string& out) override { out += '['; }

  void Write(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.row_count(); ++row) {
      if (has_rows_) out += ",\n";
      has_rows_ = true;
      for (size_t position = 0; position < keys_.size(); ++position) {
        out += keys_[position];
        AppendValue(batch.column(position), row, out);
      }
      out += '}';
    }
  }

  void End(std::string& out) override { out += "]\n"; }

 private:
  static void AppendValue(const Column& column, size_t row, std::string& out) {
    const Type type = column.type();
    if (column.IsNull(row)) {
      out += "null";
    } else if (type.is_floating() && !std::isfinite(column.doubles()[row])) {
      const double value = column.doubles()[row];
      out += std::isnan(value) ? R"("NaN")" : (value > 0 ? R"("Infinity")" : R"("-Infinity")");
    } else if (type.is_numeric() || type.id == TypeId::kBoolean) {
      out += column.ToString(row);
    } else {
      AppendJsonString(column.ToString(row), out);
    }
  }

  std::vector<std::string> keys_;  // Each with the punctuation round it.
  bool has_rows_ = false;
};

}  // namespace

std::optional<Format> FormatNamed(std::string_view name) {
  if (name == "table") return Format::kTable;
  if (name == "csv") return Format::kCsv;
  if (name == "tsv") return Format::kTsv;
  if (name == "json") return Format::kJson;
  return std::nullopt;
}

bool CanWriteNullText(const OutputOptions& options) {
  const bool is_delimited = options.format == Format::kCsv || options.format == Format::kTsv;
  return !is_delimited || !NeedsQuotes(options.null_text.value_or(""), DelimiterOf(options.format));
}

std::unique_ptr<ResultWriter> MakeResultWriter(const std::vector<Field>& fields,
                                               const OutputOptions& options) {
  if (options.format == Format::kTable) return std::make_unique<TableWriter>(fields, options);
  if (options.format == Format::kJson) return std::make_unique<JsonWriter>(fields);
  return std::make_unique<DelimitedWriter>(fields, options);
}

}  // namespace starbit::tools
