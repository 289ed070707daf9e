#pragma once

#include "query/bind/bind_query.h"

namespace starbit {

// The query of a view that is named at `offset`.
StatusOr<Relation> BindView(BindContext& context, const View& view, uint32_t offset);

// Fails if two columns have one name, which no table or view may have.
Status CheckDistinctNames(const BindContext& context, const Relation& relation, uint32_t offset);

}  // namespace starbit
