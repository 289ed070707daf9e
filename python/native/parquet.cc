#include "python/native/parquet.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <memory>
#include <span>

#include <absl/functional/function_ref.h>

#include "python/native/errors.h"
#include "python/native/interpreter_exit.h"
#include "python/native/streams.h"
#include "python/native/waiting.h"
#include "starbit/parquet_backend.h"

namespace starbit::python {
namespace {

int CallPyarrow(const PythonPass& pass, char* error, size_t error_size,
                absl::FunctionRef<void(nb::handle module)> call) {
  if (!pass.is_held()) {
    std::snprintf(error, error_size, "the interpreter is ending");
    return 1;
  }
  const nb::gil_scoped_acquire acquired;
  try {
    call(nb::module_::import_("starbit._parquet"));
    return 0;
  } catch (const nb::python_error& raised) {
    if (!raised.matches(PyExc_Exception)) OnInterrupt::NoteFailedCallback();
    const nb::str message(raised.value());
    std::snprintf(error, error_size, "%s", nb::len(message) > 0 ? message.c_str() : raised.what());
  } catch (const std::exception& thrown) {
    std::snprintf(error, error_size, "%s", thrown.what());
  }
  return 1;
}

int CallPyarrowStream(absl::FunctionRef<int()> call) {
  const PythonPass pass;
  return pass.is_held() ? CallPythonStream(call) : ECANCELED;
}

int ReadWithPyarrow(const char* path, const char* const* columns, size_t column_count,
                    ArrowArrayStream* out, char* error, size_t error_size) {
  return CallPyarrow(PythonPass(), error, error_size, [&](nb::handle module) {
    nb::list names;
    for (const char* name : std::span(columns, column_count)) names.append(name);
    *out = Surround(TakeStream(module.attr("read")(nb::bytes(path), names, kParquetReadBufferBytes,
                                                   kParquetBatchRows, kParquetBatchBytes)),
                    CallPyarrowStream);
  });
}

int WriteWithPyarrow(const char* path, const char* compression, int64_t group_bytes,
                     ArrowArrayStream* rows, char* error, size_t error_size) {
  // A traceback can keep the stream after this call.
  const auto pass = std::make_shared<PythonPass>();
  *rows = Surround(*rows, [pass](absl::FunctionRef<int()> compute) {
    if (!pass->is_held()) return compute();
    pass->Return();
    const int code = compute();
    // This is a daemon thread, which has no way back but through Python.
    pass->Take();
    while (!pass->is_held()) pause();
    return code;
  });
  const int failed = CallPyarrow(*pass, error, error_size, [&](nb::handle module) {
    module.attr("write")(nb::bytes(path), compression, ToCapsule(*rows), kParquetRowGroupRows,
                         group_bytes);
  });
  if (rows->release != nullptr) rows->release(rows);
  pass->Return();
  return failed;
}

}  // namespace

void UsePyarrowForParquet() {
  static constexpr ParquetBackend kBackend = {ReadWithPyarrow, WriteWithPyarrow};
  SetParquetBackend(&kBackend);
}

}  // namespace starbit::python
