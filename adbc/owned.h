#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "starbit/arrow_abi.h"

namespace starbit::adbc {

struct ReleaseAndDelete {
  template <typename Struct>
  void operator()(Struct* value) const {
    if (value->release != nullptr) value->release(value);
    delete value;
  }
};

// An ArrowSchema, ArrowArray or ArrowArrayStream.
template <typename Struct>
using Owned = std::unique_ptr<Struct, ReleaseAndDelete>;

// Takes over `source`, or without one is yet to be filled.
template <typename Struct>
Owned<Struct> MakeOwned(Struct* source = nullptr) {
  return Owned<Struct>(new Struct(source == nullptr ? Struct{} : std::exchange(*source, {})));
}

// A stream of `batch`, which may be released already.
void ExportOneBatch(std::function<void(ArrowSchema*)> give_schema, Owned<ArrowArray> batch,
                    ArrowArrayStream* out);

}  // namespace starbit::adbc
