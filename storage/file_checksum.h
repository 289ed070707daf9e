#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/file_system.h"
#include "storage/manifest.h"

struct XXH3_state_s;

namespace starbit {

// FileRef::checksum, computed piece by piece.
class FileChecksum {
 public:
  FileChecksum();

  void Add(std::string_view bytes);
  uint64_t value() const;

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

// Passes the file at `path` to `consume`, in pieces. Ends in DataLoss unless it is `file`.
Status ReadAndVerify(FileSystem& file_system, const std::string& path, const FileRef& file,
                     absl::FunctionRef<Status(std::string_view)> consume);

}  // namespace starbit
