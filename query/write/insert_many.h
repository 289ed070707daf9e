#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "query/sql/parser.h"
#include "query/write/statement_run.h"
#include "table/edit.h"

namespace starbit {

struct ParameterSets {
  size_t count;
  absl::FunctionRef<StatusOr<std::vector<Value>>(size_t position)> get;
};

// Runs an INSERT once for each set of parameters, and writes all the rows together, so that they do
// not make a part each. Returns their count. If one run could see another's rows, it does nothing
// and returns nullopt. Requires: `sets` is not empty.
StatusOr<std::optional<uint64_t>> InsertMany(const ParsedStatement& parsed,
                                             const ParameterSets& sets, Edit& edit,
                                             StatementRun& run);

// `status` with the place of a set of parameters, counted from 1, before its message.
Status InParameterSet(const Status& status, size_t position);

}  // namespace starbit
