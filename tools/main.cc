#include <malloc.h>

#include <absl/base/config.h>

#include "tools/run_command_line.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
// libedit never frees its copies of the names of added functions.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:wcsdup";
}
#endif

int main(int argc, char** argv) {
  // A load frees its rows after each part. Left to itself, glibc gives that memory back, and the
  // kernel has to clear it again for the next.
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
  return starbit::tools::RunCommandLine(argc, argv);
}
