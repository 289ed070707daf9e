#pragma once

#include <span>

#include "base/file_system.h"

namespace starbit {

// Reads all `requests` from `fd` as io_uring batches. Returns false if the kernel forbids io_uring
// or any read failed or came short; the caller then uses pread, which also finds the cause.
bool ReadThroughRing(int fd, std::span<const ReadRequest> requests);

}  // namespace starbit
