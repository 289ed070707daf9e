#pragma once

// The text of the SQL files in this folder.

#include <string_view>

namespace starbit::bench::ssb {

extern const std::string_view kSchemaSql;
extern const std::string_view kIndexesSql;
extern const std::string_view kQueriesSql;

}  // namespace starbit::bench::ssb
