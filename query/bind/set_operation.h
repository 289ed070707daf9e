#pragma once

#include <vector>

#include "query/bind/bind_query.h"

namespace starbit {

StatusOr<Relation> BindSetOperation(BindContext& context, const ast::SetOperation& operation,
                                    const Surroundings& surroundings);

// The rows of all `inputs`, named as the first. Requires: they are of equal width.
StatusOr<Relation> MakeUnionAll(BindContext& context, std::vector<Relation> inputs,
                                uint32_t offset);

}  // namespace starbit
