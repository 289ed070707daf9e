#include "storage/object/object_url.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "base/amounts.h"

namespace starbit {
namespace {

Status SetOption(ObjectUrl& url, const std::string& name, const std::string& value) {
  if (name == "disk_cache") {
    const std::optional<uint64_t> bytes = value == "0" ? 0 : ParseBytes(value);
    if (!bytes) return InvalidArgument("disk_cache takes a size, such as 20GB");
    url.disk_cache_bytes = *bytes;
    return OkStatus();
  }
  std::chrono::milliseconds* target = name == "retention" ? &url.retention
                                      : name == "max_age" ? &url.max_age
                                      : name == "timeout" ? &url.timeout
                                                          : nullptr;
  if (target == nullptr) {
    return InvalidArgument("an s3:// path has no option ", QuoteString(name),
                           Remedy("there are retention, max_age, timeout and disk_cache"));
  }
  const std::optional<uint64_t> micros = value == "0" ? 0 : ParseMicroseconds(value);
  if (!micros) return InvalidArgument(name, " takes a time, such as 500ms, 30s or 2h");
  *target = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::microseconds(*micros));
  return OkStatus();
}

}  // namespace

bool IsUrl(std::string_view path) {
  while (path.starts_with(' ')) path.remove_prefix(1);
  const std::string_view scheme = path.substr(0, path.find("://"));
  const auto is_of_scheme = [](char c) {
    return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.';
  };
  // A library for paths may have made one slash of the two.
  return path.starts_with("s3:/") || (scheme.size() < path.size() && absl::ascii_isalnum(path[0]) &&
                                      std::ranges::all_of(scheme, is_of_scheme));
}

// Its errors do not repeat the URL, in case somebody has put a key into it.
StatusOr<ObjectUrl> ObjectUrl::OfFile(std::string_view url) {
  constexpr std::string_view kScheme = "s3://";
  if (!absl::StartsWithIgnoreCase(ToAbsl(url), ToAbsl(kScheme))) {
    if (url.starts_with(' ')) return InvalidArgument("the URL starts with a space");
    if (url.starts_with("s3:/")) {
      return InvalidArgument("s3:/ lacks a slash",
                             Remedy("give the URL as text, or write ./s3:/ for a local folder"));
    }
    return InvalidArgument("the scheme ", url.substr(0, url.find(':')), ":// is not supported",
                           Remedy("give a local path, or one that starts with s3://"));
  }
  url.remove_prefix(kScheme.size());
  const std::string_view bucket = url.substr(0, url.find('/'));
  const auto is_of_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_';
  };
  if (bucket.empty() || !absl::ascii_isalnum(bucket[0]) ||
      !std::ranges::all_of(bucket, is_of_name)) {
    return InvalidArgument("s3:// must be followed by the name of a bucket",
                           Remedy("the endpoint and keys come from the AWS_ variables"));
  }
  return ObjectUrl{std::string(bucket),
                   std::string(url.substr(std::min(bucket.size() + 1, url.size())))};
}

StatusOr<ObjectUrl> ObjectUrl::OfDatabase(std::string_view url) {
  const std::pair<std::string, std::string> halves =
      absl::StrSplit(ToAbsl(url), absl::MaxSplits('?', 1));
  STARBIT_ASSIGN_OR_RETURN(ObjectUrl parsed, OfFile(halves.first));
  while (parsed.key.ends_with('/')) parsed.key.pop_back();
  if (!parsed.key.empty()) parsed.key += '/';
  // Stores and proxies disagree on what these mean.
  for (const char* folder : {"//", "/./", "/../"}) {
    if (absl::StrContains("/" + parsed.key, folder))
      return InvalidArgument("the prefix of a database cannot hold ", folder);
  }
  for (const absl::string_view option : absl::StrSplit(halves.second, '&', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> named =
        absl::StrSplit(option, absl::MaxSplits('=', 1));
    STARBIT_RETURN_IF_ERROR(SetOption(parsed, named.first, named.second));
  }
  if (parsed.max_age > parsed.retention)
    return InvalidArgument("max_age cannot be longer than retention");
  return parsed;
}

std::string ObjectUrl::ToString() const {
  std::string text = Below("");
  if (text.ends_with('/')) text.pop_back();
  return text;
}

}  // namespace starbit
