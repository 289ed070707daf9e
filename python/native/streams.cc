#include "python/native/streams.h"

#include <utility>

#include "python/native/errors.h"

namespace starbit::python {
namespace {

constexpr char kStreamCapsuleName[] = "arrow_array_stream";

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

}  // namespace starbit::python
