#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "adbc/owned.h"
#include "adbc/session.h"

namespace starbit::adbc {

// The SQL for a table, of which the first two parts may be empty.
std::string QualifiedName(std::string_view catalog, std::string_view schema,
                          std::string_view table);

// SQL, or else a bulk ingest. Each bound row is a set of parameters, or a row to add.
class Statement {
 public:
  explicit Statement(std::shared_ptr<Link> link) : link_(std::move(link)) {}

  absl::Status SetSql(std::string_view sql);
  absl::Status Set(std::string_view name, std::string_view value);
  void Bind(Owned<ArrowArrayStream> rows) { bound_ = std::move(rows); }

  absl::Status Prepare();
  absl::Status DescribeParameters(ArrowSchema* out);
  absl::Status DescribeResult(ArrowSchema* out);
  // Returns the rows changed, or -1. `out` may be null.
  absl::StatusOr<int64_t> Execute(ArrowArrayStream* out);

  // For any thread. It also stops the other unfinished results of the connection.
  void Cancel() { link_->Cancel(); }

 private:
  using ParameterSets = std::vector<std::vector<Scalar>>;

  absl::StatusOr<ParameterSets> TakeParameters();
  absl::StatusOr<int64_t> RunSets(Connection& connection, const ParameterSets& sets,
                                  ArrowArrayStream* out);
  absl::StatusOr<int64_t> Ingest(Connection& connection);

  const std::shared_ptr<Link> link_;
  std::optional<std::string> sql_;
  std::vector<ScriptStatement> earlier_;  // Those of a script before `prepared_`.
  std::optional<PreparedStatement> prepared_;
  Owned<ArrowArrayStream> bound_;

  std::optional<std::string> target_;
  std::string target_catalog_;
  std::string target_schema_;
  std::string mode_;
  bool is_temporary_ = false;
  bool binds_by_name_ = false;
};

}  // namespace starbit::adbc
