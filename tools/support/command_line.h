#pragma once

// CLI11 compiles slowly, so only the file with a program's main() includes this.

#include <optional>
#include <sstream>
#include <string>

#include <CLI/CLI.hpp>

#include "tools/support/program.h"

namespace starbit::tools {

// Versions of CLI11 differ in whether they end a footer with one.
inline std::string WithLineEnd(const std::string& text) {
  return text.ends_with('\n') ? text : text + '\n';
}

// Parses the arguments, which must name one of the app's commands. Returns an exit status if the
// program is already over: the usage was wrong, or it printed its help or version.
inline std::optional<int> ParseCommandLine(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", app.get_name() + " " STARBIT_VERSION);
  app.require_subcommand(0, 1);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    return Report(Print(WithLineEnd(text.str())));
  } catch (const CLI::ParseError& error) {
    Report(absl::InvalidArgumentError(error.what()));
    PrintNotice("Run with --help for the usage.\n");
    return kExitWrongUsage;
  }
  if (!app.get_subcommands().empty()) return std::nullopt;
  PrintNotice(WithLineEnd(app.help()));
  return kExitWrongUsage;
}

}  // namespace starbit::tools
