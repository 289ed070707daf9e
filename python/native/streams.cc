#include "python/native/streams.h"

#include <memory>
#include <utility>

#include "python/native/errors.h"
#include "python/native/waiting.h"

namespace starbit::python {
namespace {

constexpr char kStreamCapsuleName[] = "arrow_array_stream";

struct SurroundedStream {
  static SurroundedStream& Of(ArrowArrayStream* stream) {
    return *static_cast<SurroundedStream*>(stream->private_data);
  }
  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    SurroundedStream& self = Of(stream);
    return self.around([&] { return self.inner.get_schema(&self.inner, out); });
  }
  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    SurroundedStream& self = Of(stream);
    return self.around([&] { return self.inner.get_next(&self.inner, out); });
  }
  static const char* GetLastError(ArrowArrayStream* stream) {
    return Of(stream).inner.get_last_error(&Of(stream).inner);
  }
  static void Release(ArrowArrayStream* stream) {
    const WithoutGil released;
    const std::unique_ptr<SurroundedStream> self(&Of(stream));
    self->around([&] {
      self->inner.release(&self->inner);
      return 0;
    });
    stream->release = nullptr;
  }

  ArrowArrayStream inner;
  AroundCall around;
};

}  // namespace

nb::capsule ToCapsule(ArrowArrayStream& stream) {
  return {new ArrowArrayStream(std::exchange(stream, {})), kStreamCapsuleName,
          [](void* pointer) noexcept {
            auto* owned = static_cast<ArrowArrayStream*>(pointer);
            if (owned->release != nullptr) owned->release(owned);
            delete owned;
          }};
}

ArrowArrayStream TakeStream(nb::handle capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), kStreamCapsuleName);
  if (stream == nullptr) throw nb::python_error();
  return std::exchange(*static_cast<ArrowArrayStream*>(stream), {});
}

ArrowArrayStream Surround(ArrowArrayStream stream, AroundCall around) {
  if (stream.release == nullptr) return stream;
  return {SurroundedStream::GetSchema, SurroundedStream::GetNext, SurroundedStream::GetLastError,
          SurroundedStream::Release, new SurroundedStream{stream, std::move(around)}};
}

int CallPythonStream(absl::FunctionRef<int()> call) {
  const int code = call();
  if (code != 0) OnInterrupt::NoteFailedCallback();
  return code;
}

}  // namespace starbit::python
