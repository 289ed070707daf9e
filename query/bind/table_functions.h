#pragma once

#include "query/bind/bind_query.h"

namespace starbit {

// numbers, range or generate_series.
StatusOr<Relation> BindTableFunction(BindContext& context, const ast::TableFunction& function,
                                     const Surroundings& surroundings);

}  // namespace starbit
