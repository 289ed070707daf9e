#pragma once

#include <string>
#include <vector>

#include "tools/support/fetch.h"

// Text, and arrays of it, as JSON.
namespace starbit::bench {

std::string JsonString(const std::string& text);
std::string JsonStrings(const std::vector<std::string>& texts);
std::string JsonRows(const tools::Rows& rows);

}  // namespace starbit::bench
