#include "tools/script_input.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>

#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::tools {

ScriptInput::~ScriptInput() {
  if (fd_ > STDIN_FILENO) close(fd_);
}

void ScriptInput::UseText(const std::string& sql) {
  splitter_.Append(sql);
  splitter_.Finish();
  ended_ = true;
}

absl::Status ScriptInput::UseFile(const std::string& path) {
  if (path == "-") return absl::OkStatus();
  name_ = path;
  fd_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  return fd_ < 0 ? SystemError("open " + path) : absl::OkStatus();
}

absl::StatusOr<std::optional<ScriptStatement>> ScriptInput::Next() {
  while (true) {
    STARBIT_TRY(CheckInterrupt());
    std::optional<ScriptStatement> statement = splitter_.Next();
    if (statement.has_value() || ended_) return statement;
    STARBIT_TRY(ReadMore());
  }
}

absl::Status ScriptInput::ReadMore() {
  // Ctrl-C may come just before the wait, or go to another thread.
  constexpr int kWaitMilliseconds = 100;
  pollfd request{.fd = fd_, .events = POLLIN};
  while (poll(&request, 1, kWaitMilliseconds) <= 0) {
    if (!CheckInterrupt().ok()) return absl::OkStatus();
  }

  std::array<char, size_t{64} << 10> buffer;
  const ssize_t count = read(fd_, buffer.data(), buffer.size());
  if (count < 0) {
    return errno == EINTR || errno == EAGAIN ? absl::OkStatus() : SystemError("read " + name_);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string_view text(buffer.data(), count);
  if (at_start_ && text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  at_start_ = false;
  splitter_.Append(text);
  ended_ = count == 0;
  if (ended_) splitter_.Finish();
  return absl::OkStatus();
}

}  // namespace starbit::tools
