#pragma once

#include <string_view>

#include "query/bind/binder.h"
#include "query/catalog/catalog.h"
#include "query/catalog/manifest_catalog.h"

namespace starbit {

// Tables that have a size and statistics, but no rows.
class FakeCatalog final : public ManifestCatalog {
 public:
  FakeCatalog() : ManifestCatalog(manifest_) {}
  FakeCatalog(const FakeCatalog&) = delete;

  // The columns of the primary key are all distinct. The others have 100 values, and integers run
  // from 0 to their number of values.
  void Create(std::string_view create_table, uint32_t rows) {
    const StatusOr<BoundStatement> bound = BindSql(create_table);
    STARBIT_ASSERT(bound.ok());
    manifest_.tables.Append({.id = manifest_.next_id++,
                             .schema = std::get<BoundCreateTable>(*bound).schema,
                             .parts = {Part{.rows = rows}}});
  }

  StatusOr<BoundStatement> BindSql(std::string_view sql) const {
    STARBIT_ASSIGN_OR_RETURN(const ParsedStatement parsed, Parse(sql, {}));
    return Bind(parsed, *this);
  }

  StatusOr<SystemTable> ReadSystemTable(std::string_view name) const override {
    if (name != "tables") return absl::NotFoundError("no such system table");
    return SystemTable{{{"name", TypeId::kVarchar}},
                       {{Vector::Repeat(Value::Varchar("sale"), 1)}, 1}};
  }

  std::optional<ColumnStatistics> Statistics(TableId id, ColumnId column) const override {
    const Table& table = manifest_.table(id);
    const uint64_t values =
        table.schema.primary_key == std::vector{column} ? table.live_rows() : 100;
    ColumnStatistics statistics = {.distinct_values = static_cast<double>(values),
                                   .null_fraction = 0.01};
    if (const Type type = table.schema.column(column).type; type.is_integer()) {
      statistics.min = Value::Of(type, 0);
      statistics.max = Value::Of(type, values);
    }
    return statistics;
  }

 private:
  Manifest manifest_;
};

// Sales in shops in towns, with a table for each other way to join.
inline const FakeCatalog& ShopCatalog() {
  static const FakeCatalog* const kCatalog = [] {
    auto* catalog = new FakeCatalog();
    catalog->Create("CREATE TABLE sale (shop_id INT, item_id INT, day INT, qty INT, code TEXT)",
                    1'000'000);
    catalog->Create("CREATE TABLE shop (id INT PRIMARY KEY, town_id INT, kind TEXT, boss INT)",
                    1000);
    catalog->Create("CREATE TABLE town (id BIGINT PRIMARY KEY, name TEXT)", 100);
    catalog->Create("CREATE TABLE rota (shop INT, day INT, staff INT, PRIMARY KEY (day, shop))",
                    5000);
    catalog->Create("CREATE TABLE item (id INT PRIMARY KEY, color TEXT)", 50'000'000);
    catalog->Create("CREATE TABLE visit (shop_id INT, guests INT)", 20'000);
    return catalog;
  }();
  return *kCatalog;
}

}  // namespace starbit
