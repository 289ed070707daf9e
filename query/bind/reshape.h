#pragma once

// The queries whose columns follow from those of another.

#include "query/bind/bind_query.h"

namespace starbit {

// describe.cc
StatusOr<Relation> BindDescription(BindContext& context, const ast::Describe& describe);

// bind_pivot.cc
StatusOr<Relation> BindPivot(BindContext& context, const ast::Pivot& pivot,
                             const Surroundings& surroundings);

// bind_unpivot.cc
StatusOr<Relation> BindUnpivot(BindContext& context, const ast::Unpivot& unpivot,
                               const Surroundings& surroundings);
StatusOr<Relation> BindSummary(BindContext& context, const ast::Summary& summary);

}  // namespace starbit
