#pragma once

// Signs that a file is not what it is being read as. None changes how it is read: each gives a
// warning that names the option which would.

#include <span>
#include <string>
#include <string_view>

#include "formats/read_context.h"
#include "formats/text/first_records.h"

namespace starbit {

// For a file of one column, whose `text` follows so many lines.
void WarnOfTableBelow(std::string_view file, std::string_view text, size_t lines_before,
                      ReadContext& context);

// As in `1, "Ann"`.
void WarnOfSpacedQuotes(std::string_view file, const FirstRecords& records, ReadContext& context);

// For a first line that is read as a row of the columns `names`.
void WarnOfNamesInRow(std::string_view file, const FirstRecords::Record& first,
                      std::span<const std::string> names, ReadContext& context);

}  // namespace starbit
