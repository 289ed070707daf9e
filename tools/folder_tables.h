#pragma once

// Finds the tables in a folder. Each is a file, a family of files with the same columns whose names
// differ only in a number or a date, or a folder of such files or of Hive's folders.

#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

namespace starbit::tools {

struct FolderTable {
  std::string name;
  std::vector<std::string> paths;  // Of files, or of one Hive folder.
};

struct FolderTables {
  std::vector<FolderTable> tables;  // Their names differ in more than letter case.
  std::vector<std::string> other_files;
  std::vector<std::string> united_folders;  // One table each, though their files are named apart.
};

// `columns_of` gives equal texts for files with the same columns.
absl::StatusOr<FolderTables> FindTables(
    const std::string& folder,
    absl::FunctionRef<absl::StatusOr<std::string>(const std::string& path)> columns_of);

}  // namespace starbit::tools
