#include "tests/tools/terminal.h"

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <iterator>
#include <utility>

#include <gtest/gtest.h>

namespace starbit {
namespace {

constexpr std::chrono::milliseconds kPatience = std::chrono::seconds(30);

}  // namespace

Terminal::Terminal(const std::string& directory, std::vector<std::string> arguments, int columns) {
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const std::string home = "HOME=" + directory;
  const std::array<const char*, 3> environment = {home.c_str(), "TERM=xterm", nullptr};
  const winsize size{.ws_row = 24, .ws_col = static_cast<uint16_t>(columns)};
  pid_ = forkpty(&fd_, nullptr, nullptr, &size);
  if (pid_ == 0) {
    if (chdir(directory.c_str()) == 0) {
      execve(argv[0], argv.data(), const_cast<char* const*>(environment.data()));
    }
    _exit(127);
  }
  EXPECT_GT(pid_, 0);
}

Terminal::~Terminal() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(fd_);
}

void Terminal::Type(std::string_view keys) const {
  EXPECT_EQ(write(fd_, keys.data(), keys.size()), std::ssize(keys));
}

bool Terminal::ReadMore() {
  pollfd request{.fd = fd_, .events = POLLIN};
  std::array<char, 4096> bytes{};
  const bool is_ready = poll(&request, 1, kPatience.count()) > 0;
  const ssize_t count = is_ready ? read(fd_, bytes.data(), bytes.size()) : 0;
  if (count <= 0) return false;
  std::remove_copy(bytes.begin(), bytes.begin() + count, std::back_inserter(unread_), '\r');
  return true;
}

std::string Terminal::Await(const std::string& text) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (unread_.find(text) == std::string::npos) {
    if (std::chrono::steady_clock::now() < deadline && ReadMore()) continue;
    ADD_FAILURE() << "no " << text << " in " << testing::PrintToString(unread_);
    return std::exchange(unread_, {});
  }
  const size_t end = unread_.find(text) + text.size();
  return std::exchange(unread_, unread_.substr(end)).substr(0, end);
}

int Terminal::Finish() {
  while (ReadMore()) {
  }
  close(std::exchange(fd_, -1));  // Hangs up on a process that is still there.
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace starbit
