#include "modules/s3/signature.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>
#include <ctime>

namespace starbit::s3 {
namespace {

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string Hex(std::string_view bytes, std::string_view digits = "0123456789abcdef") {
  std::string text;
  for (const unsigned char byte : bytes) text += {digits[byte >> 4], digits[byte & 15]};
  return text;
}

std::string HexDigest(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(Unsigned(bytes), bytes.size(), digest.data());
  return Hex(std::string(digest.begin(), digest.end()));
}

std::string Hmac(std::string_view key, std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Unsigned(bytes), bytes.size(),
       digest.data(), nullptr);
  return {digest.begin(), digest.end()};
}

std::string Now() {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &fields))};
}

}  // namespace

Dialect DialectOf(std::string_view host) {
  if (host == "storage.googleapis.com")
    return {"GOOG4", "storage", "goog4_request", "x-goog-", {"x-goog-if-generation-match", "0"}};
  return {"AWS4", "s3", "aws4_request", "x-amz-", {"if-none-match", "*"}};
}

std::string Escape(std::string_view text, char kept) {
  std::string escaped;
  for (const char& c : text) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                          (c >= '0' && c <= '9') || c == kept ||
                          std::string_view("-._~").find(c) != std::string_view::npos;
    escaped += is_plain ? std::string(1, c) : "%" + Hex({&c, 1}, "0123456789ABCDEF");
  }
  return escaped;
}

void Sign(const ObjectAccess& access, const Dialect& dialect, const std::string& path,
          const std::string& query, HttpRequest& request) {
  const std::string time = Now();
  const std::string body_digest = HexDigest(request.body);
  request.headers[dialect.prefix + "date"] = time;
  request.headers[dialect.prefix + "content-sha256"] = body_digest;
  if (!access.session_token.empty())
    request.headers[dialect.prefix + "security-token"] = access.session_token;

  std::string names;
  std::string canonical = request.method + "\n" + path + "\n" + query + "\n";
  for (const auto& [name, value] : request.headers) {
    names += names.empty() ? name : ";" + name;
    canonical.append(name).append(":").append(value).append("\n");
  }
  canonical += "\n" + names + "\n" + body_digest;

  std::string scope;
  std::string key = dialect.algorithm + access.secret_access_key;
  for (const std::string& step :
       {time.substr(0, 8), access.region, dialect.service, dialect.terminator}) {
    scope += scope.empty() ? step : "/" + step;
    key = Hmac(key, step);
  }
  const std::string algorithm = dialect.algorithm + "-HMAC-SHA256";
  const std::string signature =
      Hmac(key, algorithm + "\n" + time + "\n" + scope + "\n" + HexDigest(canonical));
  request.headers["authorization"] = algorithm + " Credential=" + access.access_key_id + "/" +
                                     scope + ", SignedHeaders=" + names +
                                     ", Signature=" + Hex(signature);
}

}  // namespace starbit::s3
