#include "bench/json.h"

#include <absl/strings/str_join.h>

#include "starbit/text.h"
#include "tools/support/text.h"

namespace starbit::bench {

std::string JsonString(const std::string& text) {
  std::string json;
  AppendJsonString(IsValidUtf8(text) ? std::string(text) : tools::ForTerminal(text).text, json);
  return json;
}

std::string JsonStrings(const std::vector<std::string>& texts) {
  const auto append = [](std::string* out, const std::string& text) { *out += JsonString(text); };
  return "[" + absl::StrJoin(texts, ", ", append) + "]";
}

std::string JsonRows(const tools::Rows& rows) {
  const auto append = [](std::string* out, const auto& row) { *out += JsonStrings(row); };
  return "[" + absl::StrJoin(rows, ", ", append) + "]";
}

}  // namespace starbit::bench
