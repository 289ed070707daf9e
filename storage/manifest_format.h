#pragma once

// A manifest is stored as its difference from an earlier one, or from an empty one. Each record is
// a row of tagged fields, of which only those that differ are written, and each tag says whether a
// reader that does not know it may skip it. docs/commits.md gives the layout.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "storage/manifest.h"

namespace starbit {

// Covers the manifest and every file that it names. A new field needs no new version.
inline constexpr uint32_t kFormatVersion = 2;

// Its time and size follow what `next` does not share with `base`.
std::string EncodeEdit(const Manifest& base, const Manifest& next);

// Errors name `path`, and leave `manifest` of no use. FailedPrecondition for a field of a newer
// release that may not be skipped, and DataLoss for damage.
Status ApplyEdit(std::string_view edit, const std::string& path, Manifest& manifest);

// The positional record of format 1.
StatusOr<Manifest> DecodeFormat1(std::string_view record, const std::string& path);

}  // namespace starbit
