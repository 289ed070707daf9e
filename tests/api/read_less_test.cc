// A query that needs few rows reads few, and gives the same answer as when it reads them all.

#include <string>

#include "tests/api/api_helpers.h"

namespace starbit {
namespace {

class ReadLessTest : public testing::Test {
 protected:
  static constexpr uint64_t kEventRows = 400'000;

  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        SET threads = 1;
        CREATE TABLE event (day INTEGER, id INTEGER, kind INTEGER) ORDER BY day;
        INSERT INTO event SELECT number // 1000, number, number % 3 FROM numbers(400000))"),
              absl::OkStatus());
  }

  uint64_t RowsRead(const std::string& sql) {
    Result result = db.Query(sql).value();
    while (result.Next().value().has_value()) {
    }
    return result.stats().rows_read;
  }

  void ExpectReadsLess(const std::string& rule, const std::string& sql, const std::string& rows) {
    const std::string off = sql + " SETTINGS disabled_rules = '" + rule + "'";
    EXPECT_EQ(RowsText(db.Query(sql)), rows) << sql;
    EXPECT_EQ(RowsText(db.Query(off)), rows) << off;
    EXPECT_LT(RowsRead(sql), kEventRows / 4) << sql;
    EXPECT_GE(RowsRead(off), kEventRows) << off;
  }

  Database database = Database::OpenTemporary().value();
  Connection db = database.Connect();
};

TEST_F(ReadLessTest, TopNReadsFromTheRightEnd) {
  ExpectReadsLess("top_n_bound", "SELECT id FROM event ORDER BY day DESC LIMIT 2",
                  "399000;399001;");
  ExpectReadsLess("top_n_bound", "SELECT day FROM event ORDER BY id DESC LIMIT 1", "399;");
  ExpectReadsLess("top_n_bound", "SELECT id FROM event ORDER BY kind DESC LIMIT 2", "2;5;");
  ExpectReadsLess("top_n_bound",
                  "SELECT id FROM event JOIN numbers(2) ON kind = number ORDER BY id DESC LIMIT 2",
                  "399999;399997;");
}

TEST_F(ReadLessTest, RowNumbersStopAtTheLimit) {
  ExpectReadsLess("stream_row_numbers", "SELECT id, row_number() OVER () FROM event LIMIT 2",
                  "0,1;1,2;");
  ExpectReadsLess("limit_windows",
                  "SELECT id FROM event QUALIFY row_number() OVER (ORDER BY id DESC) = 2",
                  "399998;");
}

TEST_F(ReadLessTest, TopNOrdersTasksByAMonotonicKey) {
  ExpectReadsLess("top_n_bound", "SELECT id FROM event ORDER BY day + 1 DESC, kind, id LIMIT 2",
                  "399000;399003;");
}

TEST_F(ReadLessTest, RangeJoinOffersItsLoosestLimits) {
  ExpectReadsLess("sort_range_joins",
                  "SELECT count(*) FROM event JOIN (VALUES (7), (9), (NULL)) v(last)"
                  " ON day BETWEEN last - 2 AND last",
                  "6000;");
}

TEST_F(ReadLessTest, DistinctStops) {
  // Groups that follow the table's order would leave in time for the LIMIT to stop the scan.
  ExpectReadsLess("limit_distinct, cluster_groups",
                  "SELECT count(*) FROM (SELECT DISTINCT id FROM event LIMIT 5)", "5;");
  ExpectReadsLess("limit_distinct", "SELECT DISTINCT kind FROM event ORDER BY 1", "0;1;2;");
}

TEST_F(ReadLessTest, ConditionalAggregatesSkipGranules) {
  ExpectReadsLess("split_conditional_aggregates",
                  "SELECT kind, sum(CASE WHEN id = 390001 THEN day ELSE 0 END) FROM event GROUP BY "
                  "1 ORDER BY 1",
                  "0,0;1,390;2,0;");
}

}  // namespace
}  // namespace starbit
