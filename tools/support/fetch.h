#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "starbit/connection.h"

// Reads whole results.
namespace starbit::tools {

// Values as text, with "NULL" for NULL.
using Rows = std::vector<std::vector<std::string>>;

absl::Status ForEachBatch(Result& result, absl::FunctionRef<void(const Batch&)> consume);
absl::Status ForEachBatch(Connection& connection, std::string_view sql,
                          absl::FunctionRef<void(const Batch&)> consume);

void AppendTextRows(const Batch& batch, Rows& rows);

absl::StatusOr<Rows> FetchRows(Connection& connection, std::string_view sql);

}  // namespace starbit::tools
