#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace starbit::s3 {

using Headers = std::map<std::string, std::string>;  // Their names are in lower case.

struct HttpRequest {
  std::string method;
  std::string url;
  Headers headers;
  std::string_view body;
};

struct HttpResponse {
  int status = 0;  // As in ObjectResponse.
  std::string failure;
  Headers headers;
  std::string body;
};

// Keeps its connections open. It verifies TLS, and follows no redirect. Thread-safe.
class HttpClient {
 public:
  struct Options {
    std::string ca_bundle;
    std::chrono::seconds patience;
  };

  HttpClient();

  // Sends `count` side by side. Each is made when its turn comes, and `take` gets its response.
  void Send(size_t count, const Options& options, const std::function<HttpRequest(size_t)>& make,
            const std::function<void(size_t, HttpResponse)>& take,
            const std::function<bool()>& may_go_on);

 private:
  using Connections = std::unique_ptr<void, void (*)(void*)>;

  Connections TakeConnections();

  std::mutex mutex_;
  std::vector<Connections> idle_;
};

}  // namespace starbit::s3
