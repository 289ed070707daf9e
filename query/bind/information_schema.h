#pragma once

#include <string_view>

#include "query/bind/bind_context.h"

namespace starbit {

// The table information_schema.<name>. It is made here, and not by the catalog, since only binding
// a view tells its columns. NotFound names the tables that there are.
StatusOr<SystemTable> ReadInformationSchema(BindContext& context, std::string_view name);

}  // namespace starbit
