#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "storage/file_store.h"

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

// Passes the file to `consume`, in pieces. Ends in DataLoss unless it is as listed.
Status ReadAndVerify(FileStore& store, const FileRef& file,
                     absl::FunctionRef<Status(std::string_view)> consume);

}  // namespace starbit
