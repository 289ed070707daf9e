// Runs the examples of the SQL reference. A page's `sql` blocks run in order, after those of the
// front page, which make the sample tables. A `text` block right after one holds the rows of its
// last statement, with " | " between values, or else its error.

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "starbit/script.h"
#include "tests/sqllogic/runner.h"

namespace starbit::sqllogic {
namespace {

std::string ReadCodeBlock(std::istream& page, int& line_number) {
  std::string block;
  for (std::string line; ++line_number, std::getline(page, line) && line != "```";) {
    block += (block.empty() ? "" : "\n") + line;
  }
  return block;
}

void ExpectOutput(const std::string& output, Record& record) {
  const std::string error_prefix = "Error: ";
  if (output.starts_with(error_prefix)) {
    record.kind = Record::Kind::kError;
    record.error_text = output.substr(error_prefix.size());
    return;
  }
  record.kind = Record::Kind::kQuery;
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    Row row = absl::StrSplit(line, " | ");
    for (std::string& value : row) absl::StripAsciiWhitespace(&value);
    record.rows.push_back(std::move(row));
  }
}

std::vector<Record> ReadExamples(const std::filesystem::path& path) {
  std::vector<Record> records;
  std::ifstream page(path);
  int line_number = 0;
  bool follows_sql = false;
  for (std::string line; ++line_number, std::getline(page, line);) {
    if (line == "```sql") {
      const int first_line = line_number;
      ScriptSplitter splitter;
      splitter.Append(ReadCodeBlock(page, line_number));
      splitter.Finish();
      while (const std::optional<ScriptStatement> statement = splitter.Next()) {
        records.push_back({.path = path, .line = first_line, .sql = statement->sql});
      }
    } else if (line == "```text" && follows_sql) {
      ExpectOutput(ReadCodeBlock(page, line_number), records.back());
    }
    if (!line.empty()) follows_sql = line == "```sql";
  }
  return records;
}

TEST(DocsTest, RunsTheExamplesOfTheSqlReference) {
  const std::vector<Record> samples = ReadExamples(STARBIT_SOURCE_DIR "/docs/sql.md");
  ASSERT_FALSE(samples.empty());
  for (const auto& page : std::filesystem::directory_iterator(STARBIT_SOURCE_DIR "/docs/sql")) {
    const std::vector<Record> examples = ReadExamples(page.path());
    EXPECT_FALSE(examples.empty()) << page.path();
    Runner runner(AllModes().front());
    ASSERT_EQ(runner.Open(), absl::OkStatus());
    for (const Record& record : samples) ASSERT_TRUE(runner.Run(record));
    for (const Record& record : examples) ASSERT_TRUE(runner.Run(record));
  }
}

}  // namespace
}  // namespace starbit::sqllogic
