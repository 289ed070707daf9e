#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/input/input_file.h"
#include "formats/read_context.h"
#include "formats/text/column_survey.h"
#include "formats/text/layout.h"

namespace starbit {

// Files read as a table, with the columns and types that their contents call for. It has every
// column that some file has, matched by name. Thread-safe. It may hold a copy of standard input, so
// it cannot be sent to another process.
class FileTable {
 public:
  // Reads text to its end, since the last row can change a type. `paths` holds no globs.
  static StatusOr<FileTable> Open(const std::vector<std::string>& paths, ReadContext& context);

  const std::vector<Field>& fields() const { return fields_; }
  // Those that it was opened with.
  const LoadOptions& options() const { return options_; }

  // What opening it had to assume.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Overrides the choice of types. Values that one cannot hold then make bad rows.
  void UseTypesOf(const TableSchema& table) {
    for (size_t i = 0; i < fields_.size(); ++i) fields_[i].type = table.columns[i].type;
  }

  // Gives rows of `columns`, which stand for the fields at `positions` and have their types.
  Status Read(std::span<const size_t> positions, std::span<const ColumnSchema> columns,
              ReadContext& context, ConsumeRows consume) const;

 private:
  struct Source {
    InputFile file;
    std::optional<Layout> layout;   // Unless it is Parquet.
    std::vector<size_t> positions;  // Of each of its fields in the table.
  };

  Status Add(InputFile file, ReadContext& context);
  std::vector<size_t> AddFields(std::span<const std::string> names);
  // Makes a field's type also hold the values of `type`.
  void Widen(size_t position, Type type);
  void ChooseTypes(ReadContext& context);
  std::vector<Spelling> ChooseSpellings() const;

  LoadOptions options_;
  std::vector<std::string> warnings_;
  std::vector<Source> sources_;
  std::vector<Field> fields_;
  std::vector<ColumnSurvey> surveys_;  // For each field, of the text files.
  // For each field, whether some file gives it an exact type with more digits than a DOUBLE.
  std::vector<bool> has_long_numbers_;
};

// Reads one file as rows of an existing table: all its columns, in order.
Status ReadFileForTable(const std::string& path, const TableSchema& table, ReadContext& context,
                        ConsumeRows consume);

}  // namespace starbit
