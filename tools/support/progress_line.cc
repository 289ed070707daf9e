#include "tools/support/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "tools/support/program.h"
#include "tools/support/stopwatch.h"

namespace starbit::tools {

std::optional<size_t> TerminalWidth(int fd) {
  constexpr size_t kUsualWidth = 80;
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : kUsualWidth;
}

ProgressLine::ProgressLine(Describe describe) {
  if (isatty(STDERR_FILENO) == 1)
    thread_ = std::thread(&ProgressLine::Show, this, std::move(describe));
}

void ProgressLine::Stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void ProgressLine::Show(const Describe& describe) {
  constexpr std::chrono::milliseconds kFirstDelay(400);
  constexpr std::chrono::milliseconds kInterval(100);
  const Stopwatch stopwatch;
  std::unique_lock lock(mutex_);
  bool is_shown = false;
  while (!wake_.wait_for(lock, is_shown ? kInterval : kFirstDelay, [&] { return stopped_; })) {
    // A line that wraps could not be redrawn.
    const size_t width = TerminalWidth(STDERR_FILENO).value_or(1) - 1;
    PrintNotice("\r" + describe(stopwatch.seconds()).substr(0, width) + "\x1b[K");
    is_shown = true;
  }
  if (is_shown) PrintNotice("\r\x1b[K");
}

}  // namespace starbit::tools
