#pragma once

// An object store in memory, which stands in for the real one while it lives.

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "storage/block.h"
#include "storage/object/bucket.h"
#include "tests/temp_directory.h"

namespace starbit {

class FakeObjectStore final : public ObjectClient {
 public:
  using Kind = ObjectRequest::Kind;
  enum class Fault : uint8_t {
    kNone,
    kFailed,   // It has no effect, and gets a 503.
    kLost,     // It has its effect, and no answer.
    kDelayed,  // It gets no answer, and has its effect at LandDelayed.
    kDenied,
  };

  FakeObjectStore() {
    ReplaceObjectClient(this);
    SetVariable("XDG_CACHE_HOME", home.PathOf("cache"));
    SetVariable("HOME", home.PathOf(""));
    for (const char* name :
         {"AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_CONFIG_FILE", "AWS_REGION", "AWS_DEFAULT_REGION",
          "AWS_SHARED_CREDENTIALS_FILE", "AWS_SESSION_TOKEN"}) {
      SetVariable(name, "");
    }
  }
  FakeObjectStore(const FakeObjectStore&) = delete;
  FakeObjectStore& operator=(const FakeObjectStore&) = delete;
  // NOLINTBEGIN(concurrency-mt-unsafe): no database is open at these times.
  ~FakeObjectStore() override {
    ReplaceObjectClient(nullptr);
    for (const auto& [name, value] : variables_) setenv(name.c_str(), value.c_str(), 1);
  }

  void SetVariable(const char* name, const std::string& value) {
    const char* old = getenv(name);
    variables_.try_emplace(name, old != nullptr ? old : "");
    setenv(name, value.c_str(), 1);
  }
  // NOLINTEND(concurrency-mt-unsafe)

  std::vector<ObjectResponse> Send(const ObjectAccess& access, std::span<const ObjectRequest> sent,
                                   const std::function<bool()>& /*may_go_on*/) override {
    std::vector<ObjectResponse> responses;
    for (const ObjectRequest& request : sent) {
      const Fault fault = fault_of ? fault_of(request, access) : Fault::kNone;
      const std::lock_guard lock(mutex_);
      ++requests;
      ObjectResponse& response = responses.emplace_back(ObjectResponse{ObjectResponse::kNoAnswer});
      if (fault == Fault::kNone) response = Answer(request);
      if (fault == Fault::kFailed) response = {503, "SlowDown", "Please reduce your request rate"};
      if (fault == Fault::kDenied) response = {403, "AccessDenied", "Access Denied"};
      if (fault == Fault::kLost) Answer(request);
      if (fault == Fault::kDelayed && request.part_tags.empty())
        delayed_.emplace_back(request, request.body);
    }
    return responses;
  }

  void LandDelayed() {
    const std::lock_guard lock(mutex_);
    for (auto& [request, body] : delayed_) {
      request.body = body;
      Answer(request);
    }
    delayed_.clear();
  }

  void PassTime(std::chrono::seconds time) {
    const std::lock_guard lock(mutex_);
    now_ += time;
  }

  void Put(const std::string& key, std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    Answer({.kind = Kind::kPut, .key = key, .body = bytes});
  }

  void FlipBit(const std::string& key, double share_before) {
    const std::lock_guard lock(mutex_);
    std::string& bytes = objects_.at(key).bytes;
    bytes[static_cast<size_t>(share_before * static_cast<double>(bytes.size() - 1))] ^= 1;
  }

  void Remove(const std::string& key) {
    const std::lock_guard lock(mutex_);
    objects_.erase(key);
  }

  std::vector<std::string> Keys(const std::string& start) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> keys;
    for (const auto& [key, object] : objects_) {
      if (key.starts_with(start)) keys.push_back(key);
    }
    return keys;
  }

  const TempDirectory home;
  std::atomic<int> requests = 0;
  bool ignores_conditions = false;
  // Called before each request, which it may hold up.
  std::function<Fault(const ObjectRequest&, const ObjectAccess&)> fault_of;

 private:
  static constexpr size_t kPageKeys = 7;

  struct Object {
    std::string bytes;
    std::string tag;
    StoreTime written;
  };

  ObjectResponse Store(const std::string& key, std::string_view bytes) {
    objects_[key] = {std::string(bytes), std::to_string(Checksum(bytes)), now_};
    return {.status = 200, .tag = objects_[key].tag};
  }

  ObjectResponse List(const ObjectRequest& request) const {
    ObjectResponse page{.status = 200, .date = now_};
    for (auto next = objects_.lower_bound(std::max(request.key, request.token));
         next != objects_.end() && next->first.starts_with(request.key); ++next) {
      if (page.objects.size() == (request.count == 0 ? kPageKeys : request.count)) {
        page.token = next->first;
        break;
      }
      const auto& [bytes, tag, written] = next->second;
      page.objects.push_back({next->first, bytes.size(), tag, written});
    }
    return page;
  }

  ObjectResponse Answer(const ObjectRequest& request) {
    const auto found = objects_.find(request.key);
    switch (request.kind) {
      case Kind::kGet: {
        if (found == objects_.end()) return {404, "NoSuchKey", "There is no such key"};
        const std::string& bytes = found->second.bytes;
        if (request.offset >= bytes.size()) return {416, "InvalidRange", "The range is beyond it"};
        return {
            .status = 200,
            .body = bytes.substr(request.offset, request.count == 0 ? bytes.size() : request.count),
            .tag = found->second.tag,
            .object_bytes = bytes.size()};
      }
      case Kind::kCreate:
        if (found != objects_.end() && !ignores_conditions) return {412, "PreconditionFailed"};
        return Store(request.key, request.body);
      case Kind::kPut:
        return Store(request.key, request.body);
      case Kind::kList:
        return List(request);
      case Kind::kDelete:
        objects_.erase(request.key);
        break;
      case Kind::kStartUpload:
        return {.status = 200, .token = std::to_string(requests)};
      case Kind::kPutPart:
        uploads_[request.token][request.offset] = request.body;
        break;
      case Kind::kAbortUpload:
        uploads_.erase(request.token);
        break;
      case Kind::kFinishUpload: {
        const auto upload = uploads_.extract(request.token);
        if (upload.empty()) return {404, "NoSuchUpload"};
        std::string bytes;
        for (const auto& [number, part] : upload.mapped()) bytes += part;
        return Store(request.key, bytes);
      }
    }
    return {200};
  }

  std::mutex mutex_;
  StoreTime now_{std::chrono::hours(500'000)};
  std::map<std::string, Object> objects_;
  std::map<std::string, std::map<uint64_t, std::string>> uploads_;
  std::vector<std::pair<ObjectRequest, std::string>> delayed_;
  std::map<std::string, std::string> variables_;  // As they were.
};

}  // namespace starbit
