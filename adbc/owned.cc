#include "adbc/owned.h"

#include <cerrno>
#include <new>

namespace starbit::adbc {
namespace {

struct OneBatch {
  static OneBatch& Of(ArrowArrayStream* stream) {
    return *static_cast<OneBatch*>(stream->private_data);
  }

  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    try {
      Of(stream).give_schema(out);
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  }

  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    *out = std::exchange(*Of(stream).batch, {});
    return 0;
  }

  static void Release(ArrowArrayStream* stream) {
    delete &Of(stream);
    stream->release = nullptr;
  }

  std::function<void(ArrowSchema*)> give_schema;
  Owned<ArrowArray> batch;
};

}  // namespace

void ExportOneBatch(std::function<void(ArrowSchema*)> give_schema, Owned<ArrowArray> batch,
                    ArrowArrayStream* out) {
  *out = {OneBatch::GetSchema, OneBatch::GetNext,
          [](ArrowArrayStream*) -> const char* { return nullptr; }, OneBatch::Release,
          new OneBatch{std::move(give_schema), std::move(batch)}};
}

}  // namespace starbit::adbc
