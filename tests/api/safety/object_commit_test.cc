// Commits to an object store that fails, loses answers and has other writers.

#include <thread>

#include "base/status.h"
#include "tests/api/api_helpers.h"
#include "tests/fake_object_store.h"

namespace starbit {
namespace {

class ObjectCommitTest : public testing::Test {
 protected:
  using Fault = FakeObjectStore::Fault;
  using Kind = ObjectRequest::Kind;

  // So that even a few rows make a file.
  static Database Open(const std::string& url = "s3://b/db", bool merges = false) {
    return Database::Open(url, {.automatic_merges = merges, .granule_rows = 2}).value();
  }
  static Status Run(const std::string& sql, const std::string& url = "s3://b/db") {
    return Open(url).Connect().Execute(sql);
  }
  static std::string Rows(const std::string& sql, const std::string& url = "s3://b/db") {
    return RowsText(Open(url).Connect().Query(sql));
  }
  static bool IsCommit(const ObjectRequest& request) {
    return request.kind == Kind::kCreate && request.key.find("/log/") != std::string::npos;
  }

  // Runs `other` just before the next commit reaches the store.
  void BeforeNextCommit(std::function<void()> other) {
    store.fault_of = [other = std::move(other), is_done = false](const auto& request,
                                                                 const auto&) mutable {
      if (IsCommit(request) && !std::exchange(is_done, true)) other();
      return Fault::kNone;
    };
  }

  // Enough commits for a checkpoint, and then a collection of all before it.
  void CommitMuchAndCollect() {
    Connection other = Open().Connect();
    for (int i = 0; i < 70; ++i) ASSERT_EQ(other.Execute(StrCat("CREATE SCHEMA s", i)), OkStatus());
    store.PassTime(std::chrono::hours(7));
    ASSERT_EQ(Run("CREATE SCHEMA last"), OkStatus());
  }

  FakeObjectStore store;
};

TEST_F(ObjectCommitTest, NoFaultOfOneRequestLosesOrDoublesACommit) {
  int databases = 0;
  for (const Fault fault : {Fault::kFailed, Fault::kLost, Fault::kDelayed}) {
    for (int turn = 0, requests = 1; turn < requests; ++turn) {
      const std::string url = StrCat("s3://b/", ++databases, "?retention=0");
      std::atomic<int> seen = 0;
      store.fault_of = [&](const auto&, const auto&) {
        return seen++ == turn ? fault : Fault::kNone;
      };
      ASSERT_EQ(
          Run("CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1), (2);"
              "UPDATE t SET n = n + 10 WHERE n = 2; OPTIMIZE TABLE t; INSERT INTO t VALUES (3)",
              url),
          OkStatus())
          << turn;
      store.fault_of = nullptr;
      requests = seen;
      store.LandDelayed();
      ASSERT_EQ(Rows("SELECT n FROM t ORDER BY n", url), "1;3;12;") << turn;
      ASSERT_THAT(Open(url).Check().value(), testing::IsEmpty()) << turn;
    }
  }
}

TEST_F(ObjectCommitTest, AnOutageGivesTheTrueOutcomeOrSaysThatItIsUnknown) {
  int unknown = 0;
  for (int turn = 0, requests = 1; turn < requests; ++turn) {
    const std::string url = StrCat("s3://b/", turn, "?timeout=0&max_age=1h");
    ASSERT_EQ(Run("CREATE TABLE t (n INTEGER)", url), OkStatus());
    Connection db = Open(url).Connect();
    std::atomic<int> seen = 0;
    store.fault_of = [&](const auto&, const auto&) {
      return seen++ >= turn ? Fault::kLost : Fault::kNone;
    };
    const Status status = db.Execute("INSERT INTO t VALUES (1), (2)");
    store.fault_of = nullptr;
    requests = std::max<int>(seen, status.ok() ? 0 : turn + 2);
    unknown += absl::IsUnknown(status);
    const bool has_committed = status.ok() || absl::IsUnknown(status);
    EXPECT_EQ(RowsText(db.Query("SELECT count(n) FROM t")), has_committed ? "2;" : "0;") << status;
    EXPECT_EQ(db.Execute("INSERT INTO t VALUES (3)"), OkStatus());
    EXPECT_EQ(Rows("SELECT count(n) FROM t", url), has_committed ? "3;" : "1;") << status;
    EXPECT_THAT(Open(url).Check().value(), testing::IsEmpty());
  }
  EXPECT_EQ(unknown, 2);  // The commit, and the listing after it.
}

TEST_F(ObjectCommitTest, ACommitOfUnknownOutcomeThatLandsLateIsWholeOrAbsent) {
  for (const bool lands_first : {true, false}) {
    const std::string url = StrCat("s3://b/", int{lands_first}, "?timeout=0&retention=0");
    Connection db = Open(url).Connect();
    ASSERT_EQ(db.Execute("CREATE TABLE t (n INTEGER)"), OkStatus());
    store.fault_of = [](const auto& request, const auto&) {
      return IsCommit(request) ? Fault::kDelayed : Fault::kNone;
    };
    ASSERT_TRUE(absl::IsUnknown(db.Execute("INSERT INTO t VALUES (1), (2)")));
    BeforeNextCommit([&] {
      if (lands_first) store.LandDelayed();
    });
    ASSERT_EQ(db.Execute("INSERT INTO t VALUES (10), (20)"), OkStatus());
    store.LandDelayed();
    EXPECT_EQ(Rows("SELECT sum(n) FROM t", url), lands_first ? "33;" : "30;");
    EXPECT_THAT(Open(url).Check().value(), testing::IsEmpty());
  }
}

TEST_F(ObjectCommitTest, ALoserRunsItsStatementAgainAndATransactionIsAborted) {
  ASSERT_EQ(Run(R"(CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (shop_id INTEGER);
      CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      INSERT INTO shop VALUES (1, 'Oslo'))"),
            OkStatus());
  BeforeNextCommit(
      [] { EXPECT_EQ(Run("UPDATE shop SET city = 'Lima'; OPTIMIZE TABLE sale"), OkStatus()); });
  ASSERT_EQ(Run("INSERT INTO sale VALUES (1), (1)"), OkStatus());
  EXPECT_EQ(Rows("SELECT count(*) FROM sale JOIN shop ON shop_id = id WHERE city = 'Lima' "
                 "SETTINGS join_strategy = 'join_index'"),
            "2;");

  BeforeNextCommit([] { EXPECT_EQ(Run("INSERT INTO shop VALUES (2, 'Rome')"), OkStatus()); });
  EXPECT_TRUE(IsConstraintViolation(Run("INSERT INTO shop VALUES (2, 'Bern')")));

  BeforeNextCommit([] { EXPECT_EQ(Run("INSERT INTO sale VALUES (2)"), OkStatus()); });
  EXPECT_TRUE(absl::IsAborted(Run("BEGIN; DELETE FROM sale; COMMIT")));
  EXPECT_EQ(Rows("SELECT count(*) FROM sale"), "3;");
}

TEST_F(ObjectCommitTest, APipeIsNotReadTwice) {
  ASSERT_EQ(Run("CREATE TABLE t (n INTEGER)"), OkStatus());
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], "n\n1\n", 4), 4);
  close(ends[1]);
  BeforeNextCommit([] { EXPECT_EQ(Run("INSERT INTO t VALUES (2)"), OkStatus()); });
  EXPECT_TRUE(absl::IsAborted(Run(StrCat("COPY t FROM '/dev/fd/", ends[0], "' (allow_empty)"))));
  close(ends[0]);
}

TEST_F(ObjectCommitTest, AStalledWriterThatCreatesACollectedNumberIsNotAcknowledged) {
  ASSERT_EQ(Run("CREATE TABLE t (n INTEGER)"), OkStatus());
  BeforeNextCommit([&] { CommitMuchAndCollect(); });
  EXPECT_TRUE(absl::IsUnknown(Run("INSERT INTO t VALUES (1)")));
  EXPECT_EQ(Rows("SELECT count(*) FROM t"), "0;");
  EXPECT_LT(store.Keys("db/log/").size(), 20);
}

TEST_F(ObjectCommitTest, FilesStayForTheRetentionTimeAndASlowerReaderIsTold) {
  ASSERT_EQ(Run("CREATE TABLE t AS SELECT number AS n FROM numbers(100)"), OkStatus());
  const DatabaseSnapshot old = Open("s3://b/db?disk_cache=0").GetSnapshot().value();
  const DatabaseSnapshot slow = Open("s3://b/db?disk_cache=0").GetSnapshot().value();
  Connection aged = Open("s3://b/db?disk_cache=0&max_age=1h").Connect();
  const CommitId commit{old.database_id(), old.version()};
  ASSERT_EQ(Run("BEGIN; INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3), (4); ROLLBACK"),
            OkStatus());
  store.PassTime(std::chrono::hours(7));
  ASSERT_EQ(Run("TRUNCATE t"), OkStatus());
  store.PassTime(std::chrono::hours(5));
  ASSERT_EQ(Run("CREATE SCHEMA soon"), OkStatus());
  EXPECT_EQ(RowsText(old.Connect().Query("SELECT sum(n) FROM t")), "4950;");
  EXPECT_EQ(RowsText(Open().GetSnapshotAt(commit)->Connect().Query("SELECT max(n) FROM t")), "99;");

  CommitMuchAndCollect();
  EXPECT_THAT(store.Keys("db/data/"), testing::IsEmpty());
  EXPECT_THAT(RowsText(slow.Connect().Query("SELECT sum(n) FROM t")),
              testing::HasSubstr("snapshot expired"));
  EXPECT_TRUE(absl::IsNotFound(Open().GetSnapshotAt(commit).status()));
  EXPECT_TRUE(absl::IsAborted(aged.Execute("SELECT sum(n) FROM t")));
  EXPECT_EQ(RowsText(aged.Query("SELECT count(n) FROM t")), "0;");
}

TEST_F(ObjectCommitTest, ConcurrentWritersMergesAndCollectorsLoseNothing) {
  constexpr int kWriters = 4;
  constexpr int kCommits = 15;
  ASSERT_EQ(Run("CREATE TABLE t (n INTEGER); CREATE TABLE total AS SELECT 0 AS n"), OkStatus());
  std::atomic<bool> is_done = false;
  std::jthread collector([&] {
    while (!is_done) {
      store.PassTime(std::chrono::seconds(1));
      EXPECT_EQ(Run("CREATE OR REPLACE VIEW v AS SELECT 1", "s3://b/db?retention=1s"), OkStatus());
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  });
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([writer] {
      Connection db = Open("s3://b/db", /*merges=*/true).Connect();
      for (int i = 0; i < 2 * kCommits; ++i) {
        const std::string sql =
            i % 2 == 0 ? StrCat("INSERT INTO t VALUES (", writer * kCommits + i / 2, ")")
                       : "UPDATE total SET n = n + 1";
        Status status = db.Execute(sql);
        while (absl::IsAborted(status)) status = db.Execute(sql);
        EXPECT_EQ(status, OkStatus());
      }
    });
  }
  writers.clear();
  is_done = true;
  collector.join();
  EXPECT_EQ(Rows("SELECT count(*), count(DISTINCT n), (FROM total) FROM t"), "60,60,60;");
  EXPECT_THAT(Open().Check().value(), testing::IsEmpty());
}

TEST_F(ObjectCommitTest, AStoreThatIgnoresTheConditionIsRefused) {
  ASSERT_EQ(Run("CREATE TABLE t (n INTEGER)"), OkStatus());
  store.ignores_conditions = true;
  EXPECT_THAT(Run("DROP TABLE t").ToString(), testing::HasSubstr("ignores If-None-Match"));
  EXPECT_THAT(Database::Open("s3://b/new").status().ToString(), testing::HasSubstr("ignores"));
  EXPECT_EQ(Rows("SELECT count(*) FROM t"), "0;");
}

}  // namespace
}  // namespace starbit
