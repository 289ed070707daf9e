#pragma once

// Results as text, exactly as COPY TO writes them.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "starbit/batch.h"
#include "starbit/export.h"
#include "starbit/load.h"

namespace starbit {

class RowFormatter;

struct TextOptions {
  FileFormat format = FileFormat::kCsv;
  // The rest is for delimited text.
  bool header = true;
  std::string null_text;
  // Puts an apostrophe before text that a spreadsheet would run as a formula.
  bool guard_formulas = false;
};

// Writes delimited text or JSON Lines that loads back unchanged. Thread-safe and cheap to copy.
class STARBIT_EXPORT TextWriter {
 public:
  // InvalidArgument: the format is Parquet, or the text for NULL would need quotes.
  static absl::StatusOr<TextWriter> Make(std::span<const Field> fields, const TextOptions& options);

  // What precedes the rows.
  const std::string& header() const;
  // Requires: the batch has the fields' types.
  void Append(const Batch& batch, std::string& out) const;

 private:
  explicit TextWriter(std::shared_ptr<const RowFormatter> formatter);

  std::shared_ptr<const RowFormatter> formatter_;
};

STARBIT_EXPORT bool IsValidUtf8(std::string_view text);

// As a SQL literal, and as a name in double quotes.
STARBIT_EXPORT std::string SqlString(std::string_view text);
STARBIT_EXPORT std::string SqlIdentifier(std::string_view name);

// Appends `utf8` in quotes, with JSON's escapes.
STARBIT_EXPORT void AppendJsonString(std::string_view utf8, std::string& out);

}  // namespace starbit
