// How queries are split, and what replicas refuse. The SQL tests and the random queries check the
// answers of many more.

#include <random>
#include <thread>

#include "query/split/envelope.h"
#include "tests/api/api_helpers.h"
#include "tests/replicas.h"
#include "tests/temp_directory.h"
#include "tests/test_seed.h"

namespace starbit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr char kJoinOfFacts[] = R"(
    SELECT city, count(DISTINCT qty), median(qty), string_agg(note, '' ORDER BY sale.id), sum(n)
    FROM sale JOIN shop ON shop_id = shop.id LEFT JOIN refund ON sale_id = sale.id
      JOIN (SELECT qty AS q, count(*) AS n FROM sale GROUP BY 1) ON qty = q
    WHERE city LIKE 'c%' AND (qty > 0 OR qty IN (SELECT amount FROM refund))
    GROUP BY ROLLUP (city) ORDER BY 1)";

class SplitTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
        CREATE TABLE sale (id INTEGER, shop_id INTEGER, qty INTEGER, note VARCHAR) ORDER BY id;
        CREATE TABLE refund (sale_id INTEGER, amount DOUBLE);
        CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = shop.id;
        INSERT INTO shop SELECT number, 'c' || number % 3 FROM numbers(8);
        INSERT INTO sale SELECT number, number % 10, number % 7, number % 9 FROM numbers(200);
        INSERT INTO refund SELECT number * 7 % 150, number FROM numbers(40))"),
              absl::OkStatus());
  }

  SplitQuery Split(const std::string& sql, const SplitOptions& options = {.force = true}) {
    return db.Split(ScriptStatement{sql}, options).value();
  }
  std::string Plan(const std::string& sql, const SplitOptions& options = {.force = true}) {
    return RowsText(Split("EXPLAIN " + sql, options).FinishLocally());
  }
  // What runs in the last step that has ranges.
  std::string LastFragment(const std::string& sql) {
    EXPECT_EQ(RowsText(QueryOnReplicas(database, db, sql)), RowsText(db.Query(sql))) << sql;
    const std::string plan = Plan(sql);
    return plan.substr(plan.rfind("on all replicas"));
  }
  DatabaseSnapshot Newest() { return database.GetSnapshot().value(); }

  Database database =
      Database::OpenTemporary({.automatic_merges = false, .granule_rows = 4, .max_part_rows = 20})
          .value();
  Connection db = database.Connect();
};

TEST_F(SplitTest, JoinsOfEachKindRunInTheFragment) {
  const std::pair<const char*, const char*> joins[] = {
      {"sale JOIN refund ON id = sale_id", "Hash join (inner)"},
      {"sale LEFT JOIN refund ON id = sale_id", "Hash join (left)"},
      {"refund LEFT JOIN sale ON id = sale_id + 100", "Hash join (right)"},
      {"sale WHERE id IN (SELECT sale_id FROM refund)", "Hash join (semi)"},
      {"refund WHERE sale_id IN (SELECT qty FROM sale)", "Hash join (right semi)"},
      {"sale WHERE NOT EXISTS (SELECT 1 FROM refund WHERE id = sale_id)", "Hash join (anti)"},
      {"refund WHERE NOT EXISTS (SELECT 1 FROM sale WHERE qty = sale_id)", "(right anti)"},
      {"sale JOIN refund ON id < sale_id", "Range join"},
      {"(SELECT id FROM sale UNION ALL SELECT sale_id FROM refund)", "Union all"}};
  for (const auto& [from, node] : joins) {
    EXPECT_THAT(LastFragment(StrCat("SELECT count(*) FROM ", from)),
                AllOf(HasSubstr("Partial aggregate"), HasSubstr(node)));
  }
  EXPECT_THAT(LastFragment("SELECT count(*) FROM sale FULL JOIN refund ON id = sale_id + 100"),
              Not(HasSubstr("join")));
}

TEST_F(SplitTest, FinalStepHasWindowsHavingAndOrder) {
  EXPECT_THAT(LastFragment("SELECT qty, rank() OVER (ORDER BY sum(id)) FROM sale GROUP BY 1 "
                           "HAVING count(*) > 28 ORDER BY 1"),
              AllOf(Not(HasSubstr("Window")), Not(HasSubstr("Filter")), Not(HasSubstr("Sort"))));
  EXPECT_THAT(LastFragment("SELECT id FROM sale ORDER BY qty DESC LIMIT 5 OFFSET 2"),
              HasSubstr("Sort (top 7)"));
  EXPECT_THAT(LastFragment("SELECT first(id), last(id), string_agg(note) FROM sale"),
              HasSubstr("Partial aggregate"));
}

TEST_F(SplitTest, LargeSubqueryIsBroadcastIfReplicasCouldDisagree) {
  const auto plan = [&](const char* subquery) {
    return Plan(
        StrCat("SELECT count(*) FROM sale JOIN (", subquery, ") t(k, v) ON id = k AND qty < v"),
        {.force = true, .max_broadcast_bytes = 0});
  };
  EXPECT_THAT(plan("SELECT sale_id, count(*) FROM refund GROUP BY 1"), HasSubstr("each replica"));
  EXPECT_THAT(plan("SELECT sale_id, sum(amount) FROM refund GROUP BY 1"), HasSubstr("one replica"));
  EXPECT_THAT(plan("SELECT * FROM refund LIMIT 5"), HasSubstr("one replica"));
  EXPECT_THAT(plan("SELECT sale_id, row_number() OVER () FROM refund"),
              HasSubstr("broadcast from the coordinator"));
}

TEST_F(SplitTest, SaysWhyAQueryStaysLocal) {
  EXPECT_THAT(Plan(kJoinOfFacts, {}), StartsWith("Local: too cheap to gain"));
  EXPECT_THAT(Plan("SELECT 1"), StartsWith("Local: it scans no table"));
  EXPECT_THAT(Plan("DELETE FROM sale"), StartsWith("Local: it writes"));
  const std::string rows =
      " FROM sale a, sale b, sale c, sale d, sale e WHERE a.id + b.id + c.id + d.id < e.id";
  EXPECT_THAT(Plan("SELECT *" + rows + " SETTINGS threads = 2", {}),
              Not(HasSubstr("Final aggregate")));
  EXPECT_THAT(Plan("SELECT count(*)" + rows + " SETTINGS threads = 2", {}),
              StartsWith("Distributed"));
  const std::string one_thread = " SETTINGS threads = 1";
  const std::string pairs = ", numbers(100000000) WHERE id * number % 1000003 = 5";
  EXPECT_THAT(Plan("SELECT count(*) FROM sale" + pairs + one_thread, {}),
              StartsWith("Distributed"));
  EXPECT_THAT(Plan("SELECT count(*) FROM shop" + pairs + one_thread, {}),
              HasSubstr("only one morsel"));
  EXPECT_THAT(
      Plan("FROM (SELECT 1 UNION ALL SELECT id FROM sale" + pairs + ") LIMIT 1" + one_thread, {}),
      StartsWith("Local"));
  EXPECT_THAT(
      Plan("SELECT count(*) FROM sale FULL JOIN numbers(100000000) ON id < number" + one_thread,
           {}),
      HasSubstr("cannot be split"));
  EXPECT_TRUE(Split("SELECT count(*) FROM sale", {}).steps().empty());
}

TEST_F(SplitTest, RangesCoverWhatBoundsLeaveAndUseIndexes) {
  const SplitQuery query = Split(
      "SELECT sum(qty) FROM sale JOIN shop ON shop_id = shop.id WHERE city = 'c1' AND sale.id "
      "BETWEEN 45 AND 99 SETTINGS join_strategy = 'join_index'");
  const QueryStep& step = query.steps()[0];
  EXPECT_EQ(step.tables, "sale");
  EXPECT_EQ(std::pair(step.morsels.begin, step.morsels.end), std::pair(2UL, 5UL));
  const Fragment fragment = Fragment::Open(Newest(), step.fragment, {}).value();
  ASSERT_TRUE(fragment.Run({3, 5}).ok());
  EXPECT_EQ(fragment.stats().join_index_uses, 2);
  EXPECT_TRUE(absl::IsInvalidArgument(fragment.Run({4, 6}).status()));
  fragment.Interrupt();
  EXPECT_TRUE(absl::IsCancelled(fragment.Run({2, 3}).status()));
}

TEST_F(SplitTest, ConcurrentRangesBuildAJoinOnce) {
  const std::string sql = "SELECT sum(amount) FROM sale JOIN refund ON id = sale_id";
  SplitQuery query = Split(sql + " SETTINGS optimizer = off");
  const Fragment fragment = Fragment::Open(Newest(), query.steps()[0].fragment, {}).value();
  std::vector<std::string> results(10);
  {
    std::vector<std::jthread> threads;
    for (uint64_t i = 0; i < results.size(); ++i) {
      threads.emplace_back([&, i] { results[i] = fragment.Run({i, i + 1}).value(); });
    }
  }
  EXPECT_EQ(fragment.stats().rows_read, 200 + 40);
  EXPECT_EQ(RowsText(query.Finish(results)), RowsText(db.Query(sql)));
}

TEST_F(SplitTest, EachMorselCountsOnce) {
  const std::string sql = "SELECT count(*) FROM sale";
  SplitQuery query = Split(sql);
  const auto run = [&](const SplitQuery& of, MorselRange range) {
    return Fragment::Open(Newest(), of.steps()[0].fragment, {})->Run(range).value();
  };
  const std::string head = run(query, {0, 4});
  const std::string tail = run(query, {4, 10});
  EXPECT_THAT(RowsText(query.Finish({})), HasSubstr("step 1 are missing"));
  EXPECT_THAT(RowsText(query.Finish({head})), HasSubstr("lack morsel 4"));
  EXPECT_THAT(RowsText(query.Finish({tail})), HasSubstr("lack morsel 0"));
  EXPECT_THAT(RowsText(query.Finish({head, tail, head})), HasSubstr("hold morsel 0 twice"));
  EXPECT_THAT(RowsText(query.Finish({head, run(Split(sql), {4, 10})})), HasSubstr("another query"));
  EXPECT_THAT(RowsText(query.Finish({head, tail.substr(1)})), HasSubstr("malformed result"));
  EXPECT_EQ(RowsText(query.Finish({tail, head})), "200;");
  EXPECT_THAT(RowsText(query.FinishLocally()), HasSubstr("finished already"));
  EXPECT_EQ(RowsText(Split(kJoinOfFacts).FinishLocally()), RowsText(db.Query(kJoinOfFacts)));
}

TEST_F(SplitTest, ErrorBeyondALimitIsNotRaised) {
  const std::string sql =
      "SELECT CAST(CASE WHEN id < 150 THEN note ELSE 'x' END AS INTEGER) FROM sale";
  EXPECT_EQ(RowsText(QueryOnReplicas(database, db, sql + " LIMIT 3")), "0;1;2;");
  EXPECT_EQ(RowsText(QueryOnReplicas(database, db, sql)), RowsText(db.Query(sql)));
}

TEST_F(SplitTest, CountOfAllRangesCanOverflow) {
  EXPECT_THAT(RowsText(QueryOnReplicas(database, db,
                                       "SELECT count(*) FROM sale, sale a, sale b, sale c, sale d, "
                                       "sale e, sale f, sale g, (SELECT 1 FROM shop LIMIT 5) "
                                       "SETTINGS optimizer = off")),
              HasSubstr("overflow"));
}

TEST_F(SplitTest, ReplicaMustHoldTheCommit) {
  const TempDirectory directory;
  ASSERT_TRUE(database.SyncTo(directory.path()).ok());
  const Database replica = Database::Open(directory.path(), {.read_only = true}).value();
  EXPECT_EQ(RowsText(QueryOnReplicas(replica, db, kJoinOfFacts)), RowsText(db.Query(kJoinOfFacts)));

  ASSERT_EQ(db.Execute("DELETE FROM sale WHERE id = 0"), absl::OkStatus());
  SplitQuery query = Split("SELECT count(*) FROM sale");
  const std::string& fragment = query.steps()[0].fragment;
  EXPECT_TRUE(absl::IsNotFound(replica.GetSnapshotAt(query.commit()).status()));
  EXPECT_THAT(Fragment::Open(*replica.GetSnapshot(), fragment, {}).status().ToString(),
              HasSubstr("the fragment is for version"));
  const Database other = Database::OpenTemporary().value();
  EXPECT_THAT(other.GetSnapshotAt(query.commit()).status().ToString(),
              HasSubstr("another database"));
  EXPECT_THAT(Fragment::Open(*other.GetSnapshot(), fragment, {}).status().ToString(),
              HasSubstr("another database"));

  ASSERT_EQ(db.Execute("TRUNCATE TABLE sale"), absl::OkStatus());
  EXPECT_EQ(RowsText(query.Finish(RunSteps(database, query).value()[0])), "199;");
}

TEST_F(SplitTest, DamagedFragmentIsRefused) {
  const std::string whole = Split("SELECT sum(qty) FROM sale").steps()[0].fragment;
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    EXPECT_FALSE(Fragment::Open(Newest(), damaged, {}).ok()) << at;
    EXPECT_FALSE(Fragment::Open(Newest(), whole.substr(0, at), {}).ok()) << at;
  }
  std::string newer = whole;
  ++newer[4];
  EXPECT_THAT(Fragment::Open(Newest(), newer, {}).status().ToString(), HasSubstr("same release"));
}

// Past the checksum, a changed fragment must be refused or else run as some other query.
TEST_F(SplitTest, FragmentWithAValidChecksumCannotCrashAReplica) {
  std::mt19937 random(TestSeed());
  const DatabaseSnapshot snapshot = Newest();
  size_t refused = 0;
  for (const char* sql :
       {kJoinOfFacts,
        "SELECT id FROM (SELECT id FROM sale UNION ALL SELECT sale_id FROM refund) "
        "WHERE id NOT IN (SELECT max(id) FROM shop) ORDER BY 1 LIMIT 3"}) {
    SplitQuery query = Split(sql);
    const StepResults results = RunSteps(database, query).value();
    for (int round = 0; round < 3000; ++round) {
      const QueryStep& step = query.steps()[random() % results.size()];
      std::string body(OpenEnvelope(EnvelopeKind::kFragment, step.fragment).value());
      char& byte = body[random() % body.size()];
      byte = static_cast<char>(random() % 2 == 0 ? random() % 24 : byte + random() % 5 - 2);
      ByteWriter changed = StartEnvelope(EnvelopeKind::kFragment);
      changed.Raw(body);
      const auto fragment = Fragment::Open(snapshot, SealEnvelope(std::move(changed)),
                                           InputsOf(step, results), {.threads = 1});
      refused += fragment.ok() ? 0 : 1;
      if (!fragment.ok()) continue;
      EXPECT_FALSE(absl::IsInternal(fragment->Run(step.morsels).status()));
    }
  }
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace starbit
