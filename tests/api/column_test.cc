#include <gmock/gmock.h>

#include "starbit/database.h"

namespace starbit {
namespace {

Batch RowOf(const std::string& sql, const std::vector<Scalar>& parameters = {}) {
  Connection connection = Database::OpenTemporary().value().Connect();
  EXPECT_TRUE(connection.Execute("SET intervals_as_text = off").ok());
  return connection.Query(sql, parameters).value().Peek(1).value();
}

TEST(ColumnAccessTest, ConvertsOrSaysWhyNot) {
  const Batch row = RowOf(
      "SELECT sum(7), 2.00, 2.5, 3e0, 1e19, NULL::INTEGER, '5', 18446744073709551615::UBIGINT");
  EXPECT_EQ(row.column(0).AsInt64(0).value(), 7);
  EXPECT_EQ(row.column(0).AsString(0).value(), "7");
  EXPECT_EQ(row.column(1).AsInt64(0).value(), 2);
  EXPECT_EQ(row.column(2).AsDouble(0).value(), 2.5);
  EXPECT_EQ(row.column(3).AsInt64(0).value(), 3);
  for (const size_t unfit : {2, 4, 7})
    EXPECT_TRUE(absl::IsOutOfRange(row.column(unfit).AsInt64(0).status()));
  for (const size_t wrong : {5, 6})
    EXPECT_TRUE(absl::IsInvalidArgument(row.column(wrong).AsDouble(0).status()));
  EXPECT_TRUE(absl::IsOutOfRange(row.column(6).AsString(1).status()));
}

TEST(ColumnAccessTest, ValuesServeAsParameters) {
  const Batch row = RowOf(
      "SELECT -1.25, 'é', '\\xFF'::BLOB, uuid(), INTERVAL '1 month -2 days 3 seconds', "
      "DATE '2024-02-29', TIME '01:02', 0.5::FLOAT, true, NULL");
  for (size_t i = 0; i < row.column_count(); ++i)
    EXPECT_EQ(RowOf("SELECT ?", {row.column(i).AsScalar(0).value()}).column(0).ToString(0),
              row.column(i).ToString(0));
}

}  // namespace
}  // namespace starbit
