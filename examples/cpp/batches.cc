// A star without SQL text: column batches go in, and a scan of a snapshot comes out.

#include <starbit/database.h>

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace {

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::exit(1);
}

template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace

int main() {
  using starbit::Batch;
  using starbit::Filter;
  using starbit::TypeId;

  const starbit::Database database = Check(starbit::Database::OpenTemporary());
  starbit::Connection db = database.Connect();
  Check(db.CreateTable({.name = "shop",
                        .columns = {{"id", TypeId::kInteger}, {"city", TypeId::kVarchar}},
                        .primary_key = {"id"}}));
  Check(db.CreateTable(
      {.name = "sale", .columns = {{"shop_id", TypeId::kInteger}, {"qty", TypeId::kInteger}}}));
  Check(db.CreateIndex({.name = "sale_by_city",
                        .table = "sale",
                        .path = {{.table = "shop", .foreign_key = {"shop_id"}}},
                        .column = "city"}));

  const std::vector<int32_t> ids = {1, 2};
  const std::vector<std::string> cities = {"Oslo", "Lima"};
  const std::vector<int32_t> shop_ids = {1, 2, 1};
  const std::vector<int32_t> quantities = {5, 3, 7};
  Check(db.Begin());
  Check(db.Append("shop", Check(Batch::Make({{"id", ids}, {"city", cities}}))));
  Check(db.Append("sale", Check(Batch::Make({{"shop_id", shop_ids}, {"qty", quantities}}))));
  Check(db.Commit());

  const starbit::DatabaseSnapshot snapshot = Check(database.GetSnapshot());
  Check(db.Truncate("sale"));  // The snapshot keeps its rows.

  starbit::Result result = Check(
      snapshot.Connect().Scan({.table = "sale",
                               .columns = {"qty"},
                               .dimensions = {{.table = "shop",
                                               .foreign_key = {"shop_id"},
                                               .filters = {{"city", Filter::kEqual, {"Oslo"}}}}}}));
  int64_t total = 0;
  while (const std::optional<Batch> batch = Check(result.Next())) {
    for (const int64_t quantity : batch->column(0).int64s()) total += quantity;
  }
  std::cout << "Oslo " << total << "\n";
}
