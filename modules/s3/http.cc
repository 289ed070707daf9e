#include "modules/s3/http.h"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <list>
#include <new>
#include <utility>

#include "storage/object/object_client.h"

namespace starbit::s3 {
namespace {

constexpr size_t kMostAtOnce = 32;

// The wheel's libcurl was built for one distribution, and runs on others.
const char* SystemCertificates() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return nullptr;
}

class Transfer {
 public:
  Transfer(CURLM* multi, size_t position, const HttpRequest& request,
           const HttpClient::Options& options)
      : multi_(multi), position_(position) {
    if (curl_ == nullptr) throw std::bad_alloc();
    for (const auto& [name, value] : request.headers) AddHeader((name + ": ").append(value));
    AddHeader("Expect:");
    AddHeader("Content-Type: application/octet-stream");
    const auto patience = static_cast<long>(options.patience.count());
    Set(CURLOPT_URL, request.url.c_str());
    Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    Set(CURLOPT_HTTPHEADER, headers_);
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, patience);
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_LOW_SPEED_TIME, patience);
    Set(CURLOPT_BUFFERSIZE, 1L << 18);
    Set(CURLOPT_ERRORBUFFER, error_.data());
    Set(CURLOPT_WRITEDATA, &response_.body);
    Set(CURLOPT_WRITEFUNCTION, &Append);
    const char* certificates =
        options.ca_bundle.empty() ? SystemCertificates() : options.ca_bundle.c_str();
    if (certificates != nullptr) Set(CURLOPT_CAINFO, certificates);
    if (request.method == "PUT" || request.method == "POST") {
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      Set(CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    }
    curl_multi_add_handle(multi_, curl_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_multi_remove_handle(multi_, curl_);
    curl_easy_cleanup(curl_);
    curl_slist_free_all(headers_);
  }

  CURL* handle() const { return curl_; }
  size_t position() const { return position_; }

  HttpResponse Finish(CURLcode result) {
    if (result != CURLE_OK) {
      return {.status = StatusOf(result),
              .failure = error_[0] != '\0' ? error_.data() : curl_easy_strerror(result)};
    }
    long status = 0;
    curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
    response_.status = static_cast<int>(status);
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_, CURLH_HEADER, -1, header)) != nullptr;) {
      std::string name = header->name;
      for (char& c : name) c = static_cast<char>(std::tolower(c));
      response_.headers[name] = header->value;
    }
    return std::move(response_);
  }

 private:
  static size_t Append(const char* bytes, size_t /*one*/, size_t size, std::string* body) noexcept {
    try {
      body->append(bytes, size);
      return size;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  int StatusOf(CURLcode failure) const {
    long sent = 0;  // Also on a kept connection, which libcurl found dead and tried to replace.
    curl_easy_getinfo(curl_, CURLINFO_REQUEST_SIZE, &sent);
    if (sent > 0) return ObjectResponse::kNoAnswer;
    constexpr std::array kLasting = {CURLE_URL_MALFORMAT, CURLE_UNSUPPORTED_PROTOCOL,
                                     CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE};
    if (std::ranges::count(kLasting, failure) > 0) return ObjectResponse::kUnusable;
    constexpr std::array kBeforeSending = {CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY,
                                           CURLE_COULDNT_CONNECT, CURLE_SSL_CONNECT_ERROR};
    return std::ranges::count(kBeforeSending, failure) > 0 ? ObjectResponse::kNotSent
                                                           : ObjectResponse::kNoAnswer;
  }

  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_easy_setopt(curl_, option, value);
  }

  void AddHeader(const std::string& line) {
    curl_slist* longer = curl_slist_append(headers_, line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    headers_ = longer;
  }

  CURLM* const multi_;
  const size_t position_;
  CURL* const curl_ = curl_easy_init();
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
  HttpResponse response_;
};

}  // namespace

HttpClient::HttpClient() { curl_global_init(CURL_GLOBAL_DEFAULT); }

HttpClient::Connections HttpClient::TakeConnections() {
  const std::lock_guard lock(mutex_);
  if (!idle_.empty()) {
    Connections last = std::move(idle_.back());
    idle_.pop_back();
    return last;
  }
  Connections multi(curl_multi_init(), [](void* handle) { curl_multi_cleanup(handle); });
  if (multi == nullptr) throw std::bad_alloc();
  curl_multi_setopt(multi.get(), CURLMOPT_MAXCONNECTS, long{kMostAtOnce});
  return multi;
}

void HttpClient::Send(size_t count, const Options& options,
                      const std::function<HttpRequest(size_t)>& make,
                      const std::function<void(size_t, HttpResponse)>& take,
                      const std::function<bool()>& may_go_on) {
  constexpr int kPollMilliseconds = 20;
  Connections multi = TakeConnections();
  std::list<Transfer> running;
  bool is_silent = false;  // Then the rest would each wait in turn.
  for (size_t next = 0; may_go_on();) {
    for (; next < count && running.size() < kMostAtOnce && !is_silent; ++next)
      running.emplace_back(multi.get(), next, make(next), options);
    if (running.empty()) break;
    int ignored = 0;
    curl_multi_perform(multi.get(), &ignored);
    const size_t before = running.size();
    while (const CURLMsg* message = curl_multi_info_read(multi.get(), &ignored)) {
      const auto done = std::ranges::find(running, message->easy_handle, &Transfer::handle);
      is_silent |= message->data.result == CURLE_OPERATION_TIMEDOUT;
      take(done->position(), done->Finish(message->data.result));
      running.erase(done);
    }
    if (running.size() == before)
      curl_multi_poll(multi.get(), nullptr, 0, kPollMilliseconds, nullptr);
  }
  running.clear();
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(multi));
}

}  // namespace starbit::s3
