#pragma once

#include <vector>

#include "query/bind/bind_query.h"

namespace starbit {

StatusOr<Relation> BindSetOperation(BindContext& context, const ast::SetOperation& operation,
                                    const Surroundings& surroundings);

// Binds `queries`, which are inputs of `operation`, and adds them to `inputs`.
Status BindSetInputs(BindContext& context, const ast::SetOperation& operation,
                     std::span<const ast::Query> queries, const Surroundings& surroundings,
                     std::vector<Relation>& inputs);
// The operation on those.
StatusOr<Relation> CombineSetInputs(BindContext& context, const ast::SetOperation& operation,
                                    std::vector<Relation> inputs);

// The rows of all `inputs`, named as the first. Requires: they are of equal width.
StatusOr<Relation> MakeUnionAll(BindContext& context, std::vector<Relation> inputs,
                                uint32_t offset);

}  // namespace starbit
