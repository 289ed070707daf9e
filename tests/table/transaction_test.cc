// What a transaction shows, keeps and leaves behind.

#include <filesystem>

#include "tests/test_database.h"

namespace starbit::transaction_test {
namespace {

class TransactionTest : public DatabaseTest {
 protected:
  // Enough long values for files of their own.
  RowChange ManyRows() const {
    RowChange change{table};
    for (int64_t key = 100; key < 100 + 3 * kPartRows; ++key)
      change.adds.push_back({key, key * key});
    return change;
  }

  size_t CountFiles() const {
    size_t count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(directory.path())) {
      count += FileName::Parse(entry.path().filename().string()).has_value() ? 1 : 0;
    }
    return count;
  }

  const TableId table = Create(SchemaOf("t", {TypeId::kBigInt, TypeId::kVarchar}, {0}));
};

TEST_F(TransactionTest, ShowsItsStatementsToOthersOnlyOnceItCommits) {
  const Snapshot before = Pin();
  {
    const std::unique_ptr<Transaction> transaction = Begin();
    EXPECT_FALSE(transaction->has_changes());
    ASSERT_EQ(transaction->Apply(work, RowChange{table, {{1, 10}}}), OkStatus());
    const Snapshot between = transaction->snapshot();
    ASSERT_EQ(transaction->Apply(work, RowChange{table, {{2, 20}}}), OkStatus());
    EXPECT_EQ(SortedLiveRows(between, table), (NumberRows{{1, 10}}));
    EXPECT_EQ(SortedLiveRows(Pin(), table), NumberRows{});
    EXPECT_EQ(transaction->profile().rows, 2);
    ASSERT_EQ(transaction->Commit(), OkStatus());
  }
  EXPECT_EQ(SortedLiveRows(before, table), NumberRows{});
  Reopen();
  EXPECT_EQ(SortedLiveRows(Pin(), table), (NumberRows{{1, 10}, {2, 20}}));
}

TEST_F(TransactionTest, GoesOnWithoutAStatementThatFailed) {
  const std::unique_ptr<Transaction> transaction = Begin();
  ASSERT_EQ(transaction->Apply(work, RowChange{table, {{1, 10}}}), OkStatus());
  const size_t files = CountFiles();
  RowChange clash = ManyRows();
  clash.adds.push_back({1, 11});
  EXPECT_TRUE(IsConstraintViolation(transaction->Apply(work, clash)));
  EXPECT_EQ(CountFiles(), files);

  WorkContext cancelled;
  const auto stopped_at_the_end = [&](Edit& edit) {
    Status status = RowChange{table, {{2, 20}}}(edit);
    cancelled.cancellation.Cancel();
    return status;
  };
  EXPECT_TRUE(absl::IsCancelled(transaction->Apply(cancelled, stopped_at_the_end)));
  ASSERT_EQ(transaction->Commit(), OkStatus());
  EXPECT_EQ(SortedLiveRows(Pin(), table), (NumberRows{{1, 10}}));
}

TEST_F(TransactionTest, CannotCommitAfterAFailureThatForbidsIt) {
  const std::unique_ptr<Transaction> transaction = Begin();
  ASSERT_EQ(transaction->Apply(work, RowChange{table, {{1, 10}}}), OkStatus());
  const auto fail = [](Edit& edit) {
    edit.forbids_commit = true;
    return InvalidArgument("no rows");
  };
  EXPECT_FALSE(transaction->Apply(work, fail).ok());
  EXPECT_EQ(MessageOf(transaction->Commit()), "the transaction was rolled back: no rows");
  EXPECT_EQ(SortedLiveRows(Pin(), table), NumberRows{});
}

TEST_F(TransactionTest, HoldsTheLockAndItsFilesUntilItRollsBack) {
  const size_t files = CountFiles();
  std::unique_ptr<Transaction> transaction = Begin();
  ASSERT_EQ(transaction->Apply(work, ManyRows()), OkStatus());
  EXPECT_GT(CountFiles(), files);
  EXPECT_TRUE(IsLockTimeout(Transaction::Begin(*versions, {}, {}).status()));

  transaction = nullptr;
  EXPECT_EQ(CountFiles(), files);
  EXPECT_EQ(SortedLiveRows(Begin()->snapshot(), table), NumberRows{});
}

}  // namespace
}  // namespace starbit::transaction_test
