#include "formats/file_rows.h"

#include "formats/column_names.h"
#include "formats/hive.h"
#include "formats/parquet/parquet_rows.h"
#include "formats/text/text_reader.h"

namespace starbit {
namespace {

// They then count only where the file itself lacks the column.
Status TakeDefaultsFromPath(const std::string& path, TableSchema& table, ReadContext& context) {
  for (const PathColumn& given : ColumnsOfPath(path, context.options)) {
    if (const std::optional<size_t> position = MatchColumn(given.name, table)) {
      ColumnSchema& column = table.columns[*position];
      STARBIT_ASSIGN_OR_RETURN(column.default_value, given.ValueIn(column, path, context.options));
    } else {
      context.Warn(StrCat("the paths give a column ", QuoteName(given.name),
                          ", which is left out, since ", QuoteName(table.name),
                          " has none of that name"));
    }
  }
  return OkStatus();
}

}  // namespace

Status ReadFileForTable(const std::string& path, TableSchema table, ReadContext& context,
                        ConsumeRows consume) {
  STARBIT_ASSIGN_OR_RETURN(InputFile file,
                           InputFile::Open(path, context.objects, context.work.cancellation));
  STARBIT_RETURN_IF_ERROR(TakeDefaultsFromPath(file.name(), table, context));
  if (!IsParquet(file, context.options)) return ReadTextForTable(file, table, context, consume);

  STARBIT_RETURN_IF_ERROR(file.Store(context.work.cancellation));
  STARBIT_ASSIGN_OR_RETURN(const auto parquet, ParquetFile::Open(file));
  const std::vector<Field> fields = parquet->ChooseFields(context);
  const std::vector<std::string>& listed = context.options.columns;
  if (!listed.empty() && listed.size() != fields.size()) {
    return InvalidArgument(file.name(), " has ", fields.size(), " columns, but the list has ",
                           listed.size());
  }
  STARBIT_ASSIGN_OR_RETURN(
      const std::vector<std::string> names,
      MatchColumns(file.name(), listed.empty() ? NamesOfFields(fields) : listed, table));
  std::vector<std::optional<size_t>> sources(table.columns.size());
  for (size_t i = 0; i < names.size(); ++i) sources[*table.FindColumn(names[i])] = i;
  return ReadParquet(*parquet, std::nullopt, table.columns, sources, context, consume);
}

}  // namespace starbit
