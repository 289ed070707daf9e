#include "python/native/parquet.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <memory>
#include <span>
#include <utility>
#include <vector>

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

struct PyarrowFile {
  nb::handle object;  // A reference to a starbit._parquet.File.
  std::vector<uint8_t> is_int96;
  std::vector<int64_t> group_rows;
};

nb::handle ObjectOf(void* file) { return static_cast<PyarrowFile*>(file)->object; }

int OpenWithPyarrow(const char* path, ParquetFooter* out, char* error, size_t error_size) {
  return CallPyarrow(PythonPass(), error, error_size, [&](nb::handle module) {
    nb::object object =
        module.attr("File")(nb::bytes(path), kParquetReadBufferBytes, kParquetBatchRows,
                            kParquetBatchBytes, kParquetCodedRowBytes);
    auto file = std::make_unique<PyarrowFile>();
    for (const nb::handle flag : object.attr("is_int96"))
      file->is_int96.push_back(nb::cast<bool>(flag));
    for (const nb::handle rows : object.attr("group_rows"))
      file->group_rows.push_back(nb::cast<int64_t>(rows));
    const nb::capsule capsule =
        nb::cast<nb::capsule>(object.attr("schema").attr("__arrow_c_schema__")());
    *out = {nullptr, std::exchange(*static_cast<ArrowSchema*>(capsule.data()), {}),
            file->is_int96.data(), file->group_rows.data(), file->group_rows.size()};
    file->object = object.release();
    out->file = file.release();
  });
}

void CloseWithPyarrow(void* file) {
  const std::unique_ptr<PyarrowFile> owned(static_cast<PyarrowFile*>(file));
  const PythonPass pass;
  if (!pass.is_held()) return;
  const nb::gil_scoped_acquire acquired;
  owned->object.dec_ref();
}

int ReadWithPyarrow(void* file, const ParquetRequest* request, ArrowArrayStream* out, char* error,
                    size_t error_size) {
  return CallPyarrow(PythonPass(), error, error_size, [&](nb::handle /*module*/) {
    nb::list fields;
    for (const size_t field : std::span(request->fields, request->field_count))
      fields.append(field);
    const char* unit = request->int96_as_nanoseconds ? "ns" : "us";
    *out = Surround(TakeStream(ObjectOf(file).attr("read")(request->group, fields, unit)),
                    CallPyarrowStream);
  });
}

int ReadBoundsWithPyarrow(void* file, size_t field, ArrowArrayStream* out, char* error,
                          size_t error_size) {
  return CallPyarrow(PythonPass(), error, error_size, [&](nb::handle /*module*/) {
    *out = Surround(TakeStream(ObjectOf(file).attr("read_bounds")(field)), CallPyarrowStream);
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
  static constexpr ParquetBackend kBackend = {OpenWithPyarrow, CloseWithPyarrow, ReadWithPyarrow,
                                              ReadBoundsWithPyarrow, WriteWithPyarrow};
  SetParquetBackend(&kBackend);
}

}  // namespace starbit::python
