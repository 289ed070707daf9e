#pragma once

// A path of the form s3://bucket/prefix names a database, or files to read, in an object store.
// docs/object-storage.md says where its endpoint and keys come from.

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "starbit/export.h"

namespace starbit {

struct Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token = {};
  // They are asked for again shortly before, and whenever the store refuses them.
  std::optional<std::chrono::system_clock::time_point> expires = {};
};

// Gives the keys to a bucket, or nullopt to leave that to the environment. Any thread may call it.
using CredentialsCallback =
    std::function<absl::StatusOr<std::optional<Credentials>>(std::string_view bucket)>;

// Must call `close`, which waits for a database's merges. Those may ask for keys, so it first gives
// up any lock that the callback needs, such as an interpreter's.
using AroundClose = void (*)(const std::function<void()>& close);

// For the whole process. Null removes it. Thread-safe.
STARBIT_EXPORT void SetCredentialsCallback(CredentialsCallback callback,
                                           AroundClose around_close = nullptr);

// Whether `path` starts with a scheme, as in "s3://", and so names no local file.
STARBIT_EXPORT bool IsUrl(std::string_view path);

}  // namespace starbit
