#include "tools/support/program.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <exception>
#include <new>
#include <system_error>

#include "tools/support/interrupt.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

// A closed standard stream would lend its number to the next file opened, and our output would go
// into the database. The stand-in still fails every read or write.
void ReserveStandardDescriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

absl::Status WriteAll(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = write(fd, text.data(), text.size());
    if (count < 0 && errno == EAGAIN) {
      pollfd request{.fd = fd, .events = POLLOUT};
      poll(&request, 1, -1);
    } else if (count < 0 && errno != EINTR) {
      return SystemError("write the output");
    }
    if (count > 0) text.remove_prefix(count);
    if (!text.empty()) STARBIT_TRY(CheckInterrupt());
  }
  return absl::OkStatus();
}

}  // namespace

int RunProgram(absl::FunctionRef<int()> run) {
  ReserveStandardDescriptors();
  std::signal(SIGXFSZ, SIG_IGN);        // A file size limit then gives an ordinary write error.
  std::setlocale(LC_CTYPE, "C.UTF-8");  // For the width of characters.
  CatchInterrupts();
  try {
    return run();
  } catch (const std::bad_alloc&) {
    return Report(absl::ResourceExhaustedError("the system is out of memory"));
  } catch (const std::exception& error) {
    return Report(absl::UnknownError(error.what()));
  }
}

absl::Status Print(std::string_view text) { return WriteAll(STDOUT_FILENO, text); }

absl::Status PrintData(std::string_view text) {
  static const bool kIsTerminal = isatty(STDOUT_FILENO) == 1;
  return kIsTerminal ? Print(LinesForTerminal(text, "\t\n")) : Print(text);
}

void PrintNotice(std::string_view text) { WriteAll(STDERR_FILENO, text).IgnoreError(); }

int Report(const absl::Status& status) {
  if (status.ok()) return kExitDone;
  PrintNotice("Error: " + LinesForTerminal(std::string(status.message())) + "\n");
  return kExitFailed;
}

void PrintWarnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    PrintNotice("Warning: " + LinesForTerminal(warning) + "\n");
  }
}

absl::Status SystemError(const std::string& action) {
  const std::string reason = std::generic_category().message(errno);
  return absl::UnavailableError("cannot " + action + ": " + reason);
}

}  // namespace starbit::tools
