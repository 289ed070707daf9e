#include "base/status.h"

#include <cstdio>
#include <cstdlib>

namespace starbit {

Status WithContext(const Status& status, std::string_view context) {
  if (status.ok()) return status;
  return {status.code(), StrCat(context, ": ", MessageOf(status))};
}

void AssertionFailed(const char* condition, const char* file, int line) {
  (void)std::fprintf(stderr, "starbit: internal error at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace starbit
