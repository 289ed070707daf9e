#include "formats/output/write_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <absl/cleanup/cleanup.h>

#include "base/file_system.h"
#include "formats/hive.h"
#include "storage/file_name.h"

namespace starbit {
namespace {

namespace fs = std::filesystem;

Status FolderError(const fs::path& path, std::error_code error) {
  return absl::UnavailableError(StrCat("cannot write ", path.string(), ": ", error.message()));
}

std::string DataFileName(const ExportOptions& options) {
  constexpr std::array kFormats = {"csv", "tsv", "tbl", "jsonl", "parquet"};
  constexpr std::array kCompressions = {"", ".gz", ".zst", ".lz4", ""};
  const FileFormat format = options.format.value_or(FileFormat::kCsv);
  const Compression compression = format == FileFormat::kParquet
                                      ? Compression::kNone
                                      : options.compression.value_or(Compression::kNone);
  return StrCat("data_0.", kFormats[static_cast<size_t>(format)],
                kCompressions[static_cast<size_t>(compression)]);
}

// Returns whether there is something to replace. That may only be other Hive folders.
StatusOr<bool> CheckPlace(const fs::path& place, bool overwrite) {
  std::error_code error;
  bool has_folders = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(place, error)) {
    const std::string name = entry.path().filename();
    has_folders = true;
    if (name.find('=') == std::string::npos && name != "_SUCCESS")
      return FailedPrecondition(place.string(), " holds ", name, ", which is no partition");
  }
  if (error && error != std::errc::no_such_file_or_directory) return FolderError(place, error);
  if (!has_folders || overwrite) return has_folders;
  return FailedPrecondition(place.string(), " is not empty",
                            Remedy("the option overwrite replaces it"));
}

// Cuts the rows where their keys change.
class Partitions {
 public:
  Partitions(std::span<const size_t> keys, const ChunkSource& rows) : keys_(keys), rows_(rows) {}

  // Returns the keys of the next partition, or nothing at the end.
  StatusOr<std::vector<Value>> Begin() {
    current_.clear();
    STARBIT_RETURN_IF_ERROR(Refill());
    for (size_t i = 0; i < keys_.size() && rest_.rows > 0; ++i)
      current_.push_back(rest_.columns[keys_[i]].Get(0));
    return current_;
  }

  // More rows of that partition, without the keys.
  StatusOr<std::optional<Chunk>> Next() {
    STARBIT_RETURN_IF_ERROR(Refill());
    size_t count = 0;
    for (size_t end = rest_.rows; count < end;) {
      const size_t middle = (count + end) / 2;
      HasCurrentKeys(middle) ? count = middle + 1 : end = middle;
    }
    if (count == 0) return std::nullopt;
    Chunk own{.rows = count};
    for (size_t i = 0; i < rest_.columns.size(); ++i) {
      if (std::ranges::count(keys_, i) == 0)
        own.columns.push_back(rest_.columns[i].Slice(0, count));
    }
    rest_ = rest_.Slice(count, rest_.rows - count);
    return own;
  }

 private:
  Status Refill() {
    if (rest_.rows > 0 || has_ended_) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(const std::optional<Chunk> next, rows_());
    has_ended_ = !next.has_value();
    rest_ = next.value_or(Chunk());
    return OkStatus();
  }

  bool HasCurrentKeys(size_t row) const {
    return std::ranges::equal(keys_, current_, [&](size_t key, const Value& value) {
      return CompareValues(rest_.columns[key].Get(row), value) == 0;
    });
  }

  const std::span<const size_t> keys_;
  const ChunkSource& rows_;
  std::vector<Value> current_;
  Chunk rest_;
  bool has_ended_ = false;
};

Status WritePartitions(const fs::path& root, std::span<const Field> fields,
                       std::span<const size_t> keys, const ChunkSource& rows,
                       const ExportOptions& options, const WorkContext& work) {
  std::vector<Field> others;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (std::ranges::count(keys, i) == 0) others.push_back(fields[i]);
  }
  if (others.empty()) return InvalidArgument("partition_by leaves no column for the files");
  Partitions partitions(keys, rows);
  while (true) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Value> values, partitions.Begin());
    if (values.empty()) return OkStatus();
    fs::path folder = root;
    for (size_t i = 0; i < keys.size(); ++i) {
      std::error_code error;
      const fs::path parent =
          std::exchange(folder, folder / HiveFolderName(fields[keys[i]].name, values[i]));
      if (fs::create_directory(folder, error))
        STARBIT_RETURN_IF_ERROR(FileSystem::Real().SyncDirectory(parent));
      if (error) return FolderError(folder, error);
    }
    STARBIT_RETURN_IF_ERROR(WriteFile(
        folder / DataFileName(options), others, [&] { return partitions.Next(); }, options, work));
  }
}

}  // namespace

Status WriteFolder(const std::string& path, std::span<const Field> fields,
                   std::span<const size_t> keys, const ChunkSource& rows,
                   const ExportOptions& options, const WorkContext& work) {
  if (path.empty() || path == "-" || path.find('\0') != std::string::npos)
    return InvalidArgument("partition_by needs the path of a folder");
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(path, error), error);
  if (!place.has_filename()) place = place.parent_path();
  if (error) return FolderError(path, error);
  STARBIT_ASSIGN_OR_RETURN(const bool replaces, CheckPlace(place, options.overwrite));
  const fs::path working =
      place.parent_path() / StrCat(".starbit-", absl::Hex(NewRandomId()), ".tmp");
  if (!fs::create_directory(working, error)) return FolderError(path, error);
  const absl::Cleanup remove = [&] { fs::remove_all(working, error); };

  ExportOptions own = options;
  if (!own.format) own.format = HintsOfName(place.string()).format;
  STARBIT_RETURN_IF_ERROR(WritePartitions(working, fields, keys, rows, own, work));
  if (renameat2(AT_FDCWD, working.c_str(), AT_FDCWD, place.c_str(),
                replaces ? RENAME_EXCHANGE : 0) != 0)
    return FolderError(path, {errno, std::generic_category()});
  return FileSystem::Real().SyncDirectory(place.parent_path());
}

}  // namespace starbit
