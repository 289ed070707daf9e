#pragma once

// Values to and from text, for casts, the loader, results and messages.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/value.h"
#include "base/vector.h"
#include "starbit/text.h"

namespace starbit {

// Appends the value as CAST(... AS VARCHAR) writes it. Requires: it is not NULL.
void AppendText(const Vector& vector, size_t row, std::string& out);

// Likewise, with "NULL" for NULL.
std::string ToText(const Value& value);

// The value as a SQL literal, such as 'Oslo' or DATE '2024-02-29'.
std::string ToSqlLiteral(const Value& value);

enum class ParseOutcome : uint8_t {
  kExact,
  kRounded,  // The value was stored, but digits or a time of day were lost. A cast accepts that.
  kOutOfRange,
  kMalformed,
};

// Reads `text` as a value of `type`, in its stored form. Space round the value is ignored. The
// nearest FLOAT or DOUBLE counts as exact. Requires: `value` suits the type's representation.
ParseOutcome ParseText(std::string_view text, Type type, int64_t& value);
ParseOutcome ParseText(std::string_view text, Type type, Int128& value);
ParseOutcome ParseText(std::string_view text, Type type, double& value);

size_t CountCharacters(std::string_view utf8);

}  // namespace starbit
