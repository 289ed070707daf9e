#pragma once

#include <span>

#include "query/bind/bind_query.h"

namespace starbit {

// Evaluates a VALUES list. Under an INSERT, `targets` has a column for each value of a row, which
// gives its type and its DEFAULT. Otherwise it is empty, and each column takes its common type.
StatusOr<Relation> BindValues(BindContext& context, const ast::Values& values,
                              std::span<const ColumnSchema* const> targets,
                              const Surroundings& surroundings = {});

}  // namespace starbit
