#include "tools/shell/shell.h"

#include <string>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "tools/run_statement.h"
#include "tools/shell/completion.h"
#include "tools/shell/line_editor.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"

namespace starbit::tools {
namespace {

constexpr std::string_view kShellHelp =
    "A statement runs when its ; is typed. Tab completes, Up recalls and Ctrl-R searches.\n"
    "Ctrl-C stops a statement or drops the input, and Ctrl-D leaves.\n"
    "\n"
    ".tables                      List the tables\n"
    ".format table|csv|tsv|json   Choose how rows are shown; only a table is cut to fit\n"
    ".timer on|off                Show what each statement cost\n"
    ".help                        Show this\n"
    ".quit                        Leave\n";

class Shell {
 public:
  Shell(Connection& connection, OutputOptions output)
      : connection_(connection),
        output_(std::move(output)),
        editor_([&connection](std::string_view before) { return Complete(connection, before); }) {}

  void Run() {
    PrintNotice("Starbit " STARBIT_VERSION ". End a statement with ; or type .help\n");
    while (!done_) {
      ClearInterrupt();
      const LineEditor::Line line = editor_.Read(Prompt());
      if (line.end == LineEditor::End::kEnter) {
        Take(line.text);
      } else if (entry_.empty() && line.end == LineEditor::End::kEndOfInput) {
        done_ = true;
      } else {
        EndEntry();
      }
    }
  }

 private:
  const char* Prompt() const {
    if (!entry_.empty()) return "     ... ";
    return connection_.in_transaction() ? "starbit*> " : "starbit> ";
  }

  void Take(const std::string& line) {
    const bool is_first = entry_.empty();
    entry_ += line;
    if (is_first && TakeCommand(line)) return EndEntry();
    splitter_.Append(line);
    std::vector<ScriptStatement> statements;
    while (std::optional<ScriptStatement> statement = splitter_.Next()) {
      statements.push_back(*std::move(statement));
    }
    ScriptSplitter rest = splitter_;
    rest.Finish();
    if (!rest.Next().has_value()) EndEntry();
    for (const ScriptStatement& statement : statements) {
      absl::Status status = CheckInterrupt();
      if (status.ok()) status = RunStatement(connection_, statement, output_, timer_);
      if (Report(status) != kExitDone) return EndEntry();
    }
  }

  void EndEntry() {
    editor_.Remember(std::string(absl::StripAsciiWhitespace(entry_)));
    entry_.clear();
    splitter_ = ScriptSplitter();
  }

  // Returns false if the line is SQL.
  bool TakeCommand(const std::string& line) {
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\n;"), absl::SkipEmpty());
    if (words.empty() || words.size() > 2) return line.starts_with('.') && Refuse();
    const std::string& name = words[0];
    const std::string argument = words.size() == 2 ? words[1] : "";
    if (name == ".quit" || name == ".exit" || name == "quit" || name == "exit" || name == "\\q") {
      done_ = true;
    } else if (name == ".help" || name == "help") {
      PrintNotice(kShellHelp);
    } else if (name == ".tables" && argument.empty()) {
      Report(RunStatement(connection_, {"SELECT * FROM system.tables ORDER BY 1"}, output_, false));
    } else if (name == ".timer" && (argument == "on" || argument == "off")) {
      timer_ = argument == "on";
    } else if (name == ".format" && FormatNamed(argument).has_value()) {
      output_.format = *FormatNamed(argument);
    } else {
      return name.starts_with('.') && Refuse();
    }
    return true;
  }

  static bool Refuse() {
    Report(absl::InvalidArgumentError("there is no such command; .help lists them"));
    return true;
  }

  Connection& connection_;
  OutputOptions output_;
  LineEditor editor_;
  bool timer_ = true;
  bool done_ = false;
  std::string entry_;  // The lines since the last one that left no statement open.
  ScriptSplitter splitter_;
};

}  // namespace

void RunShell(Connection& connection, const OutputOptions& output) {
  Shell(connection, output).Run();
}

}  // namespace starbit::tools
