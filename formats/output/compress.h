#pragma once

#include <string>

#include "formats/file_options.h"

namespace starbit {

// `text` as one gzip member or one Zstandard or LZ4 frame, with a checksum. A file may hold any
// number of them, so its pieces are compressed in parallel. Requires: not kSnappy.
std::string CompressFrame(std::string text, Compression compression);

}  // namespace starbit
