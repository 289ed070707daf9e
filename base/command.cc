#include "base/command.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/cancellation.h"

namespace starbit {
namespace {

Status ReadToEnd(int fd, std::string& output) {
  constexpr int kWaitMilliseconds = 20;
  for (std::array<char, 4096> piece{};;) {
    STARBIT_RETURN_IF_ERROR(CancellationScope::Check());
    pollfd request{.fd = fd, .events = POLLIN};
    if (poll(&request, 1, kWaitMilliseconds) <= 0) continue;
    const ssize_t size = read(fd, piece.data(), piece.size());
    if (size <= 0) return OkStatus();
    output.append(piece.data(), size);
  }
}

}  // namespace

StatusOr<std::string> OutputOfCommand(const std::string& command, std::string_view title) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return FailedPrecondition("cannot start ", title);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const std::array<const char*, 4> words = {"/bin/sh", "-c", command.c_str(), nullptr};
  pid_t shell = 0;
  const int error = posix_spawn(&shell, words[0], &actions, nullptr,
                                const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  const Status status = ReadToEnd(ends[0], output);
  close(ends[0]);
  if (error != 0) return FailedPrecondition("cannot start ", title);
  if (!status.ok()) kill(shell, SIGKILL);
  int outcome = 0;
  while (waitpid(shell, &outcome, 0) < 0 && errno == EINTR) {
  }
  STARBIT_RETURN_IF_ERROR(status);
  if (outcome != 0) return FailedPrecondition(title, " has failed");
  return output;
}

}  // namespace starbit
