#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "formats/external_table.h"
#include "formats/hive.h"
#include "formats/input/input_file.h"
#include "formats/text/column_survey.h"
#include "formats/text/layout.h"

namespace starbit {

class ParquetFile;

// Files read as a table, with the columns and types that their contents call for. It has every
// column that some file has, matched by name. It may hold a copy of standard input.
class FileTable final : public ExternalTable {
 public:
  // Reads text to its end, since the last row can change a type. `paths` holds no globs.
  static StatusOr<FileTable> Open(const std::vector<std::string>& paths, ReadContext& context);

  // Overrides the choice of types. Values that one cannot hold then make bad rows.
  void UseTypesOf(const TableSchema& table) {
    for (size_t i = 0; i < fields_.size(); ++i) fields_[i].type = table.columns[i].type;
  }

  const std::vector<Field>& fields() const override { return fields_; }
  const LoadOptions& options() const override { return options_; }
  std::span<const std::string> warnings() const override { return warnings_; }
  double estimated_rows() const override;
  // Where a record of text starts depends on all before it, so its reader shares out the parsing.
  bool reads_in_parallel() const override;
  size_t source_count() const override { return sources_.size(); }
  // A file is tested by its path, and then each row group by the footer.
  StatusOr<std::vector<Piece>> PiecesOf(size_t file, std::span<const size_t> positions,
                                        BoundsTest may_pass,
                                        const WorkContext& work) const override;
  Status Read(const Piece& piece, std::span<const size_t> positions,
              std::span<const ColumnSchema> columns, ReadContext& context,
              ConsumeRows consume) const override;

 private:
  // Of files with the same schema, only the first is opened at once.
  struct Footer {
    std::mutex mutex;
    std::shared_ptr<const ParquetFile> file;
  };

  struct Source {
    std::optional<size_t> FieldAt(size_t position) const;
    StatusOr<std::shared_ptr<const ParquetFile>> OpenParquet() const;

    InputFile file;
    std::optional<Layout> layout;            // Unless it is Parquet.
    std::shared_ptr<Footer> footer;          // If it is.
    double rows = 0;                         // An estimate.
    std::vector<size_t> positions;           // Of each of its fields in the table.
    std::map<size_t, PathColumn> from_path;  // By their positions in the table.
  };

  Status Add(InputFile file, ReadContext& context);
  Status AddParquet(Source& source, ReadContext& context);
  void AddPathColumns();
  void WarnOfMissingColumns(ReadContext& context) const;
  // What all rows of `source` have in a column that the file itself lacks.
  StatusOr<Value> ConstantOf(const Source& source, size_t position,
                             const ColumnSchema& column) const;
  std::vector<size_t> AddFields(std::span<const std::string> names);
  // Makes a field's type also hold the values of `type`.
  void Widen(size_t position, Type type);
  void ChooseTypes(ReadContext& context);
  std::vector<Spelling> ChooseSpellings() const;

  std::vector<Field> fields_;
  LoadOptions options_;
  std::vector<std::string> warnings_;
  std::vector<Source> sources_;
  std::map<std::string, size_t> parquet_schemas_;  // The first source with each.
  std::vector<ColumnSurvey> surveys_;              // For each field, of the text files.
  // For each field, whether some file gives it an exact type with more digits than a DOUBLE.
  std::vector<bool> has_long_numbers_;
};

}  // namespace starbit
