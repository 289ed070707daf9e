#include "starbit/database.h"

#include <utility>

#include "api/guard.h"
#include "api/session.h"
#include "table/check.h"

namespace starbit {

Database::Database(std::shared_ptr<Store> store) : store_(std::move(store)) {}

StatusOr<Database> Database::Open(const std::string& path, const DatabaseOptions& options) {
  return Guard([&]() -> StatusOr<Database> {
    STARBIT_ASSIGN_OR_RETURN(auto store, Store::Open(path, options));
    return Database(std::move(store));
  });
}

Connection Database::Connect() const { return Connection(std::make_unique<Session>(store_)); }

StatusOr<std::vector<std::string>> Database::Check() const {
  return Guard([&]() -> StatusOr<std::vector<std::string>> {
    STARBIT_ASSIGN_OR_RETURN(const Snapshot snapshot, store_->GetSnapshot());
    return CheckSnapshot(snapshot, WorkContext());
  });
}

}  // namespace starbit
