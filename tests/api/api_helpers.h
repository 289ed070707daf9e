#pragma once

#include <string>
#include <utility>

#include <gmock/gmock.h>

#include "starbit/database.h"

namespace starbit {

// The rows as "a,b;c,d;", or else the error.
inline std::string RowsText(absl::StatusOr<Result> result) {
  if (!result.ok()) return result.status().ToString();
  std::string text;
  while (true) {
    const absl::StatusOr<std::optional<Batch>> next = result->Next();
    if (!next.ok()) return next.status().ToString();
    if (!next->has_value()) return text;
    const Batch& batch = **next;
    for (size_t row = 0; row < batch.row_count(); ++row) {
      for (size_t i = 0; i < batch.column_count(); ++i) {
        text += batch.column(i).ToString(row) + (i + 1 < batch.column_count() ? "," : ";");
      }
    }
  }
}

// A temporary database with sales, their shops and the shops' countries.
class StarFixture : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(db.Execute(R"(
        CREATE TABLE country (code VARCHAR PRIMARY KEY, name VARCHAR);
        CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR, country VARCHAR);
        CREATE TABLE sale (qty INTEGER, shop_id INTEGER, from_id INTEGER) ORDER BY qty;
        INSERT INTO country VALUES ('NO', 'Norway'), ('PE', 'Peru');
        INSERT INTO shop VALUES (1, 'Oslo', 'NO'), (2, 'Lima', 'PE');
        INSERT INTO sale VALUES (3, 2, 1), (5, 1, 1), (7, 1, 2), (9, NULL, 1))"),
              absl::OkStatus());
  }

  Database database = Database::OpenTemporary().value();
  Connection db = database.Connect();
};

}  // namespace starbit
