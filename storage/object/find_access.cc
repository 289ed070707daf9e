#include "storage/object/find_access.h"

#include <simdjson.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>

#include "base/command.h"
#include "base/fork.h"
#include "starbit/object_storage.h"

namespace starbit {
namespace {

using Profile = std::map<std::string, std::string>;

constinit std::atomic<AroundClose> wrapper_of_close = nullptr;

std::shared_ptr<const CredentialsCallback> NoCallback() { return nullptr; }

std::string Variable(const char* name, std::string_view otherwise = "") {
  const std::string value(
      absl::StripAsciiWhitespace(absl::NullSafeStringView(secure_getenv(name))));
  return value.empty() ? std::string(otherwise) : value;
}

// Adds the settings of one section of an INI file. Returns whether it has that section.
bool ReadSection(const std::string& path, const std::string& section, Profile& profile) {
  std::ifstream file(path);
  bool is_found = false;
  bool is_inside = false;
  for (std::string line; std::getline(file, line);) {
    const absl::string_view text =
        absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xEF\xBB\xBF"));
    if (!text.empty() && text[0] == '[') {
      is_inside = absl::StripAsciiWhitespace(text.substr(1, text.find(']') - 1)) == section;
      is_found |= is_inside;
    } else if (const size_t equals = text.find('='); is_inside && equals != text.npos) {
      profile[absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(0, equals)))] =
          std::string(absl::StripAsciiWhitespace(text.substr(equals + 1)));
    }
  }
  return is_found;
}

StatusOr<Profile> ReadProfile() {
  const std::string name = Variable("AWS_PROFILE", "default");
  const std::string folder = Variable("HOME") + "/.aws/";
  const std::string config = Variable("AWS_CONFIG_FILE", folder + "config");
  const std::string keys = Variable("AWS_SHARED_CREDENTIALS_FILE", folder + "credentials");
  Profile profile;
  bool is_found = name == "default";
  if (is_found) ReadSection(config, name, profile);
  is_found |= ReadSection(config, "profile " + name, profile);
  is_found |= ReadSection(keys, name, profile);
  if (is_found) return profile;
  return FailedPrecondition("AWS_PROFILE is ", QuoteString(name), ", which is in neither ", config,
                            " nor ", keys);
}

StatusOr<Credentials> RunCredentialProcess(const std::string& command) {
  STARBIT_ASSIGN_OR_RETURN(const std::string output,
                           OutputOfCommand(command, "the credential_process"));
  simdjson::dom::parser parser;
  const auto document = parser.parse(output);
  const auto text = [&](const char* name) {
    std::string_view value;
    return std::string(document[name].get(value) == simdjson::SUCCESS ? value : "");
  };
  Credentials keys{text("AccessKeyId"), text("SecretAccessKey"), text("SessionToken")};
  if (keys.access_key_id.empty())
    return FailedPrecondition("the credential_process has not printed JSON with an AccessKeyId");
  if (absl::Time time; absl::ParseTime(absl::RFC3339_full, text("Expiration"), &time, nullptr))
    keys.expires = absl::ToChronoTime(time);
  return keys;
}

StatusOr<Credentials> FindKeys(const std::string& bucket, Profile& profile) {
  const std::shared_ptr<const CredentialsCallback> callback = [] {
    const DelayFork delay;
    return MadeOnce<NoCallback>();
  }();
  if (callback != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(std::optional<Credentials> keys, (*callback)(bucket));
    if (keys) return *std::move(keys);
  }
  for (Credentials keys :
       {Credentials{Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
                    Variable("AWS_SESSION_TOKEN")},
        Credentials{profile["aws_access_key_id"], profile["aws_secret_access_key"],
                    profile["aws_session_token"]}}) {
    if (!keys.access_key_id.empty()) return keys;
  }
  if (!profile["credential_process"].empty())
    return RunCredentialProcess(profile["credential_process"]);
  for (const char* setting : {"role_arn", "sso_session", "sso_start_url"}) {
    if (!profile.contains(setting)) continue;
    return FailedPrecondition(
        "the profile has ", setting, ", which is not supported",
        Remedy("use one whose credential_process is `aws configure export-credentials --profile "
               "NAME`"));
  }
  return Credentials();
}

}  // namespace

void RunClose(const std::function<void()>& close) {
  const AroundClose around = wrapper_of_close;
  around != nullptr ? around(close) : close();
}

void SetCredentialsCallback(CredentialsCallback callback, AroundClose around_close) {
  // It stays for a call of the old callback that is under way.
  if (around_close != nullptr) wrapper_of_close = around_close;
  auto shared =
      callback ? std::make_shared<const CredentialsCallback>(std::move(callback)) : nullptr;
  const DelayFork delay;
  MadeOnce<NoCallback>().swap(shared);
}

StatusOr<FoundAccess> FindAccess(const std::string& bucket) {
  STARBIT_ASSIGN_OR_RETURN(Profile profile, ReadProfile());
  STARBIT_ASSIGN_OR_RETURN(Credentials keys, FindKeys(bucket, profile));
  if (!keys.access_key_id.empty() && keys.secret_access_key.empty())
    return FailedPrecondition("there is an access key id, but no secret access key");
  profile.try_emplace("region", "us-east-1");
  ObjectAccess access{
      .endpoint =
          Variable("AWS_ENDPOINT_URL_S3", Variable("AWS_ENDPOINT_URL", profile["endpoint_url"])),
      .region = Variable("AWS_REGION", Variable("AWS_DEFAULT_REGION", profile["region"])),
      .bucket = bucket,
      .access_key_id = std::move(keys.access_key_id),
      .secret_access_key = std::move(keys.secret_access_key),
      .session_token = std::move(keys.session_token),
      .ca_bundle = Variable("AWS_CA_BUNDLE", profile["ca_bundle"])};
  // They go into headers.
  if (std::ranges::any_of(access.region + access.access_key_id + access.session_token,
                          [](char c) { return !absl::ascii_isgraph(c); })) {
    return FailedPrecondition("the region, key id or session token holds a space or line break");
  }
  return FoundAccess{std::move(access), keys.expires};
}

}  // namespace starbit
