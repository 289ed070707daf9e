#include "tools/result_writer.h"

#include <algorithm>
#include <deque>
#include <set>
#include <string_view>
#include <utility>

#include <absl/strings/str_replace.h>

#include "starbit/text.h"
#include "tools/table_writer.h"

namespace starbit::tools {
namespace {

absl::StatusOr<TextWriter> MakeDelimited(std::span<const Field> fields,
                                         const OutputOptions& options) {
  return TextWriter::Make(
      fields, {options.format == Format::kTsv ? FileFormat::kTsv : FileFormat::kCsv, options.header,
               options.null_text.value_or(""), options.guard_formulas});
}

class DelimitedWriter final : public ResultWriter {
 public:
  explicit DelimitedWriter(TextWriter writer) : writer_(std::move(writer)) {}

  void Begin(std::string& out) override { out += writer_.header(); }
  void Write(const Batch& batch, std::string& out) override { writer_.Append(batch, out); }

 private:
  const TextWriter writer_;
};

// Parsers keep only one value of a repeated key.
std::vector<Field> WithDistinctNames(std::vector<Field> fields) {
  std::set<std::string> names;
  for (const Field& field : fields) names.insert(field.name);
  std::set<std::string> used;
  for (Field& field : fields) {
    std::string name = field.name;
    for (int copy = 1; used.contains(name) || (copy > 1 && names.contains(name)); ++copy) {
      name = field.name + "_" + std::to_string(copy);
    }
    used.insert(field.name = name);
  }
  return fields;
}

// An array of the objects that JSON Lines has.
class JsonWriter final : public ResultWriter {
 public:
  explicit JsonWriter(const std::vector<Field>& fields)
      : writer_(*TextWriter::Make(WithDistinctNames(fields), {FileFormat::kJsonLines})) {}

  void Begin(std::string& out) override { out += '['; }

  void Write(const Batch& batch, std::string& out) override {
    if (batch.row_count() == 0) return;
    std::string lines = std::exchange(has_rows_, true) ? "\n" : "";
    writer_.Append(batch, lines);
    lines.pop_back();
    out += absl::StrReplaceAll(lines, {{"\n", ",\n"}});
  }

  void End(std::string& out) override { out += "]\n"; }

 private:
  const TextWriter writer_;
  bool has_rows_ = false;
};

// A line for each value, and no value is cut.
class VerticalWriter final : public ResultWriter {
 public:
  VerticalWriter(const std::vector<Field>& fields, const OutputOptions& options)
      : options_(options) {
    size_t width = 0;
    for (const Field& field : fields) width = std::max(width, ForTerminal(field.name).width);
    for (const Field& field : fields) {
      const TerminalText name = ForTerminal(field.name);
      labels_.push_back(name.text + std::string(width - name.width, ' ') + " | ");
    }
  }

  void Write(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.row_count(); ++row) {
      std::string text = "-- row " + std::to_string(++rows_) + "\n";
      for (size_t i = 0; i < labels_.size(); ++i)
        text += labels_[i] + CellOf(batch.column(i), row, options_).text + "\n";
      if (!is_cut() || rows_ <= (options_.max_rows + 1) / 2) {
        out += text;
        continue;
      }
      tail_.push_back(std::move(text));
      if (tail_.size() > options_.max_rows / 2) tail_.pop_front();
    }
  }

  void End(std::string& out) override {
    if (is_cut() && rows_ > options_.max_rows) out += "...\n";
    for (const std::string& row : tail_) out += row;
    out += "(" + CountOf(rows_, "row") + ")\n";
  }

 private:
  bool is_cut() const { return options_.window_width && options_.max_rows > 0; }

  const OutputOptions& options_;
  std::vector<std::string> labels_;
  uint64_t rows_ = 0;
  std::deque<std::string> tail_;
};

}  // namespace

std::optional<Format> FormatNamed(std::string_view name) {
  if (name == "table") return Format::kTable;
  if (name == "csv") return Format::kCsv;
  if (name == "tsv") return Format::kTsv;
  if (name == "json") return Format::kJson;
  if (name == "vertical") return Format::kVertical;
  return std::nullopt;
}

bool CanWriteNullText(const OutputOptions& options) {
  const bool is_delimited = options.format == Format::kCsv || options.format == Format::kTsv;
  return !is_delimited || MakeDelimited({}, options).ok();
}

std::unique_ptr<ResultWriter> MakeResultWriter(const std::vector<Field>& fields,
                                               const OutputOptions& options) {
  if (options.format == Format::kTable) return std::make_unique<TableWriter>(fields, options);
  if (options.format == Format::kVertical) return std::make_unique<VerticalWriter>(fields, options);
  if (options.format == Format::kJson) return std::make_unique<JsonWriter>(fields);
  return std::make_unique<DelimitedWriter>(*MakeDelimited(fields, options));
}

}  // namespace starbit::tools
