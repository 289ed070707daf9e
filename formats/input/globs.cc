#include "formats/input/globs.h"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include <absl/strings/str_replace.h>

#include "formats/input/input_file.h"
#include "starbit/object_storage.h"

namespace starbit {
namespace {

std::string AsGlob(const std::string& path) {
  return absl::StrReplaceAll(path, {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
}

// Folders end with a slash.
StatusOr<std::vector<std::string>> MatchesOf(const std::string& pattern) {
  glob_t matches{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&matches, globfree);
  // A folder that cannot be listed must not pass for an empty one.
  const auto stops = [](const char* /*path*/, int error) -> int {
    return error != ENOENT && error != ENOTDIR;
  };
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only the expansion of ~ is.
  const int outcome = glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, stops, &matches);
  if (outcome != 0 && outcome != GLOB_NOMATCH) return InputError("list", pattern);
  const std::span found(matches.gl_pathv, matches.gl_pathc);
  return std::vector<std::string>(found.begin(), found.end());
}

// The files that `pattern` matches, with `**` in it. `children` matches the folders that it enters.
Status AddMatches(const std::string& pattern, std::string_view children,
                  std::set<std::string>& files) {
  const size_t slash = ("/" + pattern).find("/**");
  if (slash == std::string::npos) {
    STARBIT_ASSIGN_OR_RETURN(const auto matches, MatchesOf(pattern));
    for (const std::string& match : matches) {
      if (!match.ends_with('/')) files.insert(match);
    }
    return OkStatus();
  }
  std::string rest = pattern.substr(slash + 2);
  rest = rest.starts_with('/')
             ? rest.substr(1)
             : "*" + rest.substr(std::min(rest.find_first_not_of('*'), rest.size()));
  std::vector<std::string> folders(1);
  if (slash > 0) {
    STARBIT_ASSIGN_OR_RETURN(folders, MatchesOf(pattern.substr(0, slash)));
  }
  std::set<std::pair<dev_t, ino_t>> entered;  // A link may lead back up.
  for (size_t i = 0; i < folders.size(); ++i) {
    struct stat folder {};
    if (stat((folders[i] + ".").c_str(), &folder) != 0) return InputError("list", folders[i]);
    if (!entered.emplace(folder.st_dev, folder.st_ino).second) continue;
    const std::string start = AsGlob(folders[i]);
    STARBIT_RETURN_IF_ERROR(AddMatches(start + rest, children, files));
    STARBIT_ASSIGN_OR_RETURN(const auto inner, MatchesOf(StrCat(start, children)));
    std::ranges::copy_if(inner, std::back_inserter(folders),
                         [](const std::string& path) { return path.ends_with('/'); });
  }
  return OkStatus();
}

}  // namespace

Status DeltaTableError(std::string_view folder) {
  return InvalidArgument(folder, " is a Delta table, whose files may hold deleted rows",
                         Remedy("export it as Parquet, or name its files by a glob"));
}

StatusOr<std::vector<std::string>> ExpandGlobs(const std::vector<std::string>& paths,
                                               ObjectInputs& objects) {
  if (paths.empty()) return InvalidArgument("no file is named");
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    if (path.find('\0') != std::string::npos) return InvalidArgument("a path cannot hold NUL");
    if (IsUrl(path)) {
      STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> urls, objects.Expand(path));
      files.insert(files.end(), urls.begin(), urls.end());
      continue;
    }
    struct stat file {};
    const bool exists = path == kStandardInput || stat(path.c_str(), &file) == 0;
    if (exists && !S_ISDIR(file.st_mode)) {
      files.push_back(path);
      continue;
    }
    if (!exists && path.find_first_of("*?[") == std::string::npos) return InputError("open", path);
    if (exists && stat((path + "/_delta_log").c_str(), &file) == 0) return DeltaTableError(path);
    std::set<std::string> matches;
    STARBIT_RETURN_IF_ERROR(
        exists ? AddMatches(StrCat(AsGlob(path), path.ends_with('/') ? "" : "/", "**/[!._]*"),
                            "[!._]*", matches)
               : AddMatches(path, "*", matches));
    if (matches.empty())
      return absl::NotFoundError(
          StrCat(exists ? "no file is in the directory " : "no file matches ", path));
    files.insert(files.end(), matches.begin(), matches.end());
  }
  return files;
}

}  // namespace starbit
