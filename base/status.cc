#include "base/status.h"

#include <cstdio>
#include <cstdlib>

namespace starbit {

Status WithContext(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  Status result(status.code(), StrCat(context, ": ", MessageOf(status)));
  status.ForEachPayload(
      [&](absl::string_view url, const absl::Cord& payload) { result.SetPayload(url, payload); });
  return result;
}

void AssertionFailed(const char* condition, const char* file, int line) {
  (void)std::fprintf(stderr, "starbit: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace starbit
