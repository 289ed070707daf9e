// Random join trees, subqueries and predicates must give SQLite's rows under every setting, and
// on replicas.
// STARBIT_ORACLE_SEEDS=first-last runs other seeds than the usual ones.

#include <sqlite3.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "starbit/database.h"
#include "tests/oracle/query_generator.h"
#include "tests/replicas.h"
#include "tests/temp_directory.h"

namespace starbit::oracle {
namespace {

using SortedRows = std::vector<std::string>;

constexpr int kQueriesPerSeed = 50;

SortedRows RowsInSqlite(sqlite3* database, const std::string& sql) {
  SortedRows rows;
  const auto add_row = [](void* target, int count, char** values, char** /*names*/) {
    std::string& row = static_cast<SortedRows*>(target)->emplace_back();
    for (int i = 0; i < count; ++i) row.append(values[i] != nullptr ? values[i] : "NULL") += ' ';
    return 0;
  };
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), add_row, &rows, nullptr), SQLITE_OK)
      << sqlite3_errmsg(database) << " in " << sql;
  std::sort(rows.begin(), rows.end());
  return rows;
}

// An error is its message, as the only row.
SortedRows RowsInStarbit(absl::StatusOr<Result> result) {
  if (!result.ok()) return {result.status().ToString()};
  SortedRows rows;
  while (true) {
    const absl::StatusOr<std::optional<Batch>> next = result->Next();
    if (!next.ok()) return {next.status().ToString()};
    if (!next->has_value()) break;
    const Batch& batch = **next;
    for (size_t row = 0; row < batch.row_count(); ++row) {
      std::string& text = rows.emplace_back();
      for (size_t i = 0; i < batch.column_count(); ++i) text += batch.column(i).ToString(row) + ' ';
    }
  }
  std::sort(rows.begin(), rows.end());
  return rows;
}

std::vector<std::string> SettingsToTry() {
  std::vector<std::string> settings = {"SET optimizer = on", "SET optimizer = off"};
  for (const char* strategy : {"join_index", "key_index", "key_scan", "hash", "nested_loop"}) {
    settings.push_back(std::string("SET join_strategy = '") + strategy + "'");
  }
  for (const char* rules :
       {"merge_projections, convert_marks", "push_down_filters, prune_columns"}) {
    settings.push_back(std::string("SET disabled_rules = '") + rules + "'");
  }
  return settings;
}

void CompareWithSqlite(uint32_t seed) {
  const TempDirectory directory;
  // Only small parts give a small table several morsels, for replicas to share.
  const absl::StatusOr<Database> database = Database::Open(
      directory.path(), {.granule_rows = 4, .max_part_rows = seed % 2 == 0 ? 5U : 1000U});
  ASSERT_TRUE(database.ok()) << database.status();
  sqlite3* opened = nullptr;
  ASSERT_EQ(sqlite3_open(":memory:", &opened), SQLITE_OK);
  const std::unique_ptr<sqlite3, decltype(&sqlite3_close)> sqlite(opened, sqlite3_close);
  // Its own optimizer has faults with RIGHT and FULL joins.
  sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, opened, ~0U);

  QueryGenerator generator(seed);
  for (const std::string& sql : generator.Tables()) {
    RowsInSqlite(opened, sql);
    ASSERT_EQ(database->Connect().Execute(sql), absl::OkStatus());
  }
  for (const std::string& sql : QueryGenerator::Indexes()) {
    ASSERT_EQ(database->Connect().Execute(sql), absl::OkStatus());
  }
  std::vector<std::pair<std::string, Connection>> connections;
  for (const std::string& setting : SettingsToTry()) {
    connections.emplace_back(setting, database->Connect());
    ASSERT_EQ(connections.back().second.Execute(setting), absl::OkStatus());
  }
  int with_rows = 0;
  for (int i = 0; i < kQueriesPerSeed; ++i) {
    const std::string sql = generator.Query();
    const SortedRows expected = RowsInSqlite(opened, sql);
    with_rows += expected.empty() ? 0 : 1;
    for (auto& [setting, connection] : connections) {
      const SortedRows actual = RowsInStarbit(connection.Query(sql));
      EXPECT_EQ(actual, expected) << "seed " << seed << ": " << setting << "; " << sql;
      if (actual != expected) break;
    }
    auto& [setting, coordinator] = connections[i % connections.size()];
    for (const uint64_t broadcast_bytes : {uint64_t{0}, UINT64_MAX}) {
      EXPECT_EQ(
          RowsInStarbit(QueryOnReplicas(*database, coordinator, sql, {true, broadcast_bytes})),
          expected)
          << "seed " << seed << ", on replicas: " << setting << "; " << sql;
    }
  }
  EXPECT_GT(with_rows, kQueriesPerSeed / 5) << "seed " << seed << " tests too little";
}

TEST(RandomQueriesTest, AgreeWithSqlite) {
  const char* chosen = std::getenv("STARBIT_ORACLE_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const std::pair<std::string, std::string> seeds =
      absl::StrSplit(chosen != nullptr ? chosen : "1-20", '-');
  for (uint64_t seed = std::stoul(seeds.first); seed <= std::stoul(seeds.second); ++seed) {
    CompareWithSqlite(static_cast<uint32_t>(seed));
  }
}

}  // namespace
}  // namespace starbit::oracle
