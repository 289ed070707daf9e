#include "formats/parquet/load_backend.h"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "base/fork.h"

namespace starbit {
namespace {

std::atomic<const ParquetBackend*> parquet_backend = nullptr;

// The program or shared library that holds this code.
std::filesystem::path OwnBinary() {
  Dl_info info{};
  void* object = nullptr;
  dladdr1(&parquet_backend, &info, &object, RTLD_DL_LINKMAP);
  const char* name = object == nullptr ? "" : static_cast<const link_map*>(object)->l_name;
  std::error_code ignored;
  return std::filesystem::canonical(*name == '\0' ? "/proc/self/exe" : name, ignored);
}

StatusOr<std::string> FindParquetModule() {
  if (const char* path = secure_getenv("STARBIT_PARQUET_MODULE")) return path;
  const std::filesystem::path directory = OwnBinary().parent_path();
  for (const char* place : {".", "starbit", "../lib", "../lib/starbit", "../lib64/starbit"}) {
    const std::filesystem::path path = directory / place / "libstarbit_parquet.so";
    std::error_code ignored;
    if (path.is_absolute() && std::filesystem::exists(path, ignored)) return path.string();
  }
  return absl::UnimplementedError(
      "this build has no Parquet module; build Starbit again where Apache Arrow C++ is installed "
      "or pip can fetch pyarrow, or name a module in STARBIT_PARQUET_MODULE");
}

}  // namespace

void SetParquetBackend(const ParquetBackend* backend) { parquet_backend = backend; }

StatusOr<const ParquetBackend*> GetParquetBackend() {
  if (const ParquetBackend* backend = parquet_backend) return backend;
  STARBIT_ASSIGN_OR_RETURN(const std::string path, FindParquetModule());
  const DelayFork delay;  // A child would get a library that is half loaded.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* symbol = module == nullptr ? nullptr : dlsym(module, kParquetBackendSymbol);
  if (symbol == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message per thread.
    return FailedPrecondition("cannot load the Parquet module: ", dlerror());
  }
  return parquet_backend = static_cast<const ParquetBackend*>(symbol);
}

}  // namespace starbit
