#include "storage/object/bucket.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <thread>
#include <utility>

#include "base/cancellation.h"
#include "base/fork.h"
#include "base/modules.h"
#include "storage/file_name.h"

namespace starbit {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = ObjectRequest::Kind;

constexpr uint64_t kPartBytes = uint64_t{8} << 20;
constexpr size_t kPartsAtOnce = 4;
// A store that has never answered is more likely misnamed than busy.
constexpr std::chrono::milliseconds kFirstContactTimeout{2000};

constinit std::atomic<ObjectClient*> replaced_client = nullptr;

PerProcess<std::unique_ptr<ObjectClient>>* NewClientSlot() {
  return new PerProcess<std::unique_ptr<ObjectClient>>();
}

StatusOr<ObjectClient*> Client() {
  if (ObjectClient* client = replaced_client) return client;
  auto& slot = *MadeOnce<NewClientSlot>();
  if (const auto* client = slot.Find()) return client->get();
  STARBIT_ASSIGN_OR_RETURN(
      const void* symbol,
      LoadModule({.title = "S3",
                  .file = "libstarbit_s3.so",
                  .variable = "STARBIT_S3_MODULE",
                  .symbol = kObjectClientSymbol,
                  .built_if = "where libcurl, OpenSSL and pugixml are installed"}));
  const DelayFork delay;
  return slot.Get(std::unique_ptr<ObjectClient>((*static_cast<const MakeObjectClient*>(symbol))()))
      .get();
}

bool IsPassing(const ObjectResponse& response) {
  const int status = response.status;
  return status == ObjectResponse::kNotSent || status == ObjectResponse::kNoAnswer ||
         status == 408 || status == 409 || status == 429 || (status >= 500 && status != 501) ||
         response.code == "RequestTimeout";
}

bool RefusesKeys(const ObjectResponse& response) {
  return response.status == 403 || response.code == "ExpiredToken";
}

}  // namespace

void ReplaceObjectClient(ObjectClient* client) { replaced_client = client; }

Status BackOff::Wait() {
  constexpr std::chrono::milliseconds kStep{10};
  const auto end = Clock::now() + bound_ * static_cast<int64_t>(NewRandomId() % 1000) / 1000;
  bound_ = std::min(2 * bound_, std::chrono::milliseconds(2000));
  while (Clock::now() < end && CancellationScope::Check().ok())
    std::this_thread::sleep_until(std::min(end, Clock::now() + kStep));
  return CancellationScope::Check();
}

StatusOr<std::shared_ptr<const FoundAccess>> Bucket::Access(bool afresh) {
  const auto soon = std::chrono::system_clock::now() + std::chrono::minutes(1);
  {
    const std::lock_guard lock(mutex_);
    if (!afresh && access_ != nullptr && access_->expires.value_or(soon) >= soon) return access_;
  }
  StatusOr<FoundAccess> found = FindAccess(url_.bucket);
  if (!found.ok()) return WithContext(found.status(), "no keys for " + url_.ToString());
  found->access.patience =
      std::max(std::chrono::ceil<std::chrono::seconds>(url_.timeout / 3), std::chrono::seconds(1));
  const std::lock_guard lock(mutex_);
  // A database must not move to another store while it is open.
  if (access_ != nullptr) found->access.endpoint = access_->access.endpoint;
  return access_ = std::make_shared<const FoundAccess>(*std::move(found));
}

Status Bucket::Failure(const ObjectRequest& request, const ObjectResponse& response) {
  const std::string_view action = request.kind == Kind::kGet      ? "read"
                                  : request.kind == Kind::kList   ? "list"
                                  : request.kind == Kind::kDelete ? "remove"
                                                                  : "write";
  const std::string cause =
      StrCat("cannot ", action, " s3://", url_.bucket, "/", request.key, ": ", response.message,
             response.code.empty() ? "" : StrCat(" (", response.code, ")"));
  if (IsPassing(response)) return Error(absl::StatusCode::kUnavailable, cause);
  // NotFound is kept for a missing object, which callers expect.
  if (response.status == 404 && response.code != "NoSuchBucket") return absl::NotFoundError(cause);
  if (!RefusesKeys(response)) return FailedPrecondition(cause);
  const std::lock_guard lock(mutex_);
  return Error(absl::StatusCode::kPermissionDenied, cause,
               Remedy(access_->access.access_key_id.empty()
                          ? "no keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                            "or AWS_PROFILE"
                          : ""));
}

StatusOr<std::vector<ObjectResponse>> Bucket::Try(std::span<const ObjectRequest> requests,
                                                  bool* may_have_landed) {
  STARBIT_ASSIGN_OR_RETURN(ObjectClient * client, Client());
  std::vector<ObjectResponse> responses(requests.size());
  std::vector<size_t> open(requests.size());
  std::iota(open.begin(), open.end(), 0);
  BackOff back_off;
  bool has_renewed = false;
  for (Clock::time_point last_success = Clock::now(); !open.empty();) {
    STARBIT_ASSIGN_OR_RETURN(const auto found, Access(/*afresh=*/false));
    std::vector<ObjectRequest> sent;
    sent.reserve(open.size());
    for (const size_t i : open) sent.push_back(requests[i]);
    std::vector<ObjectResponse> answers =
        client->Send(found->access, sent, [] { return CancellationScope::Check().ok(); });
    bool renews = false;
    for (size_t i = 0; i < open.size(); ++i) {
      const ObjectResponse& answer = responses[open[i]] = std::move(answers[i]);
      if (answer.status != ObjectResponse::kNotSent) has_answered_ = true;
      if (answer.ok()) last_success = Clock::now();
      if (may_have_landed != nullptr)
        *may_have_landed |= answer.status != ObjectResponse::kNotSent && IsPassing(answer);
      renews |= RefusesKeys(answer) && !has_renewed;
    }
    std::erase_if(open, [&](size_t i) {
      return !IsPassing(responses[i]) && !(renews && RefusesKeys(responses[i]));
    });
    if (renews) {
      has_renewed = true;
      STARBIT_RETURN_IF_ERROR(Access(/*afresh=*/true).status());
    } else if (!open.empty()) {
      STARBIT_RETURN_IF_ERROR(back_off.Wait());
      const auto timeout = has_answered_ ? url_.timeout : kFirstContactTimeout;
      if (Clock::now() - last_success > timeout) break;
    }
  }
  return responses;
}

StatusOr<std::vector<ObjectResponse>> Bucket::Run(std::span<const ObjectRequest> requests) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<ObjectResponse> responses, Try(requests));
  for (size_t i = 0; i < requests.size(); ++i) {
    if (!responses[i].ok()) return Failure(requests[i], responses[i]);
  }
  return responses;
}

StatusOr<ObjectResponse> Bucket::Run(const ObjectRequest& request) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<ObjectResponse> responses, Run(std::span(&request, 1)));
  return std::move(responses[0]);
}

StatusOr<bool> Bucket::IsObject() {
  if (url_.key.empty()) return false;
  const std::string key = url_.key.substr(0, url_.key.size() - 1);
  STARBIT_ASSIGN_OR_RETURN(const ObjectResponse page,
                           Run({.kind = Kind::kList, .key = key, .count = 1}));
  return !page.objects.empty() && page.objects[0].key == key;
}

StatusOr<std::vector<ObjectResponse>> Bucket::Get(std::span<const Range> ranges) {
  std::vector<ObjectRequest> requests;
  for (const Range& range : ranges)
    requests.push_back({Kind::kGet, url_.key + range.name, range.offset, range.bytes});
  return Run(requests);
}

StatusOr<ObjectResponse> Bucket::Get(const std::string& name) {
  return Run({Kind::kGet, url_.key + name});
}

StatusOr<Bucket::Listing> Bucket::List(std::string_view start, size_t most) {
  Listing listing;
  ObjectRequest request{.kind = Kind::kList, .key = StrCat(url_.key, start), .count = most};
  do {
    STARBIT_ASSIGN_OR_RETURN(ObjectResponse page, Run(request));
    if (request.token.empty()) listing.date = page.date;
    for (ObjectInfo& object : page.objects) {
      object.key.erase(0, url_.key.size());
      listing.objects.push_back(std::move(object));
    }
    request.token = std::move(page.token);
  } while (!request.token.empty() && (most == 0 || listing.objects.size() < most));
  return listing;
}

StatusOr<Bucket::Creation> Bucket::Create(const std::string& name, std::string_view bytes) {
  const ObjectRequest request{.kind = Kind::kCreate, .key = url_.key + name, .body = bytes};
  bool may_have_landed = false;
  const auto responses = Try({&request, 1}, &may_have_landed);
  if (responses.ok() && (*responses)[0].ok()) return Creation::kCreated;
  if (responses.ok() && (*responses)[0].status == 412) return Creation::kExists;
  const Status failure = responses.ok() ? Failure(request, (*responses)[0]) : responses.status();
  return may_have_landed ? absl::UnknownError(failure.message()) : failure;
}

Status Bucket::UploadParts(const std::string& name, const std::string& upload, ReadableFile& file,
                           uint64_t bytes) {
  const std::string key = url_.key + name;
  std::vector<std::string> tags;
  std::array<std::string, kPartsAtOnce> parts;
  for (uint64_t offset = 0; offset < bytes;) {
    std::vector<ObjectRequest> requests;
    for (std::string& part : parts) {
      if (offset == bytes) break;
      part.resize(std::min(kPartBytes, bytes - offset));
      STARBIT_RETURN_IF_ERROR(file.ReadAt(std::array{ReadRequest{offset, part}}));
      requests.push_back({Kind::kPutPart, key, offset / kPartBytes + 1, 0, part, upload});
      offset += part.size();
    }
    STARBIT_ASSIGN_OR_RETURN(const auto responses, Run(requests));
    for (const ObjectResponse& response : responses) tags.push_back(response.tag);
  }
  Status status =
      Run({.kind = Kind::kFinishUpload, .key = key, .token = upload, .part_tags = tags}).status();
  if (!absl::IsNotFound(status)) return status;
  // An earlier attempt may have finished it.
  const auto first = Get(std::array{Range{name, 0, 1}});
  return first.ok() && (*first)[0].object_bytes == bytes ? OkStatus() : status;
}

Status Bucket::Upload(const std::string& name, ReadableFile& file, uint64_t bytes) {
  const std::string key = url_.key + name;
  if (bytes <= kPartBytes) {
    std::string all(bytes, '\0');
    STARBIT_RETURN_IF_ERROR(file.ReadAt(std::array{ReadRequest{0, all}}));
    return Run({.kind = Kind::kPut, .key = key, .body = all}).status();
  }
  STARBIT_ASSIGN_OR_RETURN(const ObjectResponse started, Run({Kind::kStartUpload, key}));
  Status status = UploadParts(name, started.token, file, bytes);
  if (status.ok() || absl::IsUnavailable(status)) return status;
  const Cancellation brief(nullptr, std::chrono::seconds(1));
  const CancellationScope scope(brief);
  Run({.kind = Kind::kAbortUpload, .key = key, .token = started.token}).IgnoreError();
  return status;
}

Status Bucket::Remove(std::span<const std::string> names) {
  std::vector<ObjectRequest> requests;
  for (const std::string& name : names) requests.push_back({Kind::kDelete, url_.key + name});
  STARBIT_ASSIGN_OR_RETURN(const std::vector<ObjectResponse> responses, Try(requests));
  for (size_t i = 0; i < requests.size(); ++i) {
    if (!responses[i].ok() && responses[i].status != 404) return Failure(requests[i], responses[i]);
  }
  return OkStatus();
}

}  // namespace starbit
