// A join's keys must reach the scan of its other side, and only where that keeps the answer.

#include <string>

#include "tests/api/api_helpers.h"

namespace starbit {
namespace {

class RuntimeFilterTest : public testing::Test {
 protected:
  static constexpr uint64_t kEventRows = 100'000;

  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        CREATE TABLE event (id BIGINT, name VARCHAR) ORDER BY id;
        CREATE TABLE pick (id BIGINT);
        INSERT INTO event SELECT number, number FROM numbers(100000);
        INSERT INTO pick VALUES (5), (7), (7), (NULL))"),
              absl::OkStatus());
  }

  uint64_t RowsRead(const std::string& sql, const std::string& expected) {
    EXPECT_EQ(RowsText(db.Query(sql)), expected) << sql;
    Result result = db.Query(sql).value();
    while (result.Next().value().has_value()) {
    }
    return result.stats().rows_read;
  }

  Database database = Database::OpenTemporary().value();
  Connection db = database.Connect();
};

TEST_F(RuntimeFilterTest, SkipsGranulesOfTheProbeSide) {
  for (const auto& [sql, expected] : {
           std::pair{"SELECT count(*) FROM event JOIN pick USING (id)", "3;"},
           {"SELECT count(name), count(*) FROM pick LEFT JOIN event USING (id)", "3,4;"},
           {"SELECT count(*) FROM event WHERE id IN (SELECT id FROM pick)", "2;"},
           {"SELECT count(*) FROM pick ANTI JOIN event USING (id)", "1;"},
           {"SELECT count(*) FROM event WHERE id < (SELECT max(id) FROM pick)", "7;"},
           {"SELECT sum(n) FROM (SELECT id, count(*) AS n FROM event GROUP BY id) JOIN pick "
            "USING (id)",
            "3;"},
       }) {
    EXPECT_LT(RowsRead(sql, expected), kEventRows / 10) << sql;
  }
}

TEST_F(RuntimeFilterTest, KeepsUnmatchedRowsThatCount) {
  for (const auto& [sql, expected] : {
           std::pair{"SELECT count(*) FROM event LEFT JOIN pick USING (id)", "100001;"},
           {"SELECT count(*) FROM event ANTI JOIN pick USING (id)", "99998;"},
           {"SELECT count(*) FROM event WHERE (id IN (SELECT id FROM pick)) IS NULL", "99998;"},
       }) {
    EXPECT_GE(RowsRead(sql, expected), kEventRows) << sql;
  }
}

}  // namespace
}  // namespace starbit
