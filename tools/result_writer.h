#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "starbit/batch.h"
#include "starbit/type.h"

namespace starbit::tools {

enum class Format { kTable, kCsv, kTsv, kJson, kVertical };

std::optional<Format> FormatNamed(std::string_view name);

struct OutputOptions {
  Format format = Format::kTable;
  bool header = true;
  std::optional<std::string> null_text;
  bool guard_formulas = false;
  std::optional<size_t> window_width;  // What a table must fit in.
  // In a window, a longer table shows only its first and last rows. 0 shows all.
  size_t max_rows = 40;
};

// Turns one result into text, batch by batch. Each call appends to `out`.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;

  virtual void Begin(std::string& /*out*/) {}
  virtual void Write(const Batch& batch, std::string& out) = 0;
  virtual void End(std::string& /*out*/) {}
};

// Whether a reader of the format would get `options.null_text` back as one bare field.
bool CanWriteNullText(const OutputOptions& options);

// Keeps references to its arguments. Requires: CanWriteNullText.
std::unique_ptr<ResultWriter> MakeResultWriter(const std::vector<Field>& fields,
                                               const OutputOptions& options);

}  // namespace starbit::tools
