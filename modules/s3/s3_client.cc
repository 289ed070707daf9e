// The requests of the S3 protocol. This module alone links libcurl, OpenSSL and pugixml.

#include <curl/curl.h>

#include <cstdlib>
#include <ctime>
#include <optional>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "modules/s3/http.h"
#include "modules/s3/signature.h"
#include "storage/object/object_client.h"

namespace starbit::s3 {
namespace {

using Kind = ObjectRequest::Kind;

// Where the bucket is. Its keys follow `path`, after a slash.
struct Place {
  std::string scheme;
  std::string host;
  std::string path;
};

std::optional<Place> PlaceOf(const ObjectAccess& access) {
  if (access.endpoint.empty()) {
    const std::string host = "s3." + Escape(access.region) + ".amazonaws.com" +
                             (access.region.starts_with("cn-") ? ".cn" : "");
    // The certificate covers no name with a dot.
    if (access.bucket.find_first_of("._") == std::string::npos)
      return Place{"https", access.bucket + "." + host, ""};
    return Place{"https", host, "/" + access.bucket};
  }
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, access.endpoint.c_str(), 0) != CURLUE_OK) return {};
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(url.get(), which, &text, 0);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return std::string(text != nullptr ? text : "");
  };
  if (!part(CURLUPART_SCHEME).starts_with("http") || !part(CURLUPART_USER).empty()) return {};
  const std::string port = part(CURLUPART_PORT);
  const std::string path = part(CURLUPART_PATH);
  return Place{part(CURLUPART_SCHEME), part(CURLUPART_HOST) + (port.empty() ? "" : ":" + port),
               path + (path.ends_with('/') ? "" : "/") + access.bucket};
}

std::string ListOfParts(std::span<const std::string> tags) {
  pugi::xml_document document;
  pugi::xml_node list = document.append_child("CompleteMultipartUpload");
  for (size_t i = 0; i < tags.size(); ++i) {
    pugi::xml_node part = list.append_child("Part");
    part.append_child("PartNumber").text() = i + 1;
    part.append_child("ETag").text() = ('"' + tags[i] + '"').c_str();
  }
  std::ostringstream text;
  document.save(text, "", pugi::format_raw);
  return text.str();
}

// A body that the request does not have goes to `made_body`.
HttpRequest Translate(const ObjectAccess& access, const Place& place, const ObjectRequest& request,
                      std::string& made_body) {
  const Dialect dialect = DialectOf(place.host);
  HttpRequest http{.method = "PUT", .headers = {{"host", place.host}}, .body = request.body};
  std::map<std::string, std::string> parameters;
  if (request.kind > Kind::kStartUpload) parameters["uploadId"] = request.token;
  switch (request.kind) {
    case Kind::kGet:
      http.method = "GET";
      if (request.count == 0) break;
      http.headers["range"] = "bytes=" + std::to_string(request.offset) + "-" +
                              std::to_string(request.offset + request.count - 1);
      break;
    case Kind::kPut:
      break;
    case Kind::kCreate:
      http.headers.insert(dialect.only_if_absent);
      break;
    case Kind::kDelete:
    case Kind::kAbortUpload:
      http.method = "DELETE";
      break;
    case Kind::kList:
      http.method = "GET";
      parameters = {{"list-type", "2"}, {"prefix", request.key}};
      if (request.count != 0) parameters["max-keys"] = std::to_string(request.count);
      if (!request.token.empty()) parameters["continuation-token"] = request.token;
      break;
    case Kind::kStartUpload:
      http.method = "POST";
      parameters["uploads"] = "";
      break;
    case Kind::kPutPart:
      parameters["partNumber"] = std::to_string(request.offset);
      break;
    case Kind::kFinishUpload:
      http.method = "POST";
      http.body = made_body = ListOfParts(request.part_tags);
      break;
  }
  const std::string path =
      place.path + "/" + (request.kind == Kind::kList ? "" : Escape(request.key, '/'));
  std::string query;
  for (const auto& [name, value] : parameters)
    query.append(query.empty() ? "" : "&").append(name).append("=").append(Escape(value));
  http.url = place.scheme + "://" + place.host + path + (query.empty() ? "" : "?" + query);
  if (!access.access_key_id.empty()) Sign(access, dialect, path, query, http);
  return http;
}

std::string Unquoted(std::string tag) {
  std::erase(tag, '"');
  return tag;
}

// The end of time if it is malformed, so that the object never seems old.
StoreTime ParseIsoTime(const char* text) {
  std::tm fields{};
  constexpr std::time_t kNever = std::time_t{1} << 40;
  const bool is_time = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields) != nullptr;
  return StoreTime(std::chrono::seconds(is_time ? timegm(&fields) : kNever));
}

ObjectResponse Interpret(Kind kind, HttpResponse http) {
  ObjectResponse response{.status = http.status, .message = std::move(http.failure)};
  if (!response.message.empty()) return response;
  response.tag = Unquoted(http.headers["etag"]);
  response.date =
      StoreTime(std::chrono::seconds(curl_getdate(http.headers["date"].c_str(), nullptr)));
  if (kind == Kind::kGet && response.ok()) {
    const std::string& range = http.headers["content-range"];
    response.object_bytes =
        range.empty() ? http.body.size() : std::strtoull(&range[range.find('/') + 1], nullptr, 10);
    response.body = std::move(http.body);
    return response;
  }
  pugi::xml_document document;
  const bool is_xml = document.load_buffer(http.body.data(), http.body.size());
  const pugi::xml_node root = document.document_element();
  if (const pugi::xml_node error = document.child("Error"); !error.empty() || !response.ok()) {
    // Finishing an upload can fail after its status was sent. Of an error only these two fields are
    // passed on: the others repeat the request, with its token.
    if (response.ok()) response.status = 500;
    response.code = error.child_value("Code");
    response.message = error.child_value("Message");
    if (response.message.empty()) response.message = "HTTP status " + std::to_string(http.status);
    if (const std::string& region = http.headers["x-amz-bucket-region"];
        !region.empty() && (http.status == 301 || http.status == 400)) {
      response.message += "; set AWS_REGION to " + region;
    }
    return response;
  }
  const char* expected = kind == Kind::kList           ? "ListBucketResult"
                         : kind == Kind::kStartUpload  ? "InitiateMultipartUploadResult"
                         : kind == Kind::kFinishUpload ? "CompleteMultipartUploadResult"
                                                       : nullptr;
  if (expected != nullptr && (!is_xml || document.child(expected).empty()))
    return {.status = ObjectResponse::kUnusable, .message = "the endpoint does not answer as S3"};
  response.token = root.child_value(kind == Kind::kList ? "NextContinuationToken" : "UploadId");
  for (const pugi::xml_node object : root.children("Contents")) {
    response.objects.push_back({object.child_value("Key"), object.child("Size").text().as_ullong(),
                                Unquoted(object.child_value("ETag")),
                                ParseIsoTime(object.child_value("LastModified"))});
  }
  return response;
}

class S3Client final : public ObjectClient {
 public:
  std::vector<ObjectResponse> Send(const ObjectAccess& access,
                                   std::span<const ObjectRequest> requests,
                                   const std::function<bool()>& may_go_on) override {
    const std::optional<Place> place = PlaceOf(access);
    std::vector<ObjectResponse> responses(
        requests.size(),
        place ? ObjectResponse{.status = ObjectResponse::kNoAnswer, .message = "no answer"}
              : ObjectResponse{.status = ObjectResponse::kUnusable,
                               .message = "the endpoint must be such as https://host:port"});
    if (!place) return responses;
    std::vector<std::string> bodies(requests.size());
    http_.Send(
        requests.size(), {access.ca_bundle, access.patience},
        [&](size_t i) { return Translate(access, *place, requests[i], bodies[i]); },
        [&](size_t i, HttpResponse http) {
          responses[i] = Interpret(requests[i].kind, std::move(http));
        },
        may_go_on);
    return responses;
  }

 private:
  HttpClient http_;
};

}  // namespace
}  // namespace starbit::s3

// NOLINTNEXTLINE(readability-identifier-naming): kObjectClientSymbol.
extern "C" __attribute__((visibility("default")))
const starbit::MakeObjectClient starbit_make_object_client_1 =
    []() -> starbit::ObjectClient* { return new starbit::s3::S3Client(); };
