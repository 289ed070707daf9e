#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/file_system.h"
#include "base/status.h"
#include "storage/manifest.h"

namespace starbit {

// Covers the manifest and every file that it names. See docs/commits.md.
inline constexpr uint32_t kFormatVersion = 1;

// The first bytes of a manifest, which hold its checksum: two files with equal headers are equal.
inline constexpr size_t kManifestHeaderBytes = 20;

std::string EncodeManifest(const Manifest& manifest);

// Errors name `path`. FailedPrecondition for a newer format, and DataLoss for damage.
StatusOr<Manifest> DecodeManifest(std::string_view bytes, const std::string& path);
StatusOr<Manifest> ReadManifest(ReadableFile& file, const std::string& path);

}  // namespace starbit
