#pragma once

// A database below SQL, with tiny granules and parts. Tests write each value as a number or NULL,
// so one model serves BIGINT and VARCHAR columns alike.

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "storage/version_set.h"
#include "table/check.h"
#include "table/schema_changes.h"
#include "table/table_writer.h"
#include "table/transaction.h"
#include "tests/temp_directory.h"

namespace starbit {

using Number = std::optional<int64_t>;
using Numbers = std::vector<Number>;
using NumberRows = std::vector<Numbers>;

// Texts order as their numbers do.
inline constexpr int64_t kTextOffset = 5'000'000'000;

inline Value ValueOfNumber(Type type, Number number) {
  if (!number) return Value::Null(type);
  return type.is_string() ? Value::Varchar(StrCat(*number + kTextOffset))
                          : Value::Of(type, *number);
}

inline Number NumberOfValue(const Value& value) {
  if (value.is_null()) return std::nullopt;
  if (!value.type().is_string()) return value.As<int64_t>();
  return std::stoll(std::string(value.As<std::string_view>())) - kTextOffset;
}

inline Vector VectorOfNumbers(Type type, const Numbers& numbers) {
  std::vector<Value> values;
  for (const Number number : numbers) values.push_back(ValueOfNumber(type, number));
  return Vector::Of(type, values);
}

inline Numbers NumbersOfVector(const Vector& values) {
  Numbers numbers;
  for (size_t row = 0; row < values.size(); ++row)
    numbers.push_back(NumberOfValue(values.Get(row)));
  return numbers;
}

// The columns are named a, b, c and so on.
inline TableSchema SchemaOf(std::string name, const std::vector<Type>& types,
                            std::vector<ColumnId> primary_key = {}) {
  TableSchema schema{.name = std::move(name), .primary_key = std::move(primary_key)};
  for (ColumnId id = 0; id < types.size(); ++id) {
    schema.columns.push_back({.id = id,
                              .name = std::string(1, static_cast<char>('a' + id)),
                              .type = types[id],
                              .not_null = std::ranges::count(schema.primary_key, id) > 0});
  }
  return schema;
}

// Deleted ones included.
inline NumberRows StoredRows(const Snapshot& snapshot, const Table& table, const Part& part) {
  NumberRows rows(part.rows);
  for (const ColumnSchema& column : table.schema.columns) {
    const Vector values = snapshot.OpenColumn(table, part, column.id).value()->ReadAll().value();
    for (size_t row = 0; row < part.rows; ++row)
      rows[row].push_back(NumberOfValue(values.Get(row)));
  }
  return rows;
}

inline NumberRows SortedLiveRows(const Snapshot& snapshot, TableId id) {
  const Table& table = snapshot.manifest().table(id);
  NumberRows live;
  for (const Part& part : table.parts) {
    const NumberRows stored = StoredRows(snapshot, table, part);
    const std::vector<uint32_t> rows = snapshot.LiveRows(part).value();
    for (const uint32_t row : rows) live.push_back(stored[row]);
  }
  std::ranges::sort(live);
  return live;
}

// One statement, which removes the rows that `removes` picks and adds `adds`.
struct RowChange {
  Status operator()(Edit& edit) const {
    using enum TableWriter::OnDuplicateKey;
    const Table& before = edit.before.manifest().table(table);
    TableWriter writer(edit, table, replaces ? kReplace : kFail);
    for (size_t i = 0; removes && i < before.parts.size(); ++i) {
      const NumberRows stored = StoredRows(edit.before, before, before.parts[i]);
      const std::vector<uint32_t> live = edit.before.LiveRows(before.parts[i]).value();
      Numbers locators;
      for (const uint32_t row : live) {
        if (removes(stored[row])) locators.emplace_back(i << 32 | row);
      }
      EXPECT_TRUE(writer.Delete(VectorOfNumbers(TypeId::kBigInt, locators)));
    }
    Chunk chunk{.rows = adds.size()};
    for (const ColumnSchema& column : before.schema.columns) {
      Numbers numbers;
      for (const Numbers& row : adds) numbers.push_back(row[chunk.columns.size()]);
      chunk.columns.push_back(VectorOfNumbers(column.type, numbers));
    }
    STARBIT_RETURN_IF_ERROR(writer.Append(chunk));
    return writer.Finish();
  }

  TableId table;
  NumberRows adds = {};
  std::function<bool(const Numbers&)> removes = nullptr;
  bool replaces = false;
};

class DatabaseTest : public testing::Test {
 protected:
  static constexpr uint32_t kPartRows = 50;

  DatabaseTest() { Reopen(); }

  void Reopen() {
    const DatabaseOptions options{.lock_timeout = {},
                                  .automatic_merges = false,
                                  .granule_rows = 4,
                                  .max_part_rows = kPartRows};
    versions = nullptr;
    versions = VersionSet::Open(std::make_shared<Directory>(directory.path(), options)).value();
  }

  Snapshot Pin() const { return versions->Pin().value(); }
  std::unique_ptr<Transaction> Begin() const {
    return Transaction::Begin(*versions, {}, {}).value();
  }

  Status TryCommit(absl::FunctionRef<Status(Edit&)> statement) const {
    const std::unique_ptr<Transaction> transaction = Begin();
    STARBIT_RETURN_IF_ERROR(transaction->Apply(work, statement));
    return transaction->Commit();
  }
  void Commit(const RowChange& change) const { EXPECT_EQ(TryCommit(change), OkStatus()); }

  TableId Create(const TableSchema& schema) const {
    TableId id = 0;
    const auto create = [&](Edit& edit) {
      id = CreateTable(edit, schema);
      return OkStatus();
    };
    EXPECT_EQ(TryCommit(create), OkStatus());
    return id;
  }
  void AddIndex(TableId table, const IndexSchema& index) const {
    EXPECT_EQ(TryCommit([&](Edit& edit) { return CreateIndex(edit, table, index); }), OkStatus());
  }

  std::vector<std::string> Problems() const { return CheckDatabase(*versions, work).value(); }

  TempDirectory directory;
  WorkContext work;
  std::unique_ptr<VersionSet> versions;
};

}  // namespace starbit
