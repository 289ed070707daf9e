// Random window functions and frames, checked against SQLite.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "base/strings.h"
#include "starbit/database.h"
#include "tests/oracle/history_model.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit::window_oracle {
namespace {

class WindowQueries {
 public:
  explicit WindowQueries(uint32_t seed) : random_(seed) {}

  std::string Table(int rows) {
    std::string sql =
        "CREATE TABLE t (id INTEGER, p INTEGER, k INTEGER, v INTEGER); INSERT INTO t VALUES ";
    for (int id = 0; id < rows; ++id) {
      sql += StrCat(id == 0 ? "(" : ", (", id, ", ", Cell(3), ", ", Cell(rows / 3), ", ", Cell(99),
                    ")");
    }
    return sql;
  }

  std::string Next() {
    const std::string unit = Pick({"ROWS", "RANGE", "GROUPS"});
    // Among peers the order is open, so what depends on it gets a unique one.
    const bool needs_unique_order = unit == "ROWS";
    const std::string call =
        needs_unique_order && random_() % 2 == 0
            ? Pick({"first_value(v)", "last_value(v)", "nth_value(v, 3)", "lag(v, 2, -1)",
                    "lead(v)", "row_number()", "ntile(7)"})
            : Pick({"count(*)", "count(v)", "sum(v)", "min(v)", "max(v)", "rank()", "dense_rank()",
                    "sum(v) FILTER (WHERE v > 50)", "CAST(sum(CAST(v AS DOUBLE)"});
    const bool is_cast = call.starts_with("CAST");
    const std::string order =
        StrCat("k", Pick({"", " DESC"}), Pick({" NULLS FIRST", " NULLS LAST"}),
               needs_unique_order ? ", id" : "");
    const size_t start = random_() % 4;
    const size_t end = std::max<size_t>(start, 1 + random_() % 4);
    return StrCat("SELECT id, ", call, is_cast ? ")" : "", " OVER (", Pick({"", "PARTITION BY p "}),
                  "ORDER BY ", order, " ", unit, " BETWEEN ", Bound(start), " AND ", Bound(end),
                  Pick({"", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}),
                  ")", is_cast ? " AS INTEGER)" : "", " FROM t");
  }

 private:
  std::string Pick(const std::vector<std::string>& items) {
    return items[random_() % items.size()];
  }
  std::string Cell(int values) { return random_() % 8 == 0 ? "NULL" : StrCat(random_() % values); }

  std::string Bound(size_t kind) {
    const std::vector<std::string> bounds = {
        "UNBOUNDED PRECEDING", StrCat(random_() % 9, " PRECEDING"), "CURRENT ROW",
        StrCat(random_() % 9, " FOLLOWING"), "UNBOUNDED FOLLOWING"};
    return bounds[kind];
  }

  std::mt19937 random_;
};

// In the form of history::Model::Run.
std::vector<std::string> SortedLines(Result result) {
  std::vector<std::string> lines;
  for (auto batch = result.Next(); batch.ok() && batch->has_value(); batch = result.Next()) {
    for (size_t row = 0; row < (*batch)->row_count(); ++row) {
      lines.push_back(
          StrCat((*batch)->column(0).ToString(row), "|", (*batch)->column(1).ToString(row)));
    }
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

void ExpectSqliteAnswers(int rows, int count) {
  WindowQueries queries(TestSeed());
  const TempDirectory directory;
  Connection connection = Database::Open(directory.PathOf("db")).value().Connect();
  history::Model sqlite;
  const std::string table = queries.Table(rows);
  ASSERT_TRUE(connection.Execute(table).ok());
  sqlite.Run(table);
  for (int i = 0; i < count; ++i) {
    const std::string sql = queries.Next();
    // With an exclusion, SQLite takes quadratic time.
    if (rows > 1000 && sql.find("EXCLUDE") != std::string::npos) continue;
    absl::StatusOr<Result> result = connection.Query(sql);
    ASSERT_TRUE(result.ok()) << result.status() << " in " << sql;
    ASSERT_EQ(SortedLines(*std::move(result)), sqlite.Run(sql)) << sql;
  }
}

TEST(WindowOracleTest, SmallPartitions) { ExpectSqliteAnswers(40, 1000); }

TEST(WindowOracleTest, PartitionsOfSeveralChunks) { ExpectSqliteAnswers(5000, 60); }

}  // namespace
}  // namespace starbit::window_oracle
