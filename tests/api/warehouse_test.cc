#include <array>
#include <chrono>
#include <string_view>
#include <vector>

#include "tests/api/api_helpers.h"

namespace starbit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using WarehouseTest = StarFixture;

constexpr char kEndless[] =
    "WITH RECURSIVE t (n) AS (SELECT * FROM range(5000) UNION SELECT n + 5000 FROM t) "
    "SELECT count(*) FROM t SETTINGS ";

TEST_F(WarehouseTest, ScalarsAndBatchesCarryTheTypes) {
  using namespace std::chrono_literals;
  ASSERT_EQ(
      db.Execute("CREATE TABLE t (a TIME, b TIMESTAMPTZ, c UUID, d BLOB, e JSON, f INTERVAL)"),
      absl::OkStatus());
  const std::vector values = {Scalar::Time(90min),        Scalar::Instant(Scalar::Timestamp(1s)),
                              Scalar::Uuid({0xF0, 0x01}), Scalar::Blob("\xFF"),
                              Scalar::Json("[1]"),        Scalar::Interval(-1, 2, 3s)};
  ASSERT_EQ(db.Query("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", values).status(), absl::OkStatus());
  using Texts = std::array<std::string_view, 1>;
  const auto batch = Batch::Make({{"a", Texts{"1:30"}},
                                  {"b", std::array{Scalar::Timestamp(1s)}},
                                  {"c", Texts{"F0010000000000000000000000000000"}},
                                  ColumnData::Blob("d", Texts{"\xFF"}),
                                  {"e", Texts{"[1]"}},
                                  {"f", Texts{"-1 month 2 days 3 seconds"}}});
  ASSERT_EQ(db.Append("t", batch.value()).status(), absl::OkStatus());
  EXPECT_EQ(RowsText(db.Query("SELECT *, count(*) FROM t GROUP BY ALL")),
            "01:30:00,1970-01-01 00:00:01+00,f0010000-0000-0000-0000-000000000000,\\xFF,[1],"
            "-1 month 2 days 00:00:03,2;");
}

TEST_F(WarehouseTest, NamedParametersTakeValuesInTheOrderOfTheirFirstUse) {
  const PreparedStatement statement = db.Prepare("SELECT $b - $a, $b").value();
  EXPECT_THAT(statement.parameter_names(), ElementsAre("b", "a"));
  EXPECT_EQ(RowsText(db.Query(statement, {5, 1})), "4,5;");
}

TEST_F(WarehouseTest, AnEndlessRecursionIsStoppedByEitherLimit) {
  EXPECT_THAT(RowsText(db.Query(std::string(kEndless) + "timeout = '50ms'")),
              HasSubstr("DEADLINE_EXCEEDED"));
  EXPECT_THAT(RowsText(db.Query(std::string(kEndless) + "memory_limit = '16MB'")),
              HasSubstr("a recursive query"));
}

}  // namespace
}  // namespace starbit
