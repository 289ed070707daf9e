#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/byte_source.h"

namespace starbit {

inline constexpr std::string_view kGzipMagic = "\x1F\x8B";

// The contents of all gzip members in `compressed`. A cut or corrupt stream is DataLoss.
std::unique_ptr<ByteSource> Gunzip(std::unique_ptr<ByteSource> compressed, std::string name);

}  // namespace starbit
