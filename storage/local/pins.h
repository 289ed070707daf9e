#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "storage/local/local_files.h"

namespace starbit {

// Makes pins: shared locks on the bytes of versions, which keep their files on disk. Each pin has
// a descriptor to itself, and a few idle ones are kept, so that a query opens no file. Thread-safe.
class Pins : public std::enable_shared_from_this<Pins> {
 public:
  explicit Pins(LocalFiles files) : files_(std::move(files)) {}

  // The lock lasts until the last copy of the result is gone.
  StatusOr<std::shared_ptr<LockFile>> Take(ByteRange versions);

 private:
  std::unique_ptr<LockFile> TakeIdle();
  void Release(std::unique_ptr<LockFile> file);

  const LocalFiles files_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<LockFile>> idle_;
};

}  // namespace starbit
