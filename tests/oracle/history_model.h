#pragma once

#include <memory>
#include <string>

#include "tests/sorted_lines.h"

struct sqlite3;

namespace starbit::history {

// What the database should hold, kept in SQLite.
class Model {
 public:
  Model();

  // Runs a script, and returns the sorted rows of its queries.
  Lines Run(const std::string& sql);

 private:
  std::shared_ptr<sqlite3> database_;
};

}  // namespace starbit::history
