// Random histories of writes, transactions, clustering, merges and reopening, checked against
// SQLite.

#include <optional>
#include <utility>

#include <gtest/gtest.h>

#include "starbit/database.h"
#include "tests/fake_object_store.h"
#include "tests/oracle/history_model.h"
#include "tests/oracle/history_statements.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"
#include "tests/thinning.h"

namespace starbit::history {
namespace {

constexpr std::array kStrategies = {"auto",     "join_index", "key_index",
                                    "key_scan", "hash",       "nested_loop"};

class History {
 public:
  History(std::string path, uint32_t seed, bool is_gentle, bool is_plain)
      : path_(std::move(path)), statements_(seed, is_gentle, is_plain) {
    Reopen();
    for (const Change& change : statements_.SetUp()) Apply(change);
  }

  void Step() {
    const uint32_t dice = statements_.Below(100);
    if (dice < 61) {
      Apply(statements_.NextWrite());
    } else if (dice < 66) {
      Apply(statements_.NextClustering());
    } else if (dice < 73) {
      Apply(statements_.NextSchemaChange());
    } else if (in_transaction_ || dice < 85) {
      BeginOrEnd();
      // Some transactions are long enough to merge their own parts.
      if (in_transaction_ && statements_.Below(4) == 0) {
        for (int i = 0; i < 30; ++i) Apply(statements_.NextWrite());
      }
    } else if (dice < 92) {
      Apply({statements_.NextOptimize()});
    } else if (dice < 97) {
      MoveOldReader();
    } else {
      Verify();
      Reopen();
    }
    for (int i = 0; i < 2; ++i) {
      const std::string sql = statements_.NextStarQuery();
      ExpectUnderEveryStrategy(*connection_, sql, model_.Run(sql));
    }
  }

  void Verify() {
    for (const std::string& sql : Statements::TableScans()) {
      EXPECT_EQ(LinesOrError(*connection_, sql), model_.Run(sql)) << sql;
    }
    EXPECT_EQ(database_->Check().value(), Lines());
  }

  const std::string& log() const { return log_; }

 private:
  // A transaction that stays open while the history goes on, with what it must keep finding.
  struct OldReader {
    Connection connection;
    std::vector<std::pair<std::string, Lines>> answers;
  };

  void Reopen() {
    connection_.reset();
    database_.reset();
    DatabaseOptions options;
    options.automatic_merges = statements_.Below(2) == 0;
    options.cache_bytes = statements_.Below(4) == 0 ? 64 << 10 : 0;
    options.granule_rows = 2U << statements_.Below(4);
    options.max_part_rows = statements_.Below(2) == 0 ? 7 : 1000;
    log_ += StrCat("-- merges ", options.automatic_merges, ", cache ", options.cache_bytes,
                   ", granules ", options.granule_rows, ", parts ", options.max_part_rows, "\n");
    database_ = Database::Open(path_, options).value();
    connection_ = database_->Connect();
    Apply({statements_.Below(3) == 0 ? "SET threads = 3" : "SET threads = 1"});
  }

  void Apply(const Change& change) {
    log_ += change.starbit + ";\n";
    const bool is_valid =
        model_.Run(StrCat("SAVEPOINT s;", change.sqlite, ";", change.violations)).empty();
    model_.Run(is_valid ? "RELEASE s" : "ROLLBACK TO s; RELEASE s");
    const Status status = connection_->Execute(change.starbit);
    EXPECT_EQ(status.code(), is_valid ? absl::StatusCode::kOk : absl::StatusCode::kInvalidArgument)
        << status;
  }

  void BeginOrEnd() {
    const char* sql = "BEGIN";
    if (in_transaction_) sql = statements_.Below(2) == 0 ? "COMMIT" : "ROLLBACK";
    in_transaction_ = !in_transaction_;
    log_ += StrCat(sql, ";\n");
    model_.Run(sql);
    EXPECT_EQ(connection_->Execute(sql), OkStatus());
  }

  void MoveOldReader() {
    if (old_reader_) {
      for (const auto& [sql, answer] : old_reader_->answers) {
        ExpectUnderEveryStrategy(old_reader_->connection, sql, answer);
      }
    }
    log_ += "-- another connection begins to read\n";
    old_reader_ = OldReader{database_->Connect()};
    EXPECT_EQ(old_reader_->connection.Execute("BEGIN"), OkStatus());
    for (int i = 0; i < 4; ++i) {
      const std::string sql = statements_.NextStarQuery();
      old_reader_->answers.emplace_back(sql, model_.Run(sql));
    }
  }

  static void ExpectUnderEveryStrategy(Connection& connection, const std::string& sql,
                                       const Lines& answer) {
    for (const char* strategy : kStrategies) {
      ASSERT_EQ(connection.Execute(StrCat("SET join_strategy = '", strategy, "'")), OkStatus());
      ASSERT_EQ(LinesOrError(connection, sql), answer) << sql << "\nwith " << strategy;
    }
    ASSERT_EQ(LinesOrError(
                  connection,
                  sql + " SETTINGS join_strategy = 'auto', disabled_rules = 'aggregate_indexes'"),
              answer)
        << sql;
  }

  const std::string path_;
  Statements statements_;
  Model model_;
  std::optional<Database> database_;
  std::optional<Connection> connection_;
  std::optional<OldReader> old_reader_;
  bool in_transaction_ = false;
  std::string log_;
};

// Their databases are in `folder`.
void RunHistories(const std::string& folder, int steps) {
  constexpr int kHistories = 4;
  std::mt19937 seeds(TestSeed());
  for (int i = 0; i < kHistories; ++i) {
    History history(StrCat(folder, "/", i), seeds(), i % 2 == 0, i < kHistories / 2);
    for (int step = 0; step < steps / kThinning && !testing::Test::HasFailure(); ++step)
      history.Step();
    if (!testing::Test::HasFailure()) history.Verify();
    ASSERT_FALSE(testing::Test::HasFailure()) << "after:\n" << history.log();
  }
}

TEST(HistoryTest, AgreesWithSqlite) { RunHistories(TempDirectory().PathOf("local"), 100); }

// The tests of object storage name a folder on a real server.
TEST(HistoryTest, AgreesWithSqliteInAnObjectStore) {
  if (const char* url = secure_getenv("STARBIT_HISTORY_URL")) return RunHistories(url, 40);
  const FakeObjectStore store;
  RunHistories("s3://bucket", 40);
}

}  // namespace
}  // namespace starbit::history
