#pragma once

#include <string_view>

#include "base/status.h"
#include "base/value.h"

namespace starbit {

// The value of a number token. Digits alone give the first of INTEGER, BIGINT and DECIMAL(38,0)
// that holds them, and with a point the DECIMAL of those digits. The rest are DOUBLE.
StatusOr<Value> ReadNumberLiteral(std::string_view token, bool negative);

}  // namespace starbit
