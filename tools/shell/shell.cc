#include "tools/shell/shell.h"

#include <string>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "tools/run_statement.h"
#include "tools/shell/completion.h"
#include "tools/shell/line_editor.h"
#include "tools/support/fetch.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

constexpr std::string_view kShellHelp =
    "A statement runs when its ; is typed. Tab completes, Up recalls and Ctrl-R searches.\n"
    "Ctrl-C stops a statement or drops the input, and Ctrl-D leaves.\n"
    "\n"
    ".tables          List the tables\n"
    ".schema [NAME]   Show the statements that create the tables and views, or that one\n"
    ".indexes [NAME]  List the indexes, or those of that table\n"
    ".read FILE       Run a script\n"
    ".format FORMAT   table, vertical, csv, tsv or json; only a table is cut to fit\n"
    ".maxrows N       Show only the ends of a longer table or list; 0 shows all\n"
    ".timer on|off    Show what each statement cost\n"
    ".help            Show this\n"
    ".quit            Leave\n";

// A condition that the two columns give `name`, with or without a schema. All meet an empty one.
std::string HasName(const std::string& schema, const std::string& table, const std::string& name) {
  if (name.empty()) return "true";
  return absl::StrCat("lower(", SqlString(name), ") IN (lower(", table, "), lower(", schema,
                      " || '.' || ", table, "))");
}

// The kind, schema and name of each table or view that HasName accepts.
absl::StatusOr<Rows> FindTables(Connection& connection, const std::string& name) {
  absl::StatusOr<Rows> found =
      FetchRows(connection,
                "SELECT if(table_type = 'VIEW', 'VIEW', 'TABLE'), "
                "if(table_catalog = 'temp', 'temp', table_schema), table_name "
                "FROM information_schema.tables WHERE " +
                    HasName("table_schema", "table_name", name) + " ORDER BY ALL");
  if (found.ok() && found->empty() && !name.empty())
    return absl::NotFoundError("there is no table " + name);
  return found;
}

absl::Status PrintSchema(Connection& connection, const std::string& name) {
  const absl::StatusOr<Rows> found = FindTables(connection, name);
  STARBIT_TRY(found.status());
  for (const std::vector<std::string>& one : *found) {
    const absl::StatusOr<Rows> shown =
        FetchRows(connection, absl::StrCat("SHOW CREATE ", one[0], " ", SqlIdentifier(one[1]), ".",
                                           SqlIdentifier(one[2])));
    STARBIT_TRY(shown.status());
    STARBIT_TRY(PrintData((*shown)[0][0] + ";\n"));
  }
  return absl::OkStatus();
}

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

  absl::Status Read(const std::string& path) {
    ScriptInput input;
    STARBIT_TRY(input.UseFile(path));
    return RunScript(connection_, input, output_, timer_);
  }

  void List(const std::string& sql) { Report(RunStatement(connection_, {sql}, output_, false)); }

  // Returns false if the line is SQL.
  bool TakeCommand(const std::string& line) {
    const std::pair<std::string, std::string> words = absl::StrSplit(
        absl::StripAsciiWhitespace(absl::StripSuffix(absl::StripAsciiWhitespace(line), ";")),
        absl::MaxSplits(absl::ByAnyChar(" \t"), 1));
    const std::string& name = words.first;
    std::string argument(absl::StripAsciiWhitespace(words.second));
    if (argument.starts_with('\'') || argument.starts_with('"'))
      argument = SqlScanner().Next(argument).Unquoted();
    if (name == ".quit" || name == ".exit" || name == "quit" || name == "exit" || name == "\\q") {
      done_ = true;
    } else if (name == ".help" || name == "help") {
      PrintNotice(kShellHelp);
    } else if (name == ".tables" && argument.empty()) {
      List("SELECT * FROM system.tables ORDER BY 1");
    } else if (name == ".schema") {
      Report(PrintSchema(connection_, argument));
    } else if (name == ".indexes") {
      if (Report(FindTables(connection_, argument).status()) != kExitDone) return true;
      List(
          "SELECT table_name, name, kind, coalesce(indexed_column, keys) AS indexed, foreign_key, "
          "bytes "
          "FROM system.indexes WHERE " +
          HasName("schema_name", "table_name", argument) + " ORDER BY 1, 2");
    } else if (name == ".read" && !argument.empty()) {
      Report(Read(argument));
    } else if (uint32_t rows = 0; name == ".maxrows" && absl::SimpleAtoi(argument, &rows)) {
      output_.max_rows = rows;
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
