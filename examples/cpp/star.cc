#include <starbit/database.h>

#include <iostream>

// value() throws if a call has failed. To do without exceptions, check ok() first.
int main() {
  starbit::Connection db = starbit::Database::OpenTemporary().value().Connect();
  const absl::Status status = db.Execute(R"(
      CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
      CREATE TABLE sale (shop_id INTEGER, qty INTEGER);
      CREATE JOIN INDEX sale_by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = id;
      INSERT INTO shop VALUES (1, 'Oslo'), (2, 'Lima');
      INSERT INTO sale VALUES (1, 5), (2, 3), (1, 7))");
  if (!status.ok()) {
    std::cerr << status << "\n";
    return 1;
  }
  const char* sql =
      "SELECT city, SUM(qty) FROM sale JOIN shop ON shop_id = id WHERE city = ? GROUP BY 1";
  starbit::Result result = db.Query(sql, {"Oslo"}).value();
  while (const std::optional<starbit::Batch> batch = result.Next().value()) {
    for (size_t row = 0; row < batch->row_count(); ++row) {
      std::cout << batch->column(0).AsString(row).value() << " "
                << batch->column(1).AsInt64(row).value() << "\n";
    }
  }
}
