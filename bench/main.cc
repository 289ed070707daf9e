#include <optional>
#include <string>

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

int Main(int argc, char** argv) {
  CLI::App app("Benchmarks for Starbit", "starbit-bench");
  app.footer("Example:\n  starbit-bench ssb --scale 1");
  ssb::SsbCommand command;
  Describe(app, command);
  if (const std::optional<int> status = tools::ParseCommandLine(app, argc, argv)) return *status;
  return tools::Report(command.Run());
}

}  // namespace
}  // namespace starbit::bench

int main(int argc, char** argv) {
  return starbit::tools::RunProgram([&] { return starbit::bench::Main(argc, argv); });
}
