#include "base/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "base/fork.h"

namespace starbit {
namespace {

// The program or shared library that holds this code.
std::filesystem::path OwnBinary() {
  static constexpr char kInside = 0;
  Dl_info info{};
  void* object = nullptr;
  dladdr1(&kInside, &info, &object, RTLD_DL_LINKMAP);
  const char* name = object == nullptr ? "" : static_cast<const link_map*>(object)->l_name;
  std::error_code ignored;
  return std::filesystem::canonical(*name == '\0' ? "/proc/self/exe" : name, ignored);
}

StatusOr<std::string> FindModule(const Module& module) {
  if (const char* path = secure_getenv(module.variable)) return path;
  const std::filesystem::path directory = OwnBinary().parent_path();
  for (const char* place : {".", "starbit", "../lib", "../lib/starbit", "../lib64/starbit"}) {
    const std::filesystem::path path = directory / place / module.file;
    std::error_code ignored;
    if (path.is_absolute() && std::filesystem::exists(path, ignored)) return path.string();
  }
  return absl::UnimplementedError(StrCat("this build has no ", module.title,
                                         " module; build Starbit again ", module.built_if,
                                         ", or name a module in ", module.variable));
}

}  // namespace

StatusOr<const void*> LoadModule(const Module& module) {
  STARBIT_ASSIGN_OR_RETURN(const std::string path, FindModule(module));
  const DelayFork delay;  // A child would get a library that is half loaded.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* symbol = library == nullptr ? nullptr : dlsym(library, module.symbol);
  if (symbol != nullptr) return symbol;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message per thread.
  return FailedPrecondition("cannot load the ", module.title, " module: ", dlerror());
}

}  // namespace starbit
