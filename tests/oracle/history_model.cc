#include "tests/oracle/history_model.h"

#include <sqlite3.h>

#include <algorithm>

#include <gtest/gtest.h>

namespace starbit::history {

Model::Model() {
  sqlite3* opened = nullptr;
  EXPECT_EQ(sqlite3_open(":memory:", &opened), SQLITE_OK);
  database_.reset(opened, sqlite3_close);
}

Lines Model::Run(const std::string& sql) {
  const auto add_row = [](void* target, int count, char** values, char** /*names*/) {
    std::string& line = static_cast<Lines*>(target)->emplace_back();
    for (int i = 0; i < count; ++i) {
      line += StrCat(i == 0 ? "" : "|", values[i] == nullptr ? "NULL" : values[i]);
    }
    return 0;
  };
  Lines lines;
  EXPECT_EQ(sqlite3_exec(database_.get(), sql.c_str(), add_row, &lines, nullptr), SQLITE_OK)
      << sqlite3_errmsg(database_.get()) << " in " << sql;
  std::sort(lines.begin(), lines.end());
  return lines;
}

}  // namespace starbit::history
