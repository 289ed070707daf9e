#include "tools/run_command_line.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "tools/advise/advise_command.h"
#include "tools/commands.h"
#include "tools/support/command_line.h"
#include "tools/support/program.h"

namespace starbit::tools {
namespace {

// An empty argument is a value too, which CLI11 would turn into nullopt.
CLI::Option* AddText(CLI::App& app, const std::string& name, std::optional<std::string>& target,
                     const std::string& help) {
  return app.add_option_function<std::string>(
      name, [&target](const std::string& text) { target = text; }, help);
}

const CLI::App& Describe(CLI::App& parent, SqlCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("sql", "Run SQL from -c, -f or standard input, or open a shell");
  app.footer("Example:\n  starbit sql shop.db -c 'SELECT city, COUNT(*) FROM sale GROUP BY city'");
  app.add_option("DB", command.database, "The database directory, created if missing")->required();
  CLI::Option* sql =
      AddText(app, "-c,--command", command.sql, "Run these statements")->option_text("SQL");
  AddText(app, "-f,--file", command.file, "Run this script")->option_text("FILE")->excludes(sql);
  app.add_option_function<std::string>(
         "--format", [&](const std::string& name) { command.output.format = *FormatNamed(name); },
         "table (the default), vertical, csv, tsv or json")
      ->check(CLI::IsMember({"table", "vertical", "csv", "tsv", "json"}))
      ->option_text("FORMAT");
  app.add_option("--max-rows", command.output.max_rows, "Of a table on a terminal; 0 shows all")
      ->check(CLI::Range(0, 1'000'000))
      ->option_text("N");
  app.add_flag("--no-header{false}", command.output.header, "Leave out the column names");
  AddText(app, "--null", command.output.null_text, "Write NULL as this text, except in json");
  app.add_flag("--guard-formulas", command.output.guard_formulas,
               "In csv and tsv, put ' before text that a spreadsheet would run");
  app.add_flag("--timer", command.timer, "Report each statement's time, reads and memory");
  app.final_callback([&command] {
    if (!CanWriteNullText(command.output)) {
      throw CLI::ValidationError("--null", "it cannot hold the delimiter, a quote or a line end");
    }
  });
  return app;
}

// An option of LoadOptions::Set, with hyphens for its underscores.
struct LoadFlag {
  const char* group;
  const char* name;
  const char* value;  // Null for a switch.
  const char* help;
};

constexpr const char* kReading = "Reading (each is found from the file unless given)";
constexpr const char* kCreating = "For a new table";
constexpr const char* kWriting = "Writing";

constexpr auto kLoadFlags = std::to_array<LoadFlag>({
    {kWriting, "overwrite", nullptr, "Replace the table's rows"},
    {kWriting, "replace-partitions", nullptr, "Replace the partitions that the files have rows of"},
    {kWriting, "allow-empty", nullptr, "Let --overwrite leave the table empty"},
    {kWriting, "batch-id", "ID", "Do nothing if the table has had a load with this id"},
    {kWriting, "max-errors", "N", "Leave out up to N bad rows"},
    {kWriting, "rejects", "FILE", "Write those rows to this file, each with its fault"},
    {kCreating, "primary-key", "COLUMNS", "With commas between them"},
    {kCreating, "order-by", "COLUMNS", "The sort key"},
    {kCreating, "partition-by", "EXPR", "A column, or a SQL expression"},
    {kCreating, "cluster-by", "KEYS", "Columns or SQL expressions that come before the sort key"},
    {kCreating, "types", "LIST", "Such as zip=VARCHAR,price=DECIMAL(10,2)"},
    {kReading, "format", "FORMAT", "csv, tsv, tbl, json, jsonl or parquet"},
    {kReading, "delimiter", "C", "The field separator; \\t is a tab"},
    {kReading, "quote", "C", "The quote; none makes quotes data"},
    {kReading, "escape", "C", "What comes before a quote within quotes; by default another"},
    {kReading, "comment", "C", "Leave out the lines that start with it"},
    {kReading, "skip-spaces", nullptr, "Leave out the spaces at the start of a field"},
    {kReading, "null", "TEXT", "The unquoted text that stands for NULL"},
    {kReading, "encoding", "NAME", "Such as UTF-16 or ISO-8859-2"},
    {kReading, "decimal", "C", "The decimal separator: . or ,"},
    {kReading, "date-order", "ORDER", "dmy, mdy or ymd, for dates such as 03/04/2024"},
    {kReading, "columns", "COLUMNS", "The columns that the fields go to, in order"},
    {kReading, "skip", "N", "Leave out the first N lines"},
    {kReading, "skip-empty-rows", nullptr, "Leave out rows that have only empty fields"},
    {kReading, "all-varchar", nullptr, "Keep all columns of text files as text"},
    {kReading, "round-nanoseconds", nullptr, "Round times to microseconds"},
    {kReading, "hive-partitioning", "BOOL", "false: folders such as year=2023 give no column"},
    {kReading, "filename", nullptr, "Add a column with the path of each row's file"},
    {kReading, "time-zone", "NAME", "The zone of times without one, for TIMESTAMPTZ"},
    {kReading, "header", nullptr, "The first line names the columns"},
});

void AddLoadFlag(CLI::App& app, const LoadFlag& flag, LoadSettings& settings) {
  settings.options.option_style = OptionStyle::kFlags;
  const std::string spelled = std::string("--") + flag.name;
  const auto set = [&settings, &flag, spelled](const std::string& value) {
    std::string name = spelled.substr(2);
    std::replace(name.begin(), name.end(), '-', '_');
    if (flag.group == kReading) settings.reading[name] = value;
    const absl::Status status = settings.options.Set(name, value);
    if (!status.ok()) throw CLI::ValidationError(std::string(status.message()));
  };
  if (flag.value == nullptr) {
    app.add_flag_callback(
           spelled, [set] { set("true"); }, flag.help)
        ->group(flag.group);
  } else {
    app.add_option_function<std::string>(spelled, set, flag.help)
        ->option_text(flag.value)
        ->group(flag.group);
  }
}

void AddLoadFlags(CLI::App& app, LoadSettings& settings, bool (*is_wanted)(const LoadFlag&)) {
  app.add_option("--threads", settings.threads, "By default one per core")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
  AddText(app, "--memory-limit", settings.memory_limit, "Such as 1GB")->option_text("SIZE");
  for (const LoadFlag& flag : kLoadFlags) {
    if (is_wanted(flag)) AddLoadFlag(app, flag, settings);
  }
  const auto set_no_header = [&settings] {
    settings.options.header = false;
    settings.reading["header"] = "false";
  };
  app.add_flag_callback("--no-header", set_no_header, "The first line is data")
      ->group(kReading)
      ->excludes("--header");
}

const CLI::App& Describe(CLI::App& parent, LoadCommand& command) {
  CLI::App& app = *parent.add_subcommand("load", "Load files into a table, as one commit");
  app.footer("Example:\n  starbit load shop.db sale 'sales/*.csv.gz' --null NA --order-by day");
  app.add_option("DB", command.database, "The database directory, created if missing")->required();
  app.add_option("TABLE", command.table, "Created to fit the files if missing")->required();
  app.add_option("FILE", command.files,
                 "Delimited text, JSON or Parquet; a glob or a folder; - for standard input")
      ->required();
  AddLoadFlags(app, command, [](const LoadFlag& /*flag*/) { return true; });
  app.get_option("--rejects")->needs("--max-errors");
  return app;
}

const CLI::App& Describe(CLI::App& parent, ImportCommand& command) {
  CLI::App& app = *parent.add_subcommand(
      "import", "Load a folder as tables in one commit, and find their star");
  app.footer("Example:\n  starbit import shop.db exports --null NA --apply");
  app.add_option("DB", command.database, "The database directory, created if missing")->required();
  app.add_option("FOLDER", command.folder, "Each file, family of files or folder in it is a table")
      ->required();
  app.add_flag("--apply", command.apply, "Also declare the keys and create the indexes");
  AddLoadFlags(app, command, [](const LoadFlag& flag) {
    const std::string_view name = flag.name;
    return (flag.group == kReading && name != "columns") || name == "overwrite" ||
           name == "max-errors";
  });
  return app;
}

const CLI::App& Describe(CLI::App& parent, SyncCommand& command) {
  CLI::App& app = *parent.add_subcommand(
      "sync", "Copy a snapshot to a backup or replica; later runs copy only new files");
  app.footer("Example:\n  starbit sync shop.db backup/shop.db");
  app.add_option("SRC", command.source, "The database directory")->required();
  app.add_option("DST", command.destination, "The copy's directory, created if missing")
      ->required();
  return app;
}

const CLI::App& Describe(CLI::App& parent, AdviseCommand& command) {
  CLI::App& app = *parent.add_subcommand(
      "advise", "Find keys and relationships; suggest indexes and clustering");
  app.footer("Example:\n  starbit advise shop.db --queries dashboard.sql");
  app.add_option("DB", command.database, "The database directory")->required();
  AddText(app, "--queries", command.query_file, "Advise for these queries; - is standard input")
      ->option_text("FILE");
  app.add_flag("--apply", command.apply, "Also run the statements, as one commit");
  app.add_flag("--cluster", command.cluster,
               "Include the statements that cluster and rewrite tables");
  app.add_flag("--aggregates", command.aggregates,
               "Include the statements that create aggregate indexes for the queries");
  return app;
}

void Describe(CLI::App& parent, CheckCommand& command) {
  CLI::App& app = *parent.add_subcommand("check", "Verify every checksum and index");
  app.footer("Example:\n  starbit check shop.db");
  app.add_option("DB", command.database, "The database directory")->required();
}

int Main(int argc, char** argv) {
  CLI::App app("Starbit, a column store for fact and dimension tables", "starbit");
  app.footer(
      "Example:\n"
      "  starbit load shop.db sale sale.csv\n"
      "  starbit sql shop.db -c 'SELECT city, COUNT(*) FROM sale GROUP BY city'");
  SqlCommand sql;
  LoadCommand load;
  ImportCommand importing;
  SyncCommand sync;
  AdviseCommand advise;
  CheckCommand check;
  const CLI::App& sql_app = Describe(app, sql);
  const CLI::App& load_app = Describe(app, load);
  const CLI::App& import_app = Describe(app, importing);
  const CLI::App& sync_app = Describe(app, sync);
  const CLI::App& advise_app = Describe(app, advise);
  Describe(app, check);
  if (const std::optional<int> status = ParseCommandLine(app, argc, argv)) return *status;
  if (sql_app.parsed()) return Report(sql.Run());
  if (load_app.parsed()) return Report(load.Run());
  if (import_app.parsed()) return Report(importing.Run());
  if (sync_app.parsed()) return Report(sync.Run());
  if (advise_app.parsed()) return Report(advise.Run());
  return Report(check.Run());
}

}  // namespace
int RunCommandLine(int argc, char** argv) {
  return RunProgram([&] { return Main(argc, argv); });
}

}  // namespace starbit::tools
