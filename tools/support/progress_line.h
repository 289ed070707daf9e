#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace starbit::tools {

// The columns of the terminal at `fd`, or nullopt if there is none.
std::optional<size_t> TerminalWidth(int fd);

// One line on standard error that is redrawn while long work goes on, and erased afterwards. It
// shows nothing for short work, or unless standard error is a terminal.
class ProgressLine {
 public:
  // Gives plain ASCII for the seconds so far. It is called on another thread.
  using Describe = std::function<std::string(double seconds)>;

  explicit ProgressLine(Describe describe);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { Stop(); }

  // Call it before anything else is printed.
  void Stop();

 private:
  void Show(const Describe& describe);

  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace starbit::tools
