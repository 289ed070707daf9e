#include "tools/folder_tables.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "tools/loading.h"
#include "tools/support/program.h"

namespace starbit::tools {
namespace {

namespace fs = std::filesystem;

using ColumnsOf = absl::FunctionRef<absl::StatusOr<std::string>(const std::string& path)>;
using Tables = std::vector<FolderTable>;

// As "sales" is of "sales_2024-01", and of "sales-00007-4f1c". Empty for "2024-01".
std::string FamilyOf(const std::string& stem) {
  const std::string start = stem.substr(0, stem.find_first_of("0123456789"));
  return start.substr(0, start.find_last_not_of("_-. ") + 1);
}

// Without what would need quotes in SQL, apart from letters beyond ASCII.
std::string AsTableName(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return absl::ascii_isascii(c) && !absl::ascii_isalnum(c); }, '_');
  return name.empty() ? "data" : name;
}

class TableFinder {
 public:
  explicit TableFinder(ColumnsOf columns_of) : columns_of_(columns_of) {}

  absl::StatusOr<Tables> Search(const fs::path& folder, const std::string& name, bool is_top) {
    std::error_code error;
    if (!entered_.insert(fs::canonical(folder, error)).second) return Tables();
    std::set<fs::path> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string own = entry.path().filename();
      if (own == "_delta_log") return Tables{{name, {folder}}};  // For the loader to refuse.
      if (own.starts_with('.') || own.starts_with('_')) continue;
      if (own.find('=') != std::string::npos && entry.is_directory(error))
        return Tables{{name, {folder}}};
      entries.insert(entry.path());
    }
    if (error)
      return absl::NotFoundError(
          absl::StrCat("cannot list ", folder.string(), ": ", error.message()));

    Tables tables;
    std::map<std::string, Tables> families;
    for (const fs::path& path : entries) {
      if (fs::is_directory(path, error)) {
        const absl::StatusOr<Tables> inner = Search(path, path.filename(), false);
        STARBIT_TRY(inner.status());
        for (const FolderTable& table : *inner) families[FamilyOf(table.name)].push_back(table);
      } else if (const std::optional<std::string> stem = StemOfDataFile(path.filename().string())) {
        families[FamilyOf(*stem)].push_back({*stem, {path}});
      } else {
        other_files.push_back(path);
      }
    }
    for (auto& [family, members] : families) {
      const bool are_parts = family == "part";  // Of one table, even if it has gained a column.
      if (members.size() > 1)
        STARBIT_TRY(UniteIfAlike(members, family.empty() || are_parts ? name : family, are_parts));
      std::ranges::move(members, std::back_inserter(tables));
    }
    if (!is_top && !tables.empty()) STARBIT_TRY(UniteIfAlike(tables, name, false));
    if (!is_top && families.size() > 1 && tables.size() == 1) united_folders.push_back(folder);
    return tables;
  }

  std::vector<std::string> other_files;
  std::vector<std::string> united_folders;

 private:
  absl::Status UniteIfAlike(Tables& tables, const std::string& name, bool are_alike) {
    FolderTable united{name};
    std::set<std::string> kinds;
    for (const FolderTable& table : tables) {
      united.paths.insert(united.paths.end(), table.paths.begin(), table.paths.end());
      if (tables.size() == 1 || are_alike) continue;
      const absl::StatusOr<std::string> columns = columns_of_(table.paths[0]);
      STARBIT_TRY(columns.status());
      kinds.insert(*columns);
      if (kinds.size() > 1) return absl::OkStatus();
    }
    tables = {united};
    return absl::OkStatus();
  }

  const ColumnsOf columns_of_;
  std::set<fs::path> entered_;  // A link may lead back up.
};

}  // namespace

absl::StatusOr<FolderTables> FindTables(const std::string& folder, ColumnsOf columns_of) {
  std::error_code ignored;
  TableFinder finder(columns_of);
  absl::StatusOr<Tables> tables =
      finder.Search(folder, fs::canonical(folder, ignored).filename(), true);
  STARBIT_TRY(tables.status());
  std::set<std::string> taken;
  for (FolderTable& table : *tables) {
    const std::string plain = table.name = AsTableName(table.name);
    for (int copy = 2; !taken.insert(absl::AsciiStrToLower(table.name)).second; ++copy)
      table.name = absl::StrCat(plain, "_", copy);
  }
  return FolderTables{*std::move(tables), std::move(finder.other_files),
                      std::move(finder.united_folders)};
}

}  // namespace starbit::tools
