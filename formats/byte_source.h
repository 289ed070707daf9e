#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/cancellation.h"
#include "base/file_system.h"

namespace starbit {

// Bytes that are read once, in order, by one thread at a time. Errors name the input.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `target` and returns its size, or less only at the end of the input.
  virtual StatusOr<size_t> Read(std::span<char> target) = 0;
};

// How messages refer to the input at `path`.
std::string InputName(const std::string& path);

// Opens a text file, or standard input for "-". Its first bytes tell whether it is compressed.
// `cancellation` ends a wait for standard input, and must outlive the source.
StatusOr<std::unique_ptr<ByteSource>> OpenTextInput(FileSystem& file_system,
                                                    const std::string& path,
                                                    const Cancellation& cancellation);

}  // namespace starbit
