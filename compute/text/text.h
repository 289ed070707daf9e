#pragma once

// Values to and from text, for casts, the loader, results and messages.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"
#include "base/vector.h"
#include "starbit/text.h"

namespace starbit {

class TimeZone;

// Appends the value as CAST(... AS VARCHAR) writes it. Requires: it is not NULL.
void AppendText(const Vector& vector, size_t row, std::string& out);

// A TIMESTAMPTZ as the clocks of `zone` show it, and their offset.
void AppendInstant(int64_t instant, const TimeZone& zone, std::string& out);

// As AppendText, with "NULL" for NULL.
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

// A TIMESTAMPTZ. `zone` is for a text that has neither an offset nor the name of a zone.
ParseOutcome ParseInstant(std::string_view text, const TimeZone& zone, int64_t& value);

// Reads a BLOB, which is ASCII with escapes such as \xFF, into `bytes`. That may be where the text
// lies. Returns its size, or nullopt if the text is malformed.
std::optional<size_t> ParseBlob(std::string_view text, char* bytes);

size_t CountCharacters(std::string_view utf8);

}  // namespace starbit
