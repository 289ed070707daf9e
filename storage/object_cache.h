#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/status.h"

namespace starbit {

// Holds immutable objects that are costly to make, such as column directories and dimension images,
// and drops the least recently used when they pass a size. Thread-safe.
class ObjectCache {
 public:
  // Ids that fully determine the object, among those of its type. They are never reused.
  using Key = std::array<uint64_t, 3>;

  explicit ObjectCache(uint64_t capacity_bytes);
  ~ObjectCache();

  // Null if it is not there.
  template <typename T>
  std::shared_ptr<const T> Find(const Key& key) {
    return std::static_pointer_cast<const T>(FindObject(&kTag<T>, key));
  }

  // Finds the object, or calls `make` for a StatusOr<T>. T has a method bytes(). Threads that miss
  // at the same time each make one.
  template <typename T, typename Make>
  StatusOr<std::shared_ptr<const T>> Get(const Key& key, Make&& make) {
    if (auto found = Find<T>(key)) return found;
    STARBIT_ASSIGN_OR_RETURN(T made, make());
    const size_t bytes = sizeof(T) + made.bytes();
    return std::static_pointer_cast<const T>(
        Insert(&kTag<T>, key, std::make_shared<const T>(std::move(made)), bytes));
  }

  // Notes that an object has changed its size, as one that guards its own state may.
  template <typename T>
  void Resize(const Key& key, size_t bytes) {
    ResizeObject(&kTag<T>, key, bytes);
  }

 private:
  using Object = std::shared_ptr<const void>;
  struct Impl;

  // Its address tells types apart.
  template <typename T>
  static constexpr char kTag = 0;

  Object FindObject(const void* tag, const Key& key);
  void ResizeObject(const void* tag, const Key& key, size_t bytes);
  Object Insert(const void* tag, const Key& key, Object object, size_t bytes);

  std::unique_ptr<Impl> impl_;
};

}  // namespace starbit
