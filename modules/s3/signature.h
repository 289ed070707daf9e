#pragma once

// Signature Version 4.

#include <map>
#include <string>
#include <string_view>

#include "modules/s3/http.h"
#include "storage/object/object_client.h"

namespace starbit::s3 {

// Google's store signs as Amazon's does, under other names, and refuses a mix of the two.
struct Dialect {
  std::string algorithm;  // As in "AWS4".
  std::string service;
  std::string terminator;
  std::string prefix;  // Of its own headers.
  Headers::value_type only_if_absent;
};
Dialect DialectOf(std::string_view host);

// As the signature needs it: all but letters, digits, "-._~" and the `kept` character.
std::string Escape(std::string_view text, char kept = '-');

// Adds the headers that sign all the others. `path` and `query` are escaped and in order.
void Sign(const ObjectAccess& access, const Dialect& dialect, const std::string& path,
          const std::string& query, HttpRequest& request);

}  // namespace starbit::s3
