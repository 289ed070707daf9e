#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "starbit/object_storage.h"

namespace starbit {

// s3://bucket/key, and for a database also ?name=value&...
struct ObjectUrl {
  static StatusOr<ObjectUrl> OfFile(std::string_view url);
  // Its key is empty, or ends with a slash.
  static StatusOr<ObjectUrl> OfDatabase(std::string_view url);

  // The URL of what lies at `name` below it, without options.
  std::string Below(std::string_view name) const { return StrCat("s3://", bucket, "/", key, name); }
  std::string ToString() const;

  std::string bucket;
  std::string key;

  // How long a version stays readable after the next one was committed.
  std::chrono::milliseconds retention = std::chrono::hours(6);
  // How long ago a reader may have asked for the newest version, and not ask again.
  std::chrono::milliseconds max_age{0};
  // How long a request is tried.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  uint64_t disk_cache_bytes = uint64_t{10} << 30;
};

}  // namespace starbit
