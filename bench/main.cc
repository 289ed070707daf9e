#include <optional>
#include <string>

#include "bench/run_command.h"
#include "bench/ssb/generator.h"
#include "bench/ssb/ssb_command.h"
#include "tools/support/command_line.h"
#include "tools/support/program.h"

namespace starbit::bench {
namespace {

void Describe(CLI::App& parent, ssb::SsbCommand& command) {
  CLI::App& app =
      *parent.add_subcommand("ssb", "Generate, load and time the Star Schema Benchmark");
  app.footer("Example:\n  starbit-bench ssb --scale 10 --db ssb10.db --threads 2");
  app.add_option("--scale", command.scale, "6 million facts per unit; from 0.001, by default 1")
      ->option_text("N");
  app.add_option("--seed", command.seed, "For the generator")->option_text("N");
  CLI::Option* database =
      app.add_option("--db", command.database, "Keep the database here, or reuse the one that is")
          ->option_text("DIR");
  app.add_option("--tbl-dir", command.tbl_directory, "Only write the data, as .tbl files")
      ->option_text("DIR")
      ->excludes(database);
  app.add_option("--threads", command.threads, "By default one per core")
      ->check(CLI::Range(1, 1024))
      ->option_text("N");
  app.add_option("--runs", command.runs, "Timed runs of each query; by default 5")
      ->check(CLI::Range(1, 1'000'000))
      ->option_text("N");
  app.add_option("--strategies", command.strategies, "Join strategies; by default auto,key_scan")
      ->delimiter(',')
      ->check(CLI::IsMember({"auto", "join_index", "key_index", "key_scan", "hash", "nested_loop"}))
      ->option_text("LIST");
  app.add_flag("--no-star-transformation{false}", command.star_transformation,
               "Time only the 13 queries");
  app.add_flag("--json", command.json, "Print the times and answers as JSON");
  app.final_callback([&command] {
    if (command.scale >= ssb::kMinScale && command.scale <= ssb::kMaxScale) return;
    throw CLI::ValidationError("--scale", "it must be from 0.001 to 10000");
  });
}

const CLI::App& Describe(CLI::App& parent, RunCommand& command) {
  CLI::App& app = *parent.add_subcommand("run", "Time a file of queries on your own database");
  app.footer("Example:\n  starbit-bench run shop.db dashboard.sql --runs 100 --clients 4");
  app.add_option("DB", command.database, "The database directory, which is only read")->required();
  app.add_option("FILE", command.query_file, "The queries; - is standard input")->required();
  const auto add_count = [&app](const char* name, int& count, int least, int most,
                                const char* help) {
    app.add_option(name, count, help)->check(CLI::Range(least, most))->option_text("N");
  };
  add_count("--warmup", command.repetitions.warmup, 0, 1'000'000,
            "Untimed runs of each query by each client; by default 1");
  add_count("--runs", command.repetitions.runs, 1, 1'000'000,
            "Timed runs of each query by each client; by default 10");
  add_count("--clients", command.clients, 1, 1024, "Connections that run at once; by default 1");
  add_count("--threads", command.threads, 1, 1024, "For each query; by default one per core");
  app.add_option("--set", command.settings, "A setting for every client; may be repeated")
      ->allow_extra_args(false)
      ->check([](const std::string& text) -> std::string {
        return text.find('=') == std::string::npos ? "it must be NAME=VALUE" : "";
      })
      ->option_text("NAME=VALUE");
  app.add_option("--cache-size", command.cache_bytes, "The bound on cached blocks, such as 256MB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true))
      ->option_text("SIZE");
  app.add_flag("--no-io-uring{false}", command.use_io_uring, "Read files with pread");
  CLI::Option* json = app.add_flag("--json", command.json, "Print the figures as JSON");
  app.add_flag("--answers", command.repetitions.keep_answer, "Put each query's rows in the JSON")
      ->needs(json);
  return app;
}

int Main(int argc, char** argv) {
  CLI::App app("Benchmarks for Starbit", "starbit-bench");
  app.footer("Example:\n  starbit-bench ssb --scale 1\n  starbit-bench run shop.db dashboard.sql");
  ssb::SsbCommand star_schema;
  RunCommand run;
  Describe(app, star_schema);
  const CLI::App& run_app = Describe(app, run);
  if (const std::optional<int> status = tools::ParseCommandLine(app, argc, argv)) return *status;
  return tools::Report(run_app.parsed() ? run.Run() : star_schema.Run());
}

}  // namespace
}  // namespace starbit::bench

int main(int argc, char** argv) {
  return starbit::tools::RunProgram([&] { return starbit::bench::Main(argc, argv); });
}
