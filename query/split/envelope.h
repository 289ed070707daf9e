#pragma once

// What travels between machines is a mark of its kind, a version, a body, and a checksum of all
// three. See docs/cluster.md.

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/status.h"

namespace starbit {

// Raise it whenever a body, a partial state or the meaning of a plan node changes. Nothing that has
// it is stored, so no older one need be readable.
inline constexpr uint32_t kEnvelopeVersion = 3;

enum class EnvelopeKind : uint8_t { kFragment, kResult };

// The caller adds the body, and then seals it.
ByteWriter StartEnvelope(EnvelopeKind kind);
std::string SealEnvelope(ByteWriter envelope);

// Returns the body.
StatusOr<std::string_view> OpenEnvelope(EnvelopeKind kind, std::string_view bytes);

Status Malformed(EnvelopeKind kind, std::string_view cause);

}  // namespace starbit
