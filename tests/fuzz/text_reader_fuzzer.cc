// Reads any bytes as a text file, with options taken from the first two. Besides crashes it finds a
// file whose inferred types cannot hold its own values, and rows that an export would change.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <numeric>

#include "formats/file_rows.h"
#include "formats/file_table.h"
#include "formats/output/row_formatter.h"

namespace starbit {
namespace {

std::string InMemoryFile(std::string_view contents) {
  static const int fd = memfd_create("input", 0);
  STARBIT_ASSERT(ftruncate(fd, 0) == 0 && pwrite(fd, contents.data(), contents.size(), 0) >= 0);
  return StrCat("/proc/self/fd/", fd);
}

LoadOptions OptionsFrom(uint8_t first, uint8_t second) {
  LoadOptions options{.format = first & 1 ? FileFormat::kJsonLines : FileFormat::kCsv};
  if (first & 2) options.header = (first & 4) != 0;
  if (first & 8) options.delimiter = ';';
  if (first & 16) options.null_text = "NA";
  if (first & 32) options.decimal_separator = ',';
  if (first & 64) options.date_order = static_cast<DateOrder>(second % 3);
  if (first & 128) options.max_errors = 3;
  if (second & 128) options.skip_lines = 1;
  return options;
}

// Gives the rows as CSV without a header.
template <typename Read>
StatusOr<std::string> AsCsv(Read read) {
  STARBIT_ASSIGN_OR_RETURN(const RowFormatter csv, RowFormatter::Make({}, FileFormat::kCsv, {}));
  std::string text;
  STARBIT_RETURN_IF_ERROR(read([&](const Chunk& rows) {
    csv.Append(rows, text);
    return OkStatus();
  }));
  return text;
}

void ReadIntoEveryType(const std::string& path, ReadContext context) {
  const TableSchema table{.columns = {{.name = "a", .type = TypeId::kInteger, .not_null = true},
                                      {.name = "b", .type = TypeId::kVarchar, .max_characters = 4},
                                      {.name = "c", .type = Type::Decimal(20, 2)},
                                      {.name = "d", .type = TypeId::kTimestamp},
                                      {.name = "e", .type = TypeId::kFloat},
                                      {.name = "f", .type = TypeId::kBoolean}}};
  AsCsv([&](ConsumeRows consume) {
    return ReadFileForTable(path, table, context, consume);
  }).IgnoreError();
}

void InferAndRoundTrip(const std::string& path, ReadContext context) {
  const StatusOr<FileTable> files = FileTable::Open({path}, context);
  if (!files.ok()) return;
  TableSchema table;
  for (const Field& field : files->fields())
    table.columns.push_back({.name = field.name, .type = field.type});
  std::vector<size_t> positions(table.columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  const StatusOr<std::string> rows = AsCsv([&](ConsumeRows consume) {
    return files->Read({0}, positions, table.columns, context, consume);
  });
  if (!rows.ok()) {
    const std::string_view error = MessageOf(rows.status());
    STARBIT_ASSERT(context.options.max_errors > 0 ||
                   error.find("ambiguous") != std::string_view::npos ||
                   error.find("UTF-8") != std::string_view::npos);
    return;
  }
  const LoadOptions exact{
      .format = FileFormat::kCsv, .delimiter = ',', .header = false, .encoding = "UTF-8"};
  ReadContext again(exact, context.work);
  const std::string copy = InMemoryFile(*rows);
  const StatusOr<std::string> reread =
      AsCsv([&](ConsumeRows consume) { return ReadFileForTable(copy, table, again, consume); });
  // Text can start like an archive or a binary file, which is refused.
  STARBIT_ASSERT(!reread.ok() || *reread == *rows);
}

}  // namespace
}  // namespace starbit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < 2) return 0;
  static const starbit::WorkContext work{.threads = 1, .memory = starbit::MemoryBudget(1 << 20)};
  const starbit::LoadOptions options = starbit::OptionsFrom(data[0], data[1]);
  const std::string path =
      starbit::InMemoryFile({reinterpret_cast<const char*>(data) + 2, size - 2});
  starbit::ReadIntoEveryType(path, {options, work});
  starbit::InferAndRoundTrip(path, {options, work});
  return 0;
}
