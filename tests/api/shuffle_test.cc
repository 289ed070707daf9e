// Steps that are split by keys. The SQL tests check the answers of many more.

#include "base/status.h"
#include "tests/api/api_helpers.h"
#include "tests/replicas.h"

namespace starbit {
namespace {

class ShuffleTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        CREATE TABLE a (k INTEGER, other INTEGER, note VARCHAR) ORDER BY k;
        CREATE TABLE b (k INTEGER, other INTEGER) PARTITION BY k % 4;
        INSERT INTO a SELECT nullif(number % 300, 7), number * 7 % 401, 'n' || number % 9 FROM numbers(600);
        INSERT INTO b SELECT nullif(number + 100, 150), number * 3 FROM numbers(400))"),
              OkStatus());
  }

  // Also compares the answer with that of one machine.
  std::string PlanOf(const std::string& sql, const SplitOptions& options = kByKeys) {
    EXPECT_EQ(RowsText(QueryOnReplicas(database, db, sql, options)), RowsText(db.Query(sql)))
        << sql;
    return RowsText(db.Split(ScriptStatement{"EXPLAIN " + sql}, options)->FinishLocally());
  }

  static constexpr SplitOptions kByKeys{.force = true, .partitions = 4, .force_partitions = true};
  Database database =
      Database::OpenTemporary({.automatic_merges = false, .granule_rows = 8, .max_part_rows = 200})
          .value();
  Connection db = database.Connect();
};

TEST_F(ShuffleTest, JoinsGroupsAndWindowsAreShuffledUnlessThatIsOff) {
  for (const char* sql :
       {"SELECT count(*), sum(a.k), sum(b.k) FROM a FULL JOIN b ON a.other = b.other",
        "SELECT count(*) FROM a WHERE NOT EXISTS (FROM b WHERE b.other = a.other)",
        "SELECT note, string_agg(k::VARCHAR, '' ORDER BY k) FROM a GROUP BY 1 ORDER BY 1",
        "SELECT sum(s) FROM (SELECT sum(other) OVER (PARTITION BY note ORDER BY k RANGE 5 "
        "PRECEDING) AS s FROM a)",
        "SELECT max(n) FROM (SELECT count(*) AS n FROM a JOIN b ON a.other = b.other GROUP BY "
        "note)"}) {
    EXPECT_THAT(PlanOf(sql), testing::AllOf(testing::HasSubstr("shuffled by"),
                                            testing::HasSubstr("in 4 partitions")));
    EXPECT_THAT(PlanOf(sql, {.force = true}), testing::Not(testing::HasSubstr("partitions")));
  }
}

TEST_F(ShuffleTest, NothingMovesWhereBothSidesAreOrderedOrPartitionedByTheKey) {
  EXPECT_THAT(PlanOf("SELECT count(*), count(a.k), sum(b.other) FROM a FULL JOIN b ON a.k = b.k"),
              testing::AllOf(testing::HasSubstr("in ranges of its key"),
                             testing::Not(testing::HasSubstr("shuffled"))));
  EXPECT_THAT(PlanOf("SELECT count(*) FROM a WHERE k NOT IN (SELECT k FROM b)"),
              testing::Not(testing::HasSubstr("partitions")));
}

TEST_F(ShuffleTest, AJoinIsShuffledByItselfIfItsTableDoesNotFitAReplica) {
  const std::string sql = "SELECT sum(a.k + b.k) FROM a JOIN b ON a.other = b.other";
  EXPECT_THAT(PlanOf(sql, {.force = true, .partitions = 4}),
              testing::Not(testing::HasSubstr("shuffled")));
  EXPECT_THAT(PlanOf(sql, {.force = true, .partitions = 4, .replica_memory_bytes = 1000}),
              testing::HasSubstr("shuffled"));
}

TEST_F(ShuffleTest, PiecesSpillAndComeAgainAndOnlyTheirPartitionTakesThem) {
  const Database large = Database::OpenTemporary().value();
  Connection coordinator = large.Connect();
  ASSERT_EQ(coordinator.Execute("CREATE TABLE t AS SELECT number AS n FROM numbers(2000000)"),
            OkStatus());
  const SplitQuery query =
      coordinator.Split(ScriptStatement{"SELECT n, count(*) FROM t GROUP BY n"}, kByKeys).value();
  const DatabaseSnapshot snapshot = large.GetSnapshot().value();
  const QueryStep& step = query.steps()[0];
  const Fragment small = Fragment::Open(snapshot, step.fragment, {}, {1, 8 << 20}).value();
  const std::string piece = small.RunPiece(1, step.morsels).value();
  EXPECT_LE(small.stats().peak_memory_bytes, 8 << 20);  // Half of the rows.
  const Fragment roomy = Fragment::Open(snapshot, step.fragment, {}).value();
  EXPECT_TRUE(roomy.RunPiece(1, step.morsels).value() == piece);
  EXPECT_TRUE(roomy.RunPiece(1, step.morsels).value() == piece);
  EXPECT_TRUE(absl::IsInvalidArgument(roomy.Run(step.morsels).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(roomy.RunPiece(4, step.morsels).status()));
  const std::string& reader = query.steps()[1].fragment;
  EXPECT_EQ(Fragment::Open(snapshot, reader, {piece}, {.partition = 1}).status(), OkStatus());
  EXPECT_TRUE(absl::IsInvalidArgument(
      Fragment::Open(snapshot, reader, {piece}, {.partition = 2}).status()));
  small.Interrupt();
  EXPECT_TRUE(absl::IsCancelled(small.RunPiece(2, step.morsels).status()));
}

}  // namespace
}  // namespace starbit
