#pragma once

// One attempt at each of some requests to an object store. modules/s3 implements it over HTTP, and
// the tests in memory. It uses the standard library alone, as the module links nothing of ours.

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace starbit {

// The store's own clock.
using StoreTime = std::chrono::sys_seconds;

struct ObjectAccess {
  std::string endpoint;  // Empty for Amazon's.
  std::string region;
  std::string bucket;
  std::string access_key_id;  // Empty for a public bucket.
  std::string secret_access_key;
  std::string session_token;
  std::string ca_bundle;            // Empty for the system's.
  std::chrono::seconds patience{};  // An attempt ends when nothing has moved for so long.
};

struct ObjectRequest {
  enum class Kind : uint8_t {
    kGet,
    kPut,
    kCreate,  // A put that fails with 412 if the key exists.
    kDelete,
    kList,
    kStartUpload,
    kPutPart,
    kFinishUpload,
    kAbortUpload,
  };

  Kind kind = Kind::kGet;
  std::string key;      // For a listing, what its keys start with.
  uint64_t offset = 0;  // The first byte to get, or the number of a part.
  uint64_t count = 0;   // Of bytes to get, or keys to list. 0: all, or a full page.
  std::string_view body = {};
  std::string token = {};  // Where a listing goes on, or the id of an upload.
  std::span<const std::string> part_tags = {};
};

struct ObjectInfo {
  std::string key;
  uint64_t bytes = 0;
  std::string tag;  // Changes with the contents.
  StoreTime written;
};

struct ObjectResponse {
  static constexpr int kNotSent = 0;   // No connection was made.
  static constexpr int kNoAnswer = 1;  // The request may have had its effect, or may have it yet.
  static constexpr int kUnusable = 2;  // The endpoint is malformed or not trusted.

  bool ok() const { return status / 100 == 2; }

  int status = kNotSent;  // One of the above, or HTTP's.
  std::string code = {};  // Of an error, such as "NoSuchKey".
  std::string message = {};
  std::string body = {};
  std::string tag = {};
  uint64_t object_bytes = 0;  // Of the whole object, after a get.
  std::vector<ObjectInfo> objects = {};
  std::string token = {};  // As in the request that would follow.
  StoreTime date = {};
};

// Thread-safe. It serves only the process that made it.
class ObjectClient {
 public:
  virtual ~ObjectClient() = default;

  // Sends them side by side. Once `may_go_on` returns false, the rest get kNoAnswer.
  virtual std::vector<ObjectResponse> Send(const ObjectAccess& access,
                                           std::span<const ObjectRequest> requests,
                                           const std::function<bool()>& may_go_on) = 0;
};

// What the module exports. The caller owns the result.
using MakeObjectClient = ObjectClient* (*)();
inline constexpr const char* kObjectClientSymbol = "starbit_make_object_client_1";

}  // namespace starbit
