#pragma once

// Users' files in an object store.

#include <memory>
#include <string>
#include <vector>

#include "storage/object/bucket.h"

namespace starbit {

// The URLs of the objects that `url` stands for, by the rules of ExpandGlobs.
StatusOr<std::vector<std::string>> ExpandUrl(const std::string& url);

// Reads one object from its start to its end.
class ObjectReader {
 public:
  static StatusOr<ObjectReader> Open(const std::string& url);

  // Empty at the end. An error if the object has changed since it was opened.
  StatusOr<std::string> Next();

 private:
  std::unique_ptr<Bucket> bucket_;
  ObjectInfo object_;
  uint64_t position_ = 0;
};

}  // namespace starbit
