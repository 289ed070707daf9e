// What the child of a fork can do with what it inherits. No other thread is busy at these forks,
// since a sanitizer's allocator would not survive that; python/tests/test_fork.py forks at random.

#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

#include <absl/functional/function_ref.h>
#include <gmock/gmock.h>

#include "starbit/database.h"
#include "starbit/split.h"
#include "tests/api/api_helpers.h"
#include "tests/temp_directory.h"

namespace starbit::fork_test {
namespace {

using absl::OkStatus;
using testing::HasSubstr;

[[noreturn]] void EndChild() {
  (void)std::fflush(stdout);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

pid_t StartChild() {
  (void)std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) alarm(120);
  return child;
}

void AwaitChild(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

void InChild(absl::FunctionRef<void()> work) {
  if (const pid_t child = StartChild(); child != 0) return AwaitChild(child);
  work();
  EndChild();
}

class ForkTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db->Execute("SET threads = 1; CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)"),
              OkStatus());
  }
  void TearDown() override { EXPECT_THAT(database->Check().value(), testing::IsEmpty()); }

  std::string Rows() { return RowsText(db->Query("SELECT n FROM t ORDER BY n")); }

  TempDirectory directory;
  std::optional<Database> database =
      Database::Open(directory.PathOf("db"), {.automatic_merges = false}).value();
  std::optional<Connection> db = database->Connect();
};

TEST_F(ForkTest, ConnectionStartsAfreshWithItsSettings) {
  ASSERT_EQ(db->Execute("SET memory_limit = '2MB'"), OkStatus());
  InChild([&] {
    EXPECT_EQ(db->Execute("INSERT INTO t VALUES (2)"), OkStatus());
    EXPECT_THAT(RowsText(db->Query("SELECT median(number) FROM numbers(1000000)")),
                HasSubstr("memory_limit"));
    InChild([&] { EXPECT_EQ(db->Execute("INSERT INTO t VALUES (3)"), OkStatus()); });
  });
  EXPECT_EQ(Rows(), "1;2;3;");
}

TEST_F(ForkTest, TransactionStaysWithTheParent) {
  for (const char* first : {"SELECT n FROM t", "UPDATE t SET n = n + 1"}) {
    ASSERT_EQ(db->Execute(std::string("BEGIN; ") + first), OkStatus());
    InChild([&] {
      EXPECT_TRUE(db->in_transaction());
      for (const char* sql : {"SELECT 1", "INSERT INTO t VALUES (9)", "BEGIN", "COMMIT"}) {
        EXPECT_THAT(db->Execute(sql).ToString(), HasSubstr("fork")) << sql;
      }
      EXPECT_EQ(Rows(), "1;");
    });
    InChild([&] {
      EXPECT_EQ(db->Execute("ROLLBACK"), OkStatus());
      EXPECT_EQ(Rows(), "1;");
    });
    InChild([&] {
      db.reset();
      database.reset();
    });
    ASSERT_EQ(db->Commit(), OkStatus());
  }
  EXPECT_EQ(Rows(), "2;");
}

TEST_F(ForkTest, ResultsSnapshotsAndFragmentsRefuseWork) {
  Result result = db->Query("SELECT n FROM t").value();
  const DatabaseSnapshot snapshot = database->GetSnapshot().value();
  Connection reader = snapshot.Connect();
  SplitQuery split =
      db->Split(db->Prepare("SELECT sum(n) FROM t").value(), {}, {.force = true}).value();
  const QueryStep& step = split.steps()[0];
  const Fragment fragment = Fragment::Open(snapshot, step.fragment, {}).value();
  InChild([&] {
    for (const absl::Status& status :
         {result.Next().status(), result.Peek(1).status(), reader.Execute("SELECT 1"),
          snapshot.Connect().Execute("SELECT 1"), split.FinishLocally().status(),
          fragment.Run(step.morsels).status(),
          Fragment::Open(snapshot, step.fragment, {}).status()}) {
      EXPECT_THAT(status.ToString(), HasSubstr("fork"));
    }
    EXPECT_EQ(RowsText(database->GetSnapshot()->Connect().Query("SELECT n FROM t")), "1;");
  });
  EXPECT_EQ(RowsText(std::move(result)), "1;");
}

TEST_F(ForkTest, ChildThatReturnsFromACallbackCommitsAndRemovesNothing) {
  ASSERT_EQ(db->Execute("BEGIN; INSERT INTO t VALUES (2)"), OkStatus());
  std::optional<pid_t> child;
  LoadOptions options;
  options.on_progress = [&](const LoadProgress& /*progress*/) {
    if (child) return;
    child = StartChild();
    if (child != 0) AwaitChild(*child);
  };
  const auto loaded = db->Load("t", {directory.Write("t.csv", "n\n3\n")}, options);
  if (child == 0) {
    EXPECT_THAT(loaded.status().ToString(), HasSubstr("fork"));
    EXPECT_THAT(db->Commit().ToString(), HasSubstr("fork"));
    EndChild();
  }
  ASSERT_TRUE(child.has_value());
  ASSERT_EQ(db->Commit(), OkStatus());
  EXPECT_EQ(Rows(), "1;2;3;");
}

TEST_F(ForkTest, TemporaryDatabaseOutlivesTheChild) {
  std::optional<Database> temporary = Database::OpenTemporary({.automatic_merges = false}).value();
  InChild([&] {
    EXPECT_EQ(temporary->Connect().Execute("CREATE TABLE u AS SELECT 7"), OkStatus());
    temporary.reset();
  });
  EXPECT_EQ(RowsText(temporary->Connect().Query("FROM u")), "7;");
}

TEST_F(ForkTest, CommitOntoAnotherVersionIsRefused) {
  ASSERT_EQ(db->Execute("BEGIN; INSERT INTO t VALUES (2)"), OkStatus());
  std::filesystem::remove(directory.PathOf("db/LOCK"));
  const Database other = Database::Open(directory.PathOf("db")).value();
  ASSERT_EQ(other.Connect().Execute("INSERT INTO t VALUES (3)"), OkStatus());
  const absl::Status status = db->Commit();
  EXPECT_EQ(status.code(), absl::StatusCode::kAborted);
  EXPECT_THAT(status.ToString(), HasSubstr("LOCK"));
  EXPECT_EQ(Rows(), "1;3;");
}

}  // namespace
}  // namespace starbit::fork_test
