#pragma once

// The instruction sets that kernels are compiled for. A file with kernels includes this before
// Highway's headers.

#define HWY_WANT_AVX3_DL  // Ice Lake, Zen 4 and later.

// Machines that have only SSSE3 get the portable loops, and those with SVE use NEON: the kernels
// keep vectors in arrays and members, which SVE forbids, and GCC 12 miscompiles the others for it.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// Whether the target in hand has AVX-512, and also its additions of Ice Lake. Better targets have
// lower bits, and later releases of Highway add more of them, as for Zen 4 and Sapphire Rapids.
#define STARBIT_HAS_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)
#define STARBIT_HAS_AVX512_DL (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL)

namespace starbit {

// Leaves unused the instruction sets above the one that the environment variable STARBIT_SIMD
// names: avx512, avx2 or sse4. Returns whether it names one.
bool LimitSimdTargets();

inline const bool kSimdTargetsAreLimited = LimitSimdTargets();

}  // namespace starbit
