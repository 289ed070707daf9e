#include "api/load_files.h"

#include "formats/delimited_reader.h"
#include "table/table_writer.h"

namespace starbit {

StatusOr<LoadSummary> LoadFiles(Edit& edit, std::string_view table_name,
                                const std::vector<std::string>& paths, const LoadOptions& options) {
  const Table* table = edit.before.manifest().FindTable(table_name);
  if (table == nullptr) {
    return absl::NotFoundError(StrCat("there is no table ", QuoteName(table_name)));
  }
  TableWriter writer(edit, table->id);
  if (options.overwrite) writer.DeleteAll();
  LoadSummary summary;
  const auto append = [&](const Chunk& rows) {
    summary.rows += rows.rows;
    return writer.Append(rows);
  };
  for (const std::string& path : paths) {
    STARBIT_RETURN_IF_ERROR(ReadDelimited(edit.before.directory().file_system, path, table->schema,
                                          options, edit.work, append));
  }
  if (options.overwrite && summary.rows == 0 && !options.allow_empty) {
    return FailedPrecondition("the input has no rows, so overwriting would empty table ",
                              QuoteName(table->schema.name), "; --allow-empty permits that");
  }
  STARBIT_RETURN_IF_ERROR(writer.Finish());
  return summary;
}

}  // namespace starbit
