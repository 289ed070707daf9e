#include "formats/input/objects.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <utility>

#include <absl/strings/str_split.h>

#include "formats/input/globs.h"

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

StatusOr<std::vector<std::string>> ExpandUrl(const std::string& url) {
  STARBIT_ASSIGN_OR_RETURN(const ObjectUrl parsed, ObjectUrl::OfFile(url));
  const std::string& key = parsed.key;
  Bucket bucket({.bucket = parsed.bucket});
  STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing first, bucket.List(key, 1));
  if (!first.objects.empty() && first.objects[0].key == key && !key.ends_with('/'))
    return std::vector{url};

  const size_t glob = key.find_first_of("*?[");
  const std::string start = glob != std::string::npos           ? key.substr(0, glob)
                            : key.empty() || key.ends_with('/') ? key
                                                                : key + "/";
  STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing listing, bucket.List(start));
  const std::vector<std::string> pattern = absl::StrSplit(key, '/');
  std::vector<std::string> urls;
  for (const ObjectInfo& object : listing.objects) {
    const std::vector<std::string> names = absl::StrSplit(object.key, '/');
    const std::string below = "/" + object.key.substr(start.size());
    if (glob == std::string::npos && below.starts_with("/_delta_log/")) return DeltaTableError(url);
    const bool is_wanted = glob != std::string::npos ? MatchesGlob(pattern, names)
                                                     : below.find("/.") == std::string::npos &&
                                                           below.find("/_") == std::string::npos;
    if (is_wanted && !object.key.ends_with('/')) urls.push_back(bucket.url().Below(object.key));
  }
  if (urls.empty()) return absl::NotFoundError(StrCat("no file matches ", url));
  return urls;
}

StatusOr<ObjectReader> ObjectReader::Open(const std::string& url) {
  STARBIT_ASSIGN_OR_RETURN(const ObjectUrl parsed, ObjectUrl::OfFile(url));
  ObjectReader reader;
  reader.bucket_ = std::make_unique<Bucket>(ObjectUrl{.bucket = parsed.bucket});
  STARBIT_ASSIGN_OR_RETURN(Bucket::Listing listing, reader.bucket_->List(parsed.key, 1));
  if (listing.objects.empty() || listing.objects[0].key != parsed.key)
    return absl::NotFoundError(StrCat("cannot open ", url, ": there is no such object"));
  reader.object_ = std::move(listing.objects[0]);
  return reader;
}

StatusOr<std::string> ObjectReader::Next() {
  constexpr uint64_t kRangeBytes = uint64_t{2} << 20;
  constexpr size_t kRangesAtOnce = 8;
  std::vector<Bucket::Range> ranges;
  while (position_ < object_.bytes && ranges.size() < kRangesAtOnce) {
    ranges.push_back({object_.key, position_, std::min(kRangeBytes, object_.bytes - position_)});
    position_ += ranges.back().bytes;
  }
  STARBIT_ASSIGN_OR_RETURN(const std::vector<ObjectResponse> responses, bucket_->Get(ranges));
  std::string bytes;
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (responses[i].tag != object_.tag || responses[i].body.size() != ranges[i].bytes)
      return FailedPrecondition(bucket_->url().Below(object_.key),
                                " has changed while it was read");
    bytes += responses[i].body;
  }
  return bytes;
}

}  // namespace starbit
