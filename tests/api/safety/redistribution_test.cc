// The layout that OPTIMIZE and background merges leave in a table that has an order, and its cost.

#include <atomic>
#include <chrono>
#include <map>
#include <random>
#include <thread>

#include "starbit/database.h"
#include "table/merge.h"
#include "tests/sorted_lines.h"
#include "tests/test_database.h"
#include "tests/test_seed.h"

namespace starbit::redistribution_test {
namespace {

// The columns of t. `n` counts up, `wide` hardly repeats, and `tied` is mostly one value.
enum Position : uint8_t { kN, kWide, kTied, kShop };

using Key = std::vector<int64_t>;
constexpr int64_t kNull = INT64_MAX;

// The shops from 40 on are missing, and one city in seven is NULL.
// A NULL city comes before no shop at all.
int64_t CityOf(int64_t shop) { return shop >= 40 ? kNull : shop % 7 == 0 ? kNull - 1 : shop % 7; }

struct Order {
  const char* clauses;
  const char* clustering;
  Key (*key_of)(const Key& row);
};

constexpr auto kOrders = std::to_array<Order>({
    {"ORDER BY (wide)", "", [](const Key& row) { return Key{row[kWide]}; }},
    {"ORDER BY (tied)", "", [](const Key& row) { return Key{row[kTied]}; }},
    {"ORDER BY (wide) PARTITION BY n % 3", "tied",
     [](const Key& row) {
       return Key{row[kTied], row[kWide]};
     }},
    {"", "by_city", [](const Key& row) { return Key{CityOf(row[kShop])}; }},
    {"PRIMARY KEY (n)", "by_city, tied",
     [](const Key& row) {
       return Key{CityOf(row[kShop]), row[kTied], row[kN]};
     }},
    {"ORDER BY (wide)", "CAST(shop_id * 5 AS TINYINT)",
     [](const Key& row) {
       return Key{row[kShop] > 25 ? kNull : row[kShop], row[kWide]};
     }},
});

// A table whose rows come in no order.
class Scattered {
 public:
  Scattered(const Order& order, uint32_t part_rows, uint32_t seed, bool merges = false)
      : order_(order),
        options_{.automatic_merges = merges, .granule_rows = 64, .max_part_rows = part_rows},
        random_(seed) {
    Reopen();
    Run(StrCat(R"(
        BEGIN;
        CREATE TABLE shop (id BIGINT PRIMARY KEY, city VARCHAR);
        INSERT INTO shop SELECT number, 'c' || nullif(number % 7, 0) FROM numbers(40);
        CREATE TABLE t (n BIGINT, wide BIGINT, tied BIGINT, shop_id BIGINT) )",
               order.clauses, R"(;
        CREATE JOIN INDEX by_city ON t (shop.city) FROM t JOIN shop ON shop_id = id;
        ALTER TABLE t CLUSTER BY ()",
               order.clustering, "); COMMIT"));
  }

  void Reopen() {
    database_.reset();
    database_ = Database::Open(directory_.path(), options_).value();
  }

  void Run(const std::string& sql) const {
    EXPECT_EQ(database_->Connect().Execute("SET threads = 1; " + sql), OkStatus());
  }

  void Add(uint32_t rows) {
    const auto noise = [&] {
      return StrCat("((number * number * ", random_() % 9999 + 1, " + number * ", random_() % 99999,
                    " + ", random_() % 99999, ") % 100003)");
    };
    Run(StrCat("INSERT INTO t SELECT number + ", std::exchange(added_, added_ + rows),
               ", CASE WHEN ", noise(), " % 9 > 0 THEN ", noise(), " END, nullif(least(", noise(),
               " % 20, 3), 0), ", "nullif(", noise(), " % 45, 3) FROM numbers(", rows, ")"));
  }

  std::unique_ptr<VersionSet> OpenVersions() const {
    return VersionSet::Open(std::make_shared<Directory>(directory_.path(), options_)).value();
  }

  Lines Query(const char* sql) const {
    Connection connection = database_->Connect();
    return LinesOrError(connection, sql);
  }

  // Does what the background thread would, and returns the rows that it has rewritten.
  uint64_t RunChores(Effort effort) const {
    const auto versions = OpenVersions();
    const WorkContext work;
    const auto begin = [&] { return Transaction::Begin(*versions, {}, {}); };
    for (uint64_t rows = 0;;) {
      const Snapshot snapshot = versions->Pin().value();
      const Table& table = *snapshot.manifest().FindTable("t");
      const std::optional<Chore> chore = PickChore(snapshot, table, effort, work).value();
      if (!chore || rows > 20 * added_) return rows;
      rows += chore->Rows(table);
      RunChore(snapshot, table.id, *chore, work, begin).value();
    }
  }

  struct Layout {
    size_t parts = 0;
    size_t depth = 0;     // The most parts of one partition that overlap in one place.
    double fullness = 0;  // On average, but for one part in each partition.
    uint64_t deleted_rows = 0;
  };

  // Also expects each part to be in order.
  Layout Measure() const {
    const auto versions = OpenVersions();
    const Snapshot snapshot = versions->Pin().value();
    const Table& table = *snapshot.manifest().FindTable("t");
    Layout layout{table.parts.size()};
    std::map<Number, std::vector<std::pair<Key, Key>>> ranges;
    for (const Part& part : table.parts) {
      std::vector<Key> keys;
      for (const Numbers& stored : StoredRows(snapshot, table, part)) {
        Key row;
        for (const Number number : stored) row.push_back(number.value_or(kNull));
        keys.push_back(order_.key_of(row));
      }
      EXPECT_TRUE(std::ranges::is_sorted(keys));
      EXPECT_LE(part.rows, options_.max_part_rows);
      ranges[NumberOfValue(part.partition)].emplace_back(keys.front(), keys.back());
      layout.deleted_rows += part.deleted_rows;
    }
    for (auto& [partition, own] : ranges) {
      std::ranges::sort(own);
      for (auto range = own.begin(); range != own.end(); ++range) {
        const auto is_open = [&](const auto& earlier) { return earlier.second > range->first; };
        layout.depth =
            std::max<size_t>(layout.depth, 1 + std::count_if(own.begin(), range, is_open));
      }
    }
    layout.fullness = static_cast<double>(table.live_rows()) / options_.max_part_rows /
                      static_cast<double>(std::max<size_t>(1, layout.parts - ranges.size()));
    return layout;
  }

  void ExpectOptimizeToSettle(double least_fullness) const {
    const Lines rows = Query("SELECT * FROM t");
    Run("OPTIMIZE TABLE t");
    const Layout layout = Measure();
    EXPECT_EQ(layout.depth, 1);
    EXPECT_EQ(layout.deleted_rows, 0);
    EXPECT_GE(layout.fullness, least_fullness);
    EXPECT_EQ(Query("SELECT * FROM t"), rows);
    EXPECT_EQ(database_->Check().value(), Lines());

    const uint64_t version = database_->GetSnapshot()->version();
    Run("OPTIMIZE TABLE t");
    EXPECT_EQ(database_->GetSnapshot()->version(), version) << "a second OPTIMIZE wrote";
    // Tiny parts round badly, and leave small neighbours that a routine merge joins by age.
    if (options_.max_part_rows >= 100) {
      EXPECT_EQ(RunChores(Effort::kPatient), 0) << "a background merge followed OPTIMIZE";
    }
  }

 private:
  const Order& order_;
  const DatabaseOptions options_;
  std::mt19937 random_;
  TempDirectory directory_;
  std::optional<Database> database_;
  uint64_t added_ = 0;
};

TEST(RedistributionTest, OptimizeLeavesFilledPartsThatDoNotOverlap) {
  std::mt19937 random(TestSeed());
  for (const Order& order : kOrders) {
    for (const uint32_t part_rows : {1, 3, 200}) {
      SCOPED_TRACE(StrCat(order.clauses, " (", order.clustering, "), parts of ", part_rows));
      Scattered table(order, part_rows, random());
      for (int load = 0; load < 3; ++load) table.Add(part_rows + random() % (4 * part_rows));
      table.ExpectOptimizeToSettle(part_rows < 100 ? 0.5 : 0.7);
      table.Add(1 + random() % (2 * part_rows));
      table.Run("DELETE FROM t WHERE n % 5 = 1");
      table.ExpectOptimizeToSettle(0.5);
    }
  }
}

TEST(RedistributionTest, OptimizeTakesMorePartsThanOneMergeDoes) {
  Scattered table(kOrders[2], 6, TestSeed());
  table.Add(6 * (PartLimits::kMaxInputs / 3 + 10));
  table.ExpectOptimizeToSettle(0.5);
}

TEST(RedistributionTest, OptimizePutsRowsRightAfterADimensionHasChanged) {
  std::mt19937 random(TestSeed());
  for (const bool rebuilds_first : {false, true}) {
    Scattered table(kOrders[4], 500, random());
    table.Run("UPDATE shop SET city = 'c' || id % 3");
    table.Add(2000);
    table.Run("OPTIMIZE TABLE t; UPDATE shop SET city = 'c' || nullif(id % 7, 0)");
    if (rebuilds_first) {
      EXPECT_GT(table.RunChores(Effort::kRoutine), 0);
    }
    table.ExpectOptimizeToSettle(0.5);
  }
}

TEST(RedistributionTest, OptimizeReachesEveryPartBesideAWriter) {
  Scattered table({"", ""}, 200, TestSeed());
  table.Add(4000);
  table.Run("ALTER TABLE t CLUSTER BY (by_city)");
  const Lines before = table.Query("SELECT name FROM system.parts WHERE table_name = 't'");
  std::atomic<bool> is_done = false;
  std::thread writer([&] {
    for (int i = 0; !is_done; ++i) {
      table.Run(StrCat("UPDATE shop SET city = 'c", i % 5,
                       "' WHERE id = 1; DELETE FROM t WHERE n = ", i % 100));
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  });
  table.Run("OPTIMIZE TABLE t");
  is_done = true;
  writer.join();
  for (const std::string& name : table.Query("SELECT name FROM system.parts"))
    EXPECT_EQ(std::ranges::count(before, name), 0);
  EXPECT_EQ(table.Query("SELECT rows + deleted_rows <= 4000 FROM system.tables WHERE name = 't'"),
            Lines{"true"});
}

TEST(RedistributionTest, LongTextsThatFollowTheKeyAreSpreadOverParts) {
  Connection connection = Database::OpenTemporary({.automatic_merges = false})->Connect();
  ASSERT_EQ(connection.Execute(R"(
      SET memory_limit = '64MB';
      CREATE TABLE t (k INT, note VARCHAR) ORDER BY (k);
      INSERT INTO t SELECT number % 10, CASE WHEN number % 10 = 9 THEN repeat('x', 4000) ELSE '' END || number FROM numbers(400000);
      OPTIMIZE TABLE t)"),
            OkStatus());
  // The last part holds only long texts, of which 64 MiB are under 17,000.
  EXPECT_EQ(LinesOrError(connection, "SELECT count(*) >= 2 FROM system.parts WHERE rows < 17000"),
            Lines{"true"});
}

TEST(RedistributionTest, BackgroundMergesRewriteEachRowAFewTimes) {
  constexpr uint32_t kPartRows = 100;
  constexpr uint32_t kLoads = 70;
  std::mt19937 random(TestSeed());
  for (const size_t order : {3, 4}) {
    SCOPED_TRACE(StrCat("order ", order));
    Scattered table(kOrders[order], kPartRows, random());
    uint64_t rewritten = 0;
    for (uint32_t load = 1; load <= kLoads; ++load) {
      table.Add(kPartRows);
      EXPECT_EQ(table.RunChores(Effort::kRoutine), 0);
      rewritten += table.RunChores(Effort::kPatient);
      EXPECT_EQ(rewritten > 0, load >= 8);
    }
    // Once for each eightfold growth, and a little for the last part of each pass.
    EXPECT_LE(rewritten, 2.2 * kLoads * kPartRows);
    const Scattered::Layout layout = table.Measure();
    EXPECT_LE(layout.depth, 2 * 7 + 1);
    EXPECT_EQ(layout.deleted_rows, 0);
    EXPECT_GE(layout.fullness, 0.6);
  }
}

TEST(RedistributionTest, BeginsAWhileAfterACommitAndNotOnClosing) {
  using Clock = std::chrono::steady_clock;
  Scattered table(kOrders[4], 100, TestSeed(), /*merges=*/true);
  table.Reopen();
  const Clock::time_point start = Clock::now();
  table.Add(800);
  table.Reopen();
  if (Clock::now() - start < std::chrono::seconds(1)) {
    EXPECT_EQ(table.Measure().depth, 8);
  }

  table.Run("CREATE TABLE other (a INTEGER)");
  const auto is_done = [&] {
    const Scattered::Layout layout = table.Measure();
    return layout.depth == 1 && layout.deleted_rows == 0;
  };
  for (int i = 0; i < 300 && !is_done(); ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  EXPECT_TRUE(is_done());
}

}  // namespace
}  // namespace starbit::redistribution_test
