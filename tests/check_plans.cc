// Linked into every test program, so that it and the programs that it starts check each plan after
// every rule of the optimizer.

#include <cstdlib>

namespace {

[[maybe_unused]] const int kCheckPlans =
    setenv("STARBIT_CHECK_PLANS", "1", /*replace=*/0);  // NOLINT(concurrency-mt-unsafe)

}  // namespace
