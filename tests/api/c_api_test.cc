#include <cerrno>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "starbit.h"
#include "tests/temp_directory.h"

namespace starbit {
namespace {

// Frees `error`, and returns "code: message", or "" for success.
std::string Outcome(starbit_error* error) {
  std::string text;
  if (error != nullptr) {
    text = std::to_string(starbit_error_code(error)) + ": " + starbit_error_message(error);
  }
  starbit_error_free(error);
  return text;
}

// Frees `result`, and returns a stream of its rows.
ArrowArrayStream StreamOf(starbit_result* result) {
  ArrowArrayStream stream = {};
  EXPECT_EQ(Outcome(starbit_result_stream(result, &stream)), "");
  starbit_result_free(result);
  return stream;
}

// Frees `result`, and returns its first column, a BIGINT.
std::vector<int64_t> FirstColumn(starbit_result* result) {
  ArrowArrayStream stream = StreamOf(result);
  std::vector<int64_t> values;
  ArrowArray batch;
  while (stream.get_next(&stream, &batch) == 0 && batch.release != nullptr) {
    const auto* data = static_cast<const int64_t*>(batch.children[0]->buffers[1]);
    values.insert(values.end(), data, data + batch.length);
    batch.release(&batch);
  }
  EXPECT_EQ(stream.get_last_error(&stream), nullptr);
  stream.release(&stream);
  return values;
}

class CApiTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(Outcome(starbit_open((directory.path() + "/db").c_str(), nullptr, &database)), "");
    ASSERT_EQ(Outcome(starbit_connect(database, &db)), "");
  }
  void TearDown() override {
    starbit_database_free(database);
    starbit_connection_free(db);
  }

  starbit_result* Query(const char* sql) const {
    starbit_result* result = nullptr;
    EXPECT_EQ(Outcome(starbit_query(db, sql, nullptr, 0, &result)), "");
    return result;
  }

  TempDirectory directory;
  starbit_database* database = nullptr;
  starbit_connection* db = nullptr;
};

TEST_F(CApiTest, BuildsAndScansAStar) {
  const char* id[] = {"id", nullptr};
  const char* shop_id[] = {"shop_id", nullptr};
  const char* qty[] = {"qty", nullptr};
  const char* create[] = {"create_if_missing", "true", nullptr};
  const starbit_column_definition columns[] = {
      {.name = "id", .type = STARBIT_INTEGER},
      {.name = "city", .type = STARBIT_VARCHAR, .default_value = starbit_text("Oslo")}};
  const starbit_table_definition shop = {"shop", columns, 2, id};
  ASSERT_EQ(Outcome(starbit_create_table(db, &shop)), "");
  ASSERT_EQ(Outcome(starbit_execute(db, "INSERT INTO shop VALUES (1, DEFAULT), (2, 'Lima')")), "");

  ArrowArrayStream sales = StreamOf(
      Query("SELECT a AS shop_id, CAST(b AS BIGINT) AS qty FROM (VALUES (1, 5), (2, 3)) t(a, b)"));
  uint64_t figure = 0;
  ASSERT_EQ(Outcome(starbit_append(db, "sale", &sales, create, &figure)), "");
  EXPECT_EQ(figure, 2);
  const starbit_join_step step = {"shop", shop_id};
  const starbit_index_definition index = {"by_city", "sale", &step, 1, "city"};
  ASSERT_EQ(Outcome(starbit_create_index(db, &index)), "");

  starbit_snapshot* snapshot = nullptr;
  starbit_connection* past = nullptr;
  ASSERT_EQ(Outcome(starbit_take_snapshot(database, &snapshot)), "");
  ASSERT_EQ(Outcome(starbit_connect_snapshot(snapshot, &past)), "");
  starbit_snapshot_free(snapshot);
  ASSERT_EQ(Outcome(starbit_truncate(db, "sale")), "");

  const starbit_value oslo = starbit_text("Oslo");
  const starbit_filter filter = {"city", STARBIT_EQUAL, &oslo, 1};
  const starbit_table_scan dimension = {"shop", shop_id, nullptr, &filter, 1};
  const starbit_table_scan scan = {"sale", nullptr, qty, nullptr, 0, &dimension, 1};
  starbit_result* result = nullptr;
  ASSERT_EQ(Outcome(starbit_scan(past, &scan, &result)), "");
  EXPECT_EQ(FirstColumn(result), std::vector<int64_t>{5});
  EXPECT_EQ(Outcome(starbit_progress(past, "rows_read", &figure)), "");
  EXPECT_GT(figure, 0);
  starbit_connection_free(past);
  EXPECT_EQ(Outcome(starbit_check(database)), "");
}

TEST_F(CApiTest, RunsPreparedStatementsInATransaction) {
  starbit_statement* insert = nullptr;
  ASSERT_EQ(Outcome(starbit_execute(db, "CREATE TABLE t (n BIGINT PRIMARY KEY)")), "");
  ASSERT_EQ(Outcome(starbit_prepare(db, "INSERT INTO t VALUES (?), (?)", &insert)), "");
  const starbit_value values[] = {starbit_int64(7), {STARBIT_DECIMAL, 1, 80}};
  starbit_result* result = nullptr;
  ASSERT_EQ(Outcome(starbit_begin(db)), "");
  ASSERT_EQ(Outcome(starbit_query_prepared(db, insert, values, 2, &result)), "");
  EXPECT_EQ(starbit_result_rows_changed(result), 2);
  starbit_result_free(result);
  EXPECT_THAT(Outcome(starbit_query_prepared(db, insert, values, 2, &result)),
              testing::StartsWith("100: duplicate"));
  EXPECT_EQ(result, nullptr);
  EXPECT_EQ(FirstColumn(Query("SELECT n FROM t")), (std::vector<int64_t>{7, 8}));
  ASSERT_EQ(Outcome(starbit_rollback(db)), "");
  EXPECT_EQ(FirstColumn(Query("SELECT n FROM t")), std::vector<int64_t>{});
  starbit_statement_free(insert);
}

TEST_F(CApiTest, MistakesAreErrors) {
  const char* misspelt[] = {"readonly", "true", nullptr};
  starbit_database* other = database;
  EXPECT_EQ(Outcome(starbit_open_temporary(misspelt, &other)), "3: there is no option 'readonly'");
  EXPECT_EQ(other, nullptr);
  EXPECT_EQ(Outcome(starbit_execute(nullptr, "SELECT 1")), "3: a required argument is NULL");
  EXPECT_EQ(Outcome(starbit_query(db, "SELECT ?", nullptr, 1, nullptr)),
            "3: an array of 1 items is NULL");

  ArrowArrayStream stream = StreamOf(Query("SELECT 1 AS n"));
  EXPECT_EQ(Outcome(starbit_append(db, nullptr, &stream, nullptr, nullptr)),
            "3: a required argument is NULL");
  EXPECT_EQ(Outcome(starbit_append(db, "t", &stream, nullptr, nullptr)),
            "3: the Arrow stream is null or has been released");
}

TEST_F(CApiTest, AStreamReportsCancellation) {
  ArrowArrayStream stream = StreamOf(Query("SELECT 1"));
  starbit_interrupt(db);
  ArrowArray batch;
  EXPECT_EQ(stream.get_next(&stream, &batch), ECANCELED);
  EXPECT_STREQ(stream.get_last_error(&stream), "the statement was interrupted");
  stream.release(&stream);
}

}  // namespace
}  // namespace starbit
