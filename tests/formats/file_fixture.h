#pragma once

#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compute/text/text.h"
#include "formats/file_rows.h"
#include "formats/file_table.h"
#include "tests/temp_directory.h"

namespace starbit {

inline TableSchema TableOf(std::vector<ColumnSchema> columns) {
  return {.name = "t", .columns = std::move(columns)};
}

inline std::string Repeated(std::string_view text, size_t count) {
  std::string all;
  for (size_t i = 0; i < count; ++i) all += text;
  return all;
}

// As in "(1 'a')(2 NULL)".
inline std::string ShowRows(const Chunk& chunk) {
  std::string rows;
  for (size_t row = 0; row < chunk.rows; ++row) {
    std::vector<std::string> values;
    for (const Vector& column : chunk.columns) {
      const Value value = column.Get(row);
      const bool is_text = value.type() == TypeId::kVarchar && !value.is_null();
      values.push_back(is_text ? "'" + ToText(value) + "'" : ToText(value));
    }
    rows += "(" + absl::StrJoin(values, " ") + ")";
  }
  return rows;
}

// Reads files, and gives their rows or the error as text, without the files' directory.
class FileFixture : public testing::Test {
 protected:
  using Cases = std::vector<std::pair<std::string, std::string>>;

  // Into a table of `schema`.
  std::string Read(const std::string& contents, const LoadOptions& options = {}) {
    return ReadPath(directory.Write(file_name, contents), options);
  }
  std::string ReadPath(const std::string& path, const LoadOptions& options = {}) {
    return Run(options, [&](ReadContext& context, ConsumeRows consume) {
      return ReadFileForTable(path, schema, context, consume);
    });
  }

  // With no table. The rows follow the columns, as in "id BIGINT: (1)".
  std::string Infer(const std::string& contents, const LoadOptions& options = {}) {
    return InferPaths({directory.Write(file_name, contents)}, options);
  }
  std::string InferPaths(const std::vector<std::string>& paths, const LoadOptions& options = {}) {
    std::vector<std::string> declared;
    const std::string rows = Run(options, [&](ReadContext& context, ConsumeRows consume) -> Status {
      STARBIT_ASSIGN_OR_RETURN(const FileTable table, FileTable::Open(paths, context));
      std::vector<ColumnSchema> columns;
      for (const Field& field : table.fields())
        columns.push_back({.name = field.name, .type = field.type});
      std::vector<size_t> positions(columns.size());
      std::iota(positions.begin(), positions.end(), 0);
      for (size_t file = 0; file < table.source_count(); ++file)
        STARBIT_RETURN_IF_ERROR(table.Read({file}, positions, columns, context, consume));
      for (const Field& field : table.fields())
        declared.push_back(field.name + " " + field.type.ToString());
      return OkStatus();
    });
    return declared.empty() ? rows : absl::StrJoin(declared, ", ") + ": " + rows;
  }

  void Expect(const Cases& cases, const LoadOptions& options = {}) {
    for (const auto& [contents, expected] : cases) {
      EXPECT_EQ(Read(contents, options), expected) << "from " << contents.substr(0, 200);
    }
  }
  void ExpectInferred(const Cases& cases, const LoadOptions& options = {}) {
    for (const auto& [contents, expected] : cases) {
      EXPECT_EQ(Infer(contents, options), expected) << "from " << contents.substr(0, 200);
    }
  }

  TempDirectory directory;
  std::string file_name = "f.csv";
  TableSchema schema = TableOf(
      {{.name = "id", .type = TypeId::kInteger}, {.name = "name", .type = TypeId::kVarchar}});
  // This little memory gives the smallest blocks.
  const WorkContext work{.threads = 4, .memory = MemoryBudget(uint64_t{8} << 20)};
  // Of the last read, a line each.
  std::string warnings;
  std::string rejects;

 private:
  std::string Run(LoadOptions options, absl::FunctionRef<Status(ReadContext&, ConsumeRows)> read) {
    options.option_style = OptionStyle::kFlags;
    const auto shorten = [&](std::string_view text) {
      return absl::StrReplaceAll(ToAbsl(text), {{directory.path() + "/", ""}});
    };
    ReadContext context(options, work);
    rejects.clear();
    context.reject_sink = [&](const RejectedRow& row) {
      rejects += StrCat(row.line, ": ", row.record, "\n");
      return OkStatus();
    };
    std::vector<Chunk> chunks;
    const Status status = read(context, [&](const Chunk& chunk) {
      chunks.push_back(chunk);
      return OkStatus();
    });
    warnings = shorten(absl::StrJoin(context.warnings(), "\n"));
    if (!status.ok()) {
      return absl::StrReplaceAll(shorten(MessageOf(status)),
                                 {{" (--max-errors can leave bad rows out)", ""}});
    }
    std::string rows;
    for (const Chunk& chunk : chunks) rows += ShowRows(chunk);
    return rows;
  }
};

}  // namespace starbit
