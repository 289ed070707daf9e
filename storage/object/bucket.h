#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "storage/object/find_access.h"
#include "storage/object/object_url.h"

namespace starbit {

// Tests put a store in memory here. Null is the real one.
void ReplaceObjectClient(ObjectClient* client);

// Sleeps a random time, whose bound doubles from call to call.
class BackOff {
 public:
  // Fails once the statement must stop.
  Status Wait();

 private:
  std::chrono::milliseconds bound_{10};
};

// The objects below a URL, by their names there. What fails in passing is tried again, until the
// URL's timeout or the end of the thread's CancellationScope. Thread-safe.
class Bucket {
 public:
  struct Range {
    std::string name;
    uint64_t offset = 0;
    uint64_t bytes = 0;  // 0: all of it.
  };
  struct Listing {
    std::vector<ObjectInfo> objects;  // By name.
    StoreTime date;
  };
  enum class Creation : uint8_t {
    kCreated,
    kExists,  // Perhaps through an earlier attempt of this call.
  };

  explicit Bucket(ObjectUrl url) : url_(std::move(url)) {}

  const ObjectUrl& url() const { return url_; }

  // Says that what was read before now may no longer stand in for asking the store.
  void NoteOutdated() { outdated_at_ = std::chrono::steady_clock::now(); }
  std::chrono::steady_clock::time_point outdated_at() const { return outdated_at_; }

  // Whether the URL itself, without its last slash, names an object.
  StatusOr<bool> IsObject();
  // NotFound if one is missing. A range is cut at the end of its object.
  StatusOr<std::vector<ObjectResponse>> Get(std::span<const Range> ranges);
  StatusOr<ObjectResponse> Get(const std::string& name);
  // The first `most` whose names start so, or with 0 all.
  StatusOr<Listing> List(std::string_view start, size_t most = 0);

  // Unknown if the object may have been created, or may be yet.
  StatusOr<Creation> Create(const std::string& name, std::string_view bytes);
  Status Upload(const std::string& name, ReadableFile& file, uint64_t bytes);
  Status Remove(std::span<const std::string> names);

 private:
  // The last response to each, or an error if the keys or the time ran out. `may_have_landed` is
  // set if some attempt's effect is unknown.
  StatusOr<std::vector<ObjectResponse>> Try(std::span<const ObjectRequest> requests,
                                            bool* may_have_landed = nullptr);
  // Likewise, but all must succeed.
  StatusOr<std::vector<ObjectResponse>> Run(std::span<const ObjectRequest> requests);
  StatusOr<ObjectResponse> Run(const ObjectRequest& request);
  Status UploadParts(const std::string& name, const std::string& upload, ReadableFile& file,
                     uint64_t bytes);
  StatusOr<std::shared_ptr<const FoundAccess>> Access(bool afresh);
  Status Failure(const ObjectRequest& request, const ObjectResponse& response);

  const ObjectUrl url_;
  std::atomic<bool> has_answered_ = false;
  std::atomic<std::chrono::steady_clock::time_point> outdated_at_{};
  std::mutex mutex_;
  std::shared_ptr<const FoundAccess> access_;
};

}  // namespace starbit
