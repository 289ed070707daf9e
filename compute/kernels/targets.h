#pragma once

// The instruction sets that kernels are compiled for. A file with kernels includes this before
// Highway's headers.

#define HWY_WANT_AVX3_DL                  // Ice Lake, Zen 4 and later.
#define HWY_DISABLED_TARGETS (HWY_SSSE3)  // Machines that old get the portable loops.

namespace starbit {

// Leaves unused the instruction sets above the one that the environment variable STARBIT_SIMD
// names: avx512, avx2 or sse4. Returns whether it names one.
bool LimitSimdTargets();

inline const bool kSimdTargetsAreLimited = LimitSimdTargets();

}  // namespace starbit
