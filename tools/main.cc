#include <map>
#include <optional>
#include <string>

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
  static const std::map<std::string, Format> kFormats = {{"table", Format::kTable},
                                                         {"csv", Format::kCsv},
                                                         {"tsv", Format::kTsv},
                                                         {"json", Format::kJson}};
  CLI::App& app = *parent.add_subcommand("sql", "Run SQL from -c, from -f or from standard input");
  app.footer("Example:\n  starbit sql shop.db -c 'SELECT city, COUNT(*) FROM sale GROUP BY city'");
  app.add_option("DB", command.database, "The database directory, created if missing")->required();
  CLI::Option* sql =
      AddText(app, "-c,--command", command.sql, "Run these statements")->option_text("SQL");
  AddText(app, "-f,--file", command.file, "Run this script")->option_text("FILE")->excludes(sql);
  app.add_option_function<std::string>(
         "--format", [&](const std::string& name) { command.output.format = kFormats.at(name); },
         "table (the default), csv, tsv or json")
      ->check(CLI::IsMember(kFormats))
      ->option_text("FORMAT");
  app.add_flag("--no-header{false}", command.output.header, "Leave out the column names");
  AddText(app, "--null", command.output.null_text, "Write NULL as this text, except in json");
  app.add_flag("--timer", command.timer, "Report each statement's time, reads and memory");
  app.final_callback([&command] {
    if (!CanWriteNullText(command.output)) {
      throw CLI::ValidationError("--null", "it cannot hold the delimiter, a quote or a line end");
    }
  });
  return app;
}

char ParseDelimiter(const std::string& text) {
  if (text == "\\t" || text == "tab") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0) {
    throw CLI::ValidationError("--delimiter",
                               "it must be \\t or one ASCII character, not a quote or line end");
  }
  return text[0];
}

const CLI::App& Describe(CLI::App& parent, LoadCommand& command) {
  LoadOptions& options = command.options;
  CLI::App& app = *parent.add_subcommand("load", "Load delimited text into a table, as one commit");
  app.footer("Example:\n  starbit load shop.db sale january.csv february.csv.gz --null NA");
  app.add_option("DB", command.database, "The database directory, created if missing")->required();
  app.add_option("TABLE", command.table, "An existing table")->required();
  app.add_option("FILE", command.files, "UTF-8 text, plain or gzip; - is standard input")
      ->required();
  app.add_flag("--overwrite", options.overwrite, "Replace the table's rows");
  app.add_flag("--allow-empty", options.allow_empty, "Let --overwrite leave the table empty");
  app.add_option_function<std::string>(
         "--delimiter", [&](const std::string& text) { options.delimiter = ParseDelimiter(text); },
         "The field separator; by default a comma, \\t, | or ; as the file shows")
      ->option_text("C");
  CLI::Option* header = app.add_flag_callback(
      "--header", [&] { options.header = true; },
      "The first line names the columns (the default, except in .tbl files)");
  app.add_flag_callback(
         "--no-header", [&] { options.header = false; }, "The first line is data")
      ->excludes(header);
  AddText(app, "--null", options.null_text, "The unquoted text that stands for NULL");
  app.add_option("--threads", command.threads, "By default one per core")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
  AddText(app, "--memory-limit", command.memory_limit, "Such as 1GB")->option_text("SIZE");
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
      "  starbit sql shop.db -c 'CREATE TABLE sale (city VARCHAR, qty INTEGER)'\n"
      "  starbit load shop.db sale sale.csv");
  SqlCommand sql;
  LoadCommand load;
  CheckCommand check;
  const CLI::App& sql_app = Describe(app, sql);
  const CLI::App& load_app = Describe(app, load);
  Describe(app, check);
  if (const std::optional<int> status = ParseCommandLine(app, argc, argv)) return *status;
  if (sql_app.parsed()) return Report(sql.Run());
  if (load_app.parsed()) return Report(load.Run());
  return Report(check.Run());
}

}  // namespace
}  // namespace starbit::tools

int main(int argc, char** argv) {
  return starbit::tools::RunProgram([&] { return starbit::tools::Main(argc, argv); });
}
