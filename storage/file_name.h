#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace starbit {

// The numbers are stored in database files.
enum class FileKind : uint8_t { kPart, kIndex, kDeletions, kLog, kBatchIds, kManifest, kTemporary };

// The name of any file in a database directory but MANIFEST and LOCK: "<creator>-<id>.<kind>".
struct FileName {
  // A name that was never used before, not even by a transaction that rolled back.
  static FileName New(FileKind kind, uint64_t creator);
  // Nullopt unless `name` is exactly of Starbit's pattern.
  static std::optional<FileName> Parse(std::string_view name);

  std::string ToString() const;

  friend bool operator==(const FileName&, const FileName&) = default;

  FileKind kind = FileKind::kPart;
  uint64_t creator = 0;  // The version that its creator had pinned.
  uint64_t id = 0;       // Random, and never 0.
};

// 64 random bits, not all zero.
uint64_t NewRandomId();

}  // namespace starbit
