#pragma once

#include <optional>
#include <string>
#include <vector>

#include "starbit/database.h"
#include "tests/sqllogic/mode.h"
#include "tests/sqllogic/test_file.h"
#include "tests/temp_directory.h"

namespace starbit::sqllogic {

// Runs records on a new database, and reports each mismatch to GoogleTest at the record's line.
class Runner {
 public:
  explicit Runner(const Mode& mode) : mode_(mode) {}

  // Closes the database if it is open, and opens it.
  absl::Status Open();

  // Returns false if the database is not in the state that later records expect.
  bool Run(const Record& record);

  // Fails the test unless the integrity check finds nothing.
  void ExpectSoundDatabase() const;

  Connection& connection() { return *connection_; }
  const QueryStats& last_stats() const { return last_stats_; }
  uint64_t access_path_uses() const { return access_path_uses_; }

 private:
  struct Answer {
    std::string types;
    std::vector<Row> rows;
  };

  absl::StatusOr<Answer> Fetch(const std::string& sql);

  // Each returns what is wrong, or nothing.
  std::string CheckError(const Record& record);
  std::string CheckRows(const Record& record);
  std::string CheckPlan(const Record& record);

  const Mode& mode_;
  TempDirectory directory_;
  std::optional<Database> database_;
  std::optional<Connection> connection_;
  QueryStats last_stats_;
  uint64_t access_path_uses_ = 0;
};

}  // namespace starbit::sqllogic
