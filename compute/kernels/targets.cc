#include <cstdlib>
#include <string_view>
#include <utility>

#include <hwy/targets.h>

namespace starbit {

// targets.h is not included: its macros would clash with Highway's in a batch of files.
bool LimitSimdTargets() {
  const char* wanted = std::getenv("STARBIT_SIMD");
  const std::pair<std::string_view, int64_t> names[] = {
      {"avx512", HWY_AVX3}, {"avx2", HWY_AVX2}, {"sse4", HWY_SSE4}};
  for (const auto& [name, target] : names) {
    if (wanted == nullptr || name != wanted) continue;
    hwy::DisableTargets(target - 1);  // Better targets have lower bits.
    return true;
  }
  return false;
}

}  // namespace starbit
