#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace starbit {

// A child process in a pseudo-terminal, which this object types into and watches.
class Terminal {
 public:
  // Runs in `directory`, which is also its home.
  Terminal(const std::string& directory, std::vector<std::string> arguments, int columns);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  void Type(std::string_view keys) const;
  // Returns the output up to the end of `text`, without CRs. Fails the test if it does not come.
  std::string Await(const std::string& text);
  // Waits for the exit, and returns its status.
  int Finish();

 private:
  bool ReadMore();

  pid_t pid_ = 0;
  int fd_ = -1;
  std::string unread_;
};

}  // namespace starbit
