#include "formats/input/objects.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <utility>

#include <absl/strings/str_split.h>

#include "formats/input/globs.h"
#include "storage/object/bucket.h"

namespace starbit {
namespace {

using Names = std::span<const std::string>;

bool MatchesGlob(Names pattern, Names names) {
  if (pattern.empty() || names.empty()) return pattern.empty() && names.empty();
  if (fnmatch(pattern[0].c_str(), names[0].c_str(), FNM_PERIOD) == 0 &&
      MatchesGlob(pattern.subspan(1), names.subspan(1))) {
    return true;
  }
  return pattern[0].starts_with("**") &&
         ((pattern[0] == "**" && MatchesGlob(pattern.subspan(1), names)) ||
          (!names[0].starts_with('.') && MatchesGlob(pattern, names.subspan(1))));
}

}  // namespace

StatusOr<std::vector<std::string>> ObjectInputs::Expand(const std::string& url) {
  STARBIT_ASSIGN_OR_RETURN(const ObjectUrl parsed, ObjectUrl::OfFile(url));
  const std::string& key = parsed.key;
  std::shared_ptr<Bucket>& bucket = buckets_[parsed.bucket];
  if (bucket == nullptr) bucket = std::make_shared<Bucket>(ObjectUrl{.bucket = parsed.bucket});
  STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing first, bucket->List(key, 1));
  if (!first.objects.empty() && first.objects[0].key == key && !key.ends_with('/')) {
    inputs_.push_back({url, bucket, first.objects[0]});
    return std::vector{url};
  }

  const size_t glob = key.find_first_of("*?[");
  const std::string start = glob != std::string::npos           ? key.substr(0, glob)
                            : key.empty() || key.ends_with('/') ? key
                                                                : key + "/";
  STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing listing, bucket->List(start));
  const std::vector<std::string> pattern = absl::StrSplit(key, '/');
  std::vector<std::string> urls;
  for (const ObjectInfo& object : listing.objects) {
    const std::vector<std::string> names = absl::StrSplit(object.key, '/');
    const std::string below = "/" + object.key.substr(start.size());
    if (glob == std::string::npos && below.starts_with("/_delta_log/")) return DeltaTableError(url);
    const bool is_wanted = glob != std::string::npos ? MatchesGlob(pattern, names)
                                                     : below.find("/.") == std::string::npos &&
                                                           below.find("/_") == std::string::npos;
    if (!is_wanted || object.key.ends_with('/')) continue;
    inputs_.push_back({urls.emplace_back(bucket->url().Below(object.key)), bucket, object});
  }
  if (urls.empty()) return absl::NotFoundError(StrCat("no file matches ", url));
  return urls;
}

void ObjectInputs::Open(const std::string& url) {
  do {
    STARBIT_ASSERT(opened_ < inputs_.size());
  } while (inputs_[opened_++].url != url);
}

StatusOr<std::string> ObjectInputs::Next() {
  Input& input = inputs_[opened_ - 1];
  if (input.unread.empty() && input.requested_bytes < input.object.bytes)
    STARBIT_RETURN_IF_ERROR(Fetch());
  return std::exchange(input.unread, {});
}

Status ObjectInputs::Fetch() {
  constexpr uint64_t kRangeBytes = uint64_t{2} << 20;
  constexpr uint64_t kBytesAtOnce = uint64_t{16} << 20;
  constexpr size_t kRangesAtOnce = 32;
  const std::span<Input> waiting = std::span(inputs_).subspan(opened_ - 1);
  std::vector<Bucket::Range> ranges;
  std::vector<Input*> owners;
  uint64_t total = 0;
  const auto has_room = [&] { return total < kBytesAtOnce && ranges.size() < kRangesAtOnce; };
  for (Input& input : waiting) {
    if (!has_room() || input.bucket != waiting[0].bucket) break;
    while (has_room() && input.requested_bytes < input.object.bytes) {
      const uint64_t bytes = std::min(kRangeBytes, input.object.bytes - input.requested_bytes);
      ranges.push_back({input.object.key, input.requested_bytes, bytes});
      owners.push_back(&input);
      input.requested_bytes += bytes;
      total += bytes;
    }
  }
  STARBIT_ASSIGN_OR_RETURN(const auto responses, waiting[0].bucket->Get(ranges));
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (responses[i].tag != owners[i]->object.tag || responses[i].body.size() != ranges[i].bytes)
      return FailedPrecondition(owners[i]->url, " has changed while it was read");
    owners[i]->unread += responses[i].body;
  }
  return OkStatus();
}

}  // namespace starbit
