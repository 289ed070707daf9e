#include "python/native/parquet.h"

#include <cstdio>
#include <exception>
#include <span>

#include <absl/functional/function_ref.h>

#include "formats/parquet/backend.h"
#include "python/native/errors.h"
#include "python/native/streams.h"

namespace starbit::python {
namespace {

int CallPyarrow(char* error, size_t error_size, absl::FunctionRef<void(nb::handle module)> call) {
  const nb::gil_scoped_acquire acquired;
  try {
    call(nb::module_::import_("starbit._parquet"));
    return 0;
  } catch (const nb::python_error& raised) {
    const nb::str message(raised.value());
    std::snprintf(error, error_size, "%s", nb::len(message) > 0 ? message.c_str() : raised.what());
  } catch (const std::exception& thrown) {
    std::snprintf(error, error_size, "%s", thrown.what());
  }
  return 1;
}

int ReadWithPyarrow(const char* path, const char* const* columns, size_t column_count,
                    ArrowArrayStream* out, char* error, size_t error_size) {
  return CallPyarrow(error, error_size, [&](nb::handle module) {
    nb::list names;
    for (const char* name : std::span(columns, column_count)) names.append(name);
    *out = TakeStream(module.attr("read")(nb::bytes(path), names));
  });
}

int WriteWithPyarrow(const char* path, const char* compression, ArrowArrayStream* rows, char* error,
                     size_t error_size) {
  const int failed = CallPyarrow(error, error_size, [&](nb::handle module) {
    module.attr("write")(nb::bytes(path), compression, ToCapsule(*rows));
  });
  if (rows->release != nullptr) rows->release(rows);
  return failed;
}

}  // namespace

void UsePyarrowForParquet() {
  static constexpr ParquetBackend kBackend = {ReadWithPyarrow, WriteWithPyarrow};
  SetParquetBackend(&kBackend);
}

}  // namespace starbit::python
