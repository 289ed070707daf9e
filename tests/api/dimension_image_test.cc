// Dimension images that are patched through random writes, against hash joins, which use none.

#include <atomic>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "starbit/database.h"
#include "tests/sorted_lines.h"
#include "tests/test_seed.h"

namespace starbit::dimension_image_test {
namespace {

struct KeyShape {
  const char* name;
  const char* columns;  // Named a and b. The key is the first `key`.
  const char* key;
  const char* of_number;  // The two columns, from the number n.
  const char* condition;
};

constexpr KeyShape kKeyShapes[] = {
    {"Dense", "a INT, b INT", "a", "n, 0", "f.a = d.a"},
    {"Spread", "a BIGINT, b INT", "a", "n * 100, 0", "f.a = d.a"},
    {"Sparse", "a BIGINT, b INT", "a", "n * 2654435761 % 1000000000039, 0", "f.a = d.a"},
    {"Wide", "a DECIMAL(30, 0), b INT", "a", "n * 3, 0", "f.a = d.a"},
    {"Text", "a VARCHAR, b INT", "a", "'key ' || n, 0", "f.a = d.a"},
    {"Composite", "a INT, b VARCHAR", "a, b", "n // 7, 'k' || n % 7", "f.a = d.a AND f.b = d.b"},
};

class DimensionImageTest : public testing::TestWithParam<KeyShape> {
 protected:
  // Enough for the keys to be kept only by slot.
  static constexpr int kRows = 5000;
  static constexpr int kNumbers = kRows + 400;

  void SetUp() override {
    const KeyShape& shape = GetParam();
    Run(absl::Substitute(
        "CREATE TABLE d ($0, n INT, kind INT, name VARCHAR, x DOUBLE, PRIMARY KEY ($1));"
        "CREATE TABLE f ($0, v INT);"
        "INSERT INTO d SELECT $2, n, n % 250, 'name ' || n, n % 9 / 2 FROM numbers($3) t(n);"
        "INSERT INTO f SELECT $2, n FROM (SELECT number * 31 % $4 - 20 AS n FROM numbers(3 * $4));"
        "CREATE JOIN INDEX by_kind ON f (d.kind) FROM f JOIN d ON $5",
        shape.columns, shape.key, shape.of_number, kRows, kNumbers, shape.condition));
  }

  int Below(int limit) { return static_cast<int>(random() % limit); }
  void Run(const std::string& sql) { ASSERT_EQ(connection.Execute(sql), absl::OkStatus()) << sql; }

  std::string Put(int first, int count) {
    return absl::Substitute(
        "INSERT OR REPLACE INTO d SELECT $0, n, nullif(n % 7 + $3, 3), 'new ' || n % $4, -n / 4"
        " FROM (SELECT number + $1 AS n FROM numbers($2))",
        GetParam().of_number, first, count, Below(300), 1 + Below(9));
  }

  std::string RandomWrite() {
    const int n = Below(2) == 0 ? kRows + Below(400) : Below(kRows);
    switch (Below(10)) {
      case 0:
        return absl::StrCat("DELETE FROM d WHERE n BETWEEN ", n, " AND ", n + Below(30));
      case 1:
        return absl::StrCat("DELETE FROM d WHERE n >= ", kRows);
      case 2:
        return absl::StrCat("UPDATE d SET name = NULL, kind = ", Below(999), " WHERE n = ", n);
      case 3:
        return Put(n, Below(150));
      case 4:
        return Put(-1 - Below(30), 1);
      default:
        return Put(kRows + Below(400), 1 + Below(2));
    }
  }

  std::string RandomQuery() {
    constexpr const char* kQueries[] = {
        "SELECT kind, count(*), sum(v) FROM f JOIN d ON $0 GROUP BY kind",
        "SELECT v, kind, name, x FROM f LEFT JOIN d ON $0 WHERE v % 50 = $1 OR v >= 4990",
        "SELECT count(*), sum(v) FROM f JOIN d ON $0",
        "SELECT count(*), sum(v) FROM f JOIN d ON $0 WHERE name LIKE '%$1%'",
        "SELECT count(*), sum(v) FROM f JOIN d ON $0 WHERE kind < $1",
        "SELECT count(*), sum(v) FROM f JOIN d ON $0 WHERE coalesce(kind, 5) % 5 = 0",
        "SELECT x, max(name) FROM f JOIN d ON $0 GROUP BY x",
    };
    return absl::Substitute(kQueries[Below(std::size(kQueries))], GetParam().condition, Below(50));
  }

  static void ExpectSameAsHashJoin(Connection& reader, const std::string& sql) {
    const Lines expected = LinesOrError(reader, sql + " SETTINGS join_strategy = 'hash'");
    ASSERT_THAT(expected, testing::Not(testing::IsEmpty())) << sql;
    EXPECT_EQ(LinesOrError(reader, sql), expected) << sql;
    EXPECT_EQ(LinesOrError(reader, sql + " SETTINGS join_strategy = 'key_scan'"), expected) << sql;
  }

  uint64_t PeakBytesOf(const std::string& sql) {
    EXPECT_THAT(LinesOrError(connection, sql), testing::SizeIs(1));
    return connection.progress().peak_memory_bytes;
  }

  std::mt19937 random{TestSeed()};
  Database database = Database::OpenTemporary(
                          {.automatic_merges = false, .granule_rows = 256, .max_part_rows = 2000})
                          .value();
  Connection connection = database.Connect();
};

TEST_P(DimensionImageTest, PatchesFollowWritesRollbacksAndOldSnapshots) {
  std::vector<Connection> old_readers;
  for (int round = 0; round < 40 && !HasFailure(); ++round) {
    const bool rolls_back = Below(5) == 0;
    if (rolls_back) Run("BEGIN");
    Run(RandomWrite());
    if (rolls_back) {
      ExpectSameAsHashJoin(connection, RandomQuery());
      Run("ROLLBACK");
    }
    if (Below(15) == 0) Run(Below(2) == 0 ? "OPTIMIZE TABLE d" : "OPTIMIZE TABLE f");
    if (Below(8) == 0) old_readers.push_back(database.GetSnapshot()->Connect());
    ExpectSameAsHashJoin(connection, RandomQuery());
    if (!old_readers.empty() && Below(2) == 0) {
      ExpectSameAsHashJoin(old_readers[Below(static_cast<int>(old_readers.size()))], RandomQuery());
    }
  }
  EXPECT_EQ(database.Check().value(), Lines());
}

TEST_P(DimensionImageTest, ConcurrentReadersSeeTheirOwnState) {
  std::vector<std::string> queries(8);
  for (std::string& query : queries) query = RandomQuery();
  std::atomic<bool> is_done = false;
  const auto read = [&] {
    for (size_t i = 0; i == 0 || !is_done; ++i) {
      Connection reader = database.GetSnapshot()->Connect();
      ExpectSameAsHashJoin(reader, queries[i % queries.size()]);
    }
  };
  std::thread first(read);
  std::thread second(read);
  for (int round = 0; round < 20; ++round) {
    Run(Put(kRows + round, 1));
    ExpectSameAsHashJoin(connection, queries[round % queries.size()]);
  }
  is_done = true;
  first.join();
  second.join();
}

TEST_P(DimensionImageTest, OneNewRowDoesNotRebuildTheImage) {
  Run("DROP INDEX by_kind");
  const std::string query =
      absl::StrCat("SELECT max(name) FROM f JOIN d ON ", GetParam().condition);
  const uint64_t building = PeakBytesOf(query);
  const uint64_t warm = PeakBytesOf(query);
  ASSERT_GT(building, warm + 100000);
  for (int round = 0; round < 20; ++round) {
    Run(round % 4 == 3 ? absl::StrCat("DELETE FROM d WHERE n = ", kRows + round - 1)
                       : Put(kRows + round, 1));
    EXPECT_LT(PeakBytesOf(query), warm + (building - warm) / 4) << round;
  }
}

INSTANTIATE_TEST_SUITE_P(Keys, DimensionImageTest, testing::ValuesIn(kKeyShapes),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace starbit::dimension_image_test
