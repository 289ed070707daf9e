#include "tools/loading.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>

#include <absl/strings/match.h>
#include <absl/strings/str_format.h>

#include "starbit/object_storage.h"
#include "tools/support/fetch.h"
#include "tools/support/interrupt.h"
#include "tools/support/program.h"
#include "tools/support/progress_line.h"
#include "tools/support/text.h"

namespace starbit::tools {
namespace {

std::string DescribeLoad(const LoadProgress& progress, double seconds) {
  constexpr size_t kBarWidth = 20;
  const auto done = static_cast<double>(progress.bytes_done);
  const std::string figures = absl::StrFormat("%s, %s/s", CountOf(progress.rows, "row"),
                                              SizeOf(static_cast<uint64_t>(done / seconds)));
  if (progress.bytes_total.value_or(0) == 0 || progress.bytes_done == 0)
    return "Loading: " + figures;
  const double share = std::min(done / static_cast<double>(*progress.bytes_total), 1.0);
  const std::string left =
      share < 1 ? absl::StrFormat("%.0f s left", seconds * (1 - share) / share) : "finishing";
  return absl::StrFormat("[%-*s] %3d%% %s, %s", kBarWidth,
                         std::string(static_cast<size_t>(share * kBarWidth), '#'),
                         static_cast<int>(100 * share), figures, left);
}

absl::Status OpenAndRun(const LoadSettings& settings,
                        absl::FunctionRef<absl::Status(Connection&)> work) {
  const absl::StatusOr<Database> opened = Database::Open(settings.database);
  STARBIT_TRY(opened.status());
  Connection connection = opened->Connect();
  if (settings.threads.has_value())
    STARBIT_TRY(connection.Execute("SET threads = " + std::to_string(*settings.threads)));
  if (settings.memory_limit.has_value())
    STARBIT_TRY(connection.Execute("SET memory_limit = " + SqlString(*settings.memory_limit)));
  const InterruptScope interrupts(connection);
  STARBIT_TRY(CheckInterrupt());
  return work(connection);
}

// Another process may have found it too, so this holds the writer lock and checks that it is
// unused.
void RemoveIfEmpty(const std::string& path) {
  const absl::StatusOr<Database> opened =
      Database::Open(path, {.create_if_missing = false, .lock_timeout = {}});
  if (!opened.ok()) return;
  Connection connection = opened->Connect();
  if (!connection.Execute("BEGIN; CREATE SCHEMA removed").ok()) return;
  const absl::StatusOr<Rows> tables =
      FetchRows(connection, "SELECT table_name FROM information_schema.tables");
  if (!tables.ok() || !tables->empty()) return;
  std::error_code error;
  const std::filesystem::path place = std::filesystem::canonical(path, error);
  const std::string aside = absl::StrFormat("%s.removed-%d", place.string(), getpid());
  if (!error) std::filesystem::rename(place, aside, error);
  if (!error) std::filesystem::remove_all(aside, error);
}

bool TakeExtension(std::string_view& name, std::initializer_list<const char*> extensions) {
  return std::ranges::any_of(extensions, [&](const std::string& extension) {
    if (!absl::EndsWithIgnoreCase(std::string(name), extension)) return false;
    name.remove_suffix(extension.size());
    return true;
  });
}

}  // namespace

absl::Status WithDatabaseToLoad(const LoadSettings& settings,
                                absl::FunctionRef<absl::Status(Connection&)> work) {
  std::error_code error;
  const bool is_new =
      !IsUrl(settings.database) && !std::filesystem::exists(settings.database, error) && !error;
  absl::Status status = OpenAndRun(settings, work);
  if (!status.ok() && is_new) RemoveIfEmpty(settings.database);
  return status;
}

absl::StatusOr<LoadSummary> LoadWithProgress(Connection& connection, const std::string& table,
                                             const std::vector<std::string>& files,
                                             LoadOptions options, const std::string& label) {
  std::mutex mutex;
  LoadProgress newest;
  options.on_progress = [&](const LoadProgress& progress) {
    const std::lock_guard lock(mutex);
    newest = progress;
  };
  const ProgressLine line([&](double seconds) {
    const std::lock_guard lock(mutex);
    return label + DescribeLoad(newest, seconds);
  });
  return connection.Load(table, files, options);
}

std::optional<std::string> StemOfDataFile(std::string_view name) {
  TakeExtension(name, {".gz", ".zst", ".zstd", ".lz4"});
  if (!TakeExtension(name, {".csv", ".tsv", ".tbl", ".json", ".jsonl", ".ndjson", ".parquet"}))
    return std::nullopt;
  TakeExtension(name, {".snappy", ".gz", ".zstd"});
  return std::string(name);
}

}  // namespace starbit::tools
