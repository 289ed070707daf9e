#pragma once

#include <memory>
#include <span>
#include <vector>

#include "formats/arrow/stream_reader.h"
#include "formats/input/input_file.h"
#include "formats/read_context.h"
#include "formats/value_bounds.h"
#include "starbit/parquet_backend.h"

namespace starbit {

bool IsParquet(const InputFile& file, const LoadOptions& options);

// A file whose footer has been read. Thread-safe. A field that is not read cannot make it fail.
class ParquetFile {
 public:
  // Requires: the file is stored.
  static StatusOr<std::shared_ptr<const ParquetFile>> Open(const InputFile& file);

  const InputFile& file() const { return file_; }
  std::span<const int64_t> group_rows() const { return group_rows_; }
  bool is_int96(size_t field) const { return is_int96_[field] != 0; }
  size_t field_count() const { return fields_.size(); }

  // With the types that a new table gives them. Binary values are a BLOB unless the first are text.
  std::vector<Field> ChooseFields(const ReadContext& context) const;

  // For each row group. They say nothing unless the field is read as `type` without conversion.
  std::vector<ValueBounds> BoundsOf(size_t field, Type type, const WorkContext& work) const;

  StatusOr<ArrowStreamReader> Read(size_t group, std::span<const size_t> fields,
                                   bool int96_as_nanoseconds = false) const;

 private:
  ParquetFile(InputFile file, const ParquetBackend& backend, ParquetFooter& footer);

  bool StartsWithText(size_t field, const WorkContext& work) const;

  const InputFile file_;
  const ParquetBackend& backend_;
  const std::unique_ptr<void, void (*)(void*)> handle_;
  const std::span<const int64_t> group_rows_;
  const uint8_t* const is_int96_;
  std::vector<ArrowField> fields_;
};

}  // namespace starbit
