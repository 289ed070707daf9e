#pragma once

// Random statements on a small snowflake with orphans, NULL keys, string and composite keys, a
// dimension in two roles and a table that is its own dimension. Any table may be clustered, and
// the fact has aggregate indexes.

#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace starbit::history {

// One change in both dialects. SQLite's tables have no constraints, since it checks them row by
// row; instead the change must fail if `violations` then finds a row.
struct Change {
  std::string starbit;
  std::string sqlite;
  std::string violations;
};

class Statements {
 public:
  // Gentle writes touch a few rows each, so that images are patched and logs grow long.
  // Unless `is_plain`, the columns of text are UUID, BLOB, TIME, TIMESTAMPTZ and JSON instead.
  Statements(uint32_t seed, bool is_gentle, bool is_plain)
      : random_(seed), is_gentle_(is_gentle), is_plain_(is_plain) {}

  uint32_t Below(size_t limit) { return random_() % limit; }

  // Creates and fills the tables, and creates the indexes.
  std::vector<Change> SetUp();
  Change NextWrite();
  // Leaves the names as they were.
  Change NextSchemaChange();
  // Sets or removes a CLUSTER BY, and creates the indexes that it names.
  Change NextClustering();
  std::string NextOptimize();

  std::string NextStarQuery();
  static std::vector<std::string> TableScans();

 private:
  struct ColumnShape;
  struct TableShape;
  struct IndexShape;

  static constexpr size_t kAggregateIndexes = 3;

  static const std::vector<TableShape>& Tables();
  static const std::vector<IndexShape>& Indexes();
  static std::string CreateIndex(size_t index);
  static std::array<size_t, 3> KeysOfAggregateIndex(size_t index);
  static std::string Violations(const TableShape& table);

  template <typename Items>
  const auto& Pick(const Items& items) {
    return items[Below(items.size())];
  }
  std::string TypeOf(const ColumnShape& column) const;
  std::string Columns(const TableShape& table) const;
  std::string Definition(const TableShape& table) const;
  std::string Literal(const ColumnShape& column);
  std::string Condition(const ColumnShape& column, const std::string& prefix = "");
  Change Insert(const TableShape& table, const std::string& verb, size_t rows);
  Change Merge(const TableShape& table, size_t rows);
  Change Replace(const TableShape& table);
  std::string Target(const TableShape& table);
  Change Update(const TableShape& table);
  Change Clustering(const TableShape& table, size_t keys);
  std::string JoinsOf(std::span<const size_t> indexes);
  std::string CreateAggregateIndex(size_t index);
  std::string GroupsOfTwoAttributes();

  std::mt19937 random_;
  const bool is_gentle_;
  const bool is_plain_;
};

}  // namespace starbit::history
