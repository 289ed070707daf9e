#pragma once

// Reads sqllogictest files. docs/development.md describes the format.

#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace starbit::sqllogic {

using Row = std::vector<std::string>;

// How a file writes the empty string, since a blank line would end its record.
inline constexpr char kEmptyString[] = "(empty)";

struct PlanCheck {
  bool contains = true;
  std::string text;
};

struct Record {
  enum class Kind { kStatement, kError, kQuery, kPlan, kRestart };

  Kind kind = Kind::kStatement;
  std::string path;
  int line = 0;
  std::string sql;
  std::string error_text;  // What the message must contain.
  std::string types;       // A letter for each column of a query. Empty if any will do.
  bool sort_rows = false;
  std::vector<Row> rows;
  std::vector<PlanCheck> plan_checks;
};

struct TestFile {
  std::vector<Record> records;  // Those of included files too.
  std::vector<std::string> skipped_modes;
};

absl::StatusOr<TestFile> ReadTestFile(const std::string& path);

}  // namespace starbit::sqllogic
