#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace starbit {

struct Outcome {
  int status = 0;  // The exit status, or minus the number of the signal that ended the process.
  std::string out;
  std::string err;
};

// A child process whose standard input and output are pipes to this object.
class Process {
 public:
  // Runs in `directory`, which also gets a file for its standard error.
  Process(const std::string& directory, std::vector<std::string> arguments);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Waits while the pipe is full.
  void Write(std::string_view text) const;
  std::string ReadLine() const;
  void Signal(int signal) const;

  // Ends the input, reads the rest of the output, and waits for the exit.
  Outcome Finish();

 private:
  const std::string error_path_;
  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
};

}  // namespace starbit
