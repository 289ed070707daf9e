#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/work_context.h"
#include "formats/arrow/export.h"
#include "formats/output/output_file.h"
#include "formats/output/row_formatter.h"

namespace starbit {

// Writes a text file, formatting and compressing its rows in parallel. The file appears on Commit.
class TextFileWriter {
 public:
  // Keeps a reference to `work`.
  static StatusOr<std::unique_ptr<TextFileWriter>> Create(const std::string& path,
                                                          std::span<const Field> fields,
                                                          const ExportOptions& options,
                                                          const WorkContext& work);

  Status Append(const Chunk& rows);
  Status Commit();

 private:
  TextFileWriter(std::unique_ptr<OutputFile> file, RowFormatter formatter, Compression compression,
                 const WorkContext& work);

  Status Flush();

  const std::unique_ptr<OutputFile> file_;
  const RowFormatter formatter_;
  const Compression compression_;
  const WorkContext& work_;
  std::string unwritten_header_;
  std::vector<std::vector<Chunk>> frames_;  // The rows that wait, for one task each.
  size_t last_frame_bytes_ = 0;
};

// Writes all of `rows` to a file of any format, which appears whole or not at all.
Status WriteFile(const std::string& path, std::vector<Field> fields, const ChunkSource& rows,
                 const ExportOptions& options, const WorkContext& work);

}  // namespace starbit
