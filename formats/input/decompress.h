#pragma once

#include <string>
#include <string_view>

#include "formats/input/byte_source.h"

namespace starbit {

// The contents of all gzip members, or all Zstandard or LZ4 frames, of `source`, if `magic`, its
// first bytes, shows one of those. Otherwise `source` itself. A cut or corrupt stream is DataLoss.
StatusOr<ByteSourcePtr> Decompressed(ByteSourcePtr source, std::string_view magic,
                                     const std::string& name);

}  // namespace starbit
