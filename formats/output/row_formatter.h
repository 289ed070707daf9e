#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/vector.h"
#include "formats/file_options.h"

namespace starbit {

// Writes rows as delimited text or JSON Lines that load back unchanged. Thread-safe.
class RowFormatter {
 public:
  // Requires: `format` is not Parquet.
  static StatusOr<RowFormatter> Make(std::span<const Field> fields, FileFormat format,
                                     const ExportOptions& options);

  // What precedes the rows.
  const std::string& header() const { return header_; }
  void Append(const Chunk& rows, std::string& out) const;

 private:
  RowFormatter(FileFormat format, const ExportOptions& options);

  void AppendField(const Vector& column, size_t row, std::string& out) const;
  void AppendDelimitedText(std::string_view text, std::string& out) const;
  void EndRecord(std::string& out) const;

  FileFormat format_;
  char delimiter_;
  std::string null_text_;
  bool guard_formulas_;
  bool is_one_column_ = false;
  std::string header_;
  std::vector<std::string> keys_;  // In JSON, each with the punctuation round it.
};

}  // namespace starbit
