#pragma once

namespace starbit {

// The longest loops do one part in so many of their work. Sanitizers slow them over tenfold.
#ifdef STARBIT_SANITIZED
inline constexpr int kThinning = 4;
#else
inline constexpr int kThinning = 1;
#endif

}  // namespace starbit
