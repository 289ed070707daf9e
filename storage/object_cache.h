#pragma once

// A write invalidates nothing here. Keys are made of ids that are never reused, so the objects of
// files that have gone are not asked for again, and age out. An object that is dropped lives on
// while anybody holds it, and the cache no longer counts it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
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

  // If there is a `wanted_bytes`, objects that nobody is using also go when the cache holds more
  // than that returns.
  explicit ObjectCache(uint64_t capacity_bytes, std::function<uint64_t()> wanted_bytes = nullptr);
  ~ObjectCache();

  // Null if it is not there. Of the objects that differ only in `version` the cache holds one, the
  // last to be made, so that each write does not leave one more behind.
  template <typename T>
  std::shared_ptr<const T> Find(const Key& key, uint64_t version = 0) {
    return std::static_pointer_cast<const T>(FindObject(&kTag<T>, key, version));
  }

  // Finds the object, or calls `make` for a StatusOr<T>. T has a method bytes(). Threads that miss
  // at the same time each make one.
  template <typename T, typename Make>
  StatusOr<std::shared_ptr<const T>> Get(const Key& key, uint64_t version, Make&& make) {
    if (auto found = Find<T>(key, version)) return found;
    STARBIT_ASSIGN_OR_RETURN(T made, make());
    const size_t bytes = sizeof(T) + made.bytes();
    return std::static_pointer_cast<const T>(
        Insert(&kTag<T>, key, version, std::make_shared<const T>(std::move(made)), bytes));
  }

  template <typename T, typename Make>
  StatusOr<std::shared_ptr<const T>> Get(const Key& key, Make&& make) {
    return Get<T>(key, 0, std::forward<Make>(make));
  }

  uint64_t bytes() const;
  // What it may hold at present.
  uint64_t limit_bytes() const;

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

  Object FindObject(const void* tag, const Key& key, uint64_t version);
  void ResizeObject(const void* tag, const Key& key, size_t bytes);
  Object Insert(const void* tag, const Key& key, uint64_t version, Object object, size_t bytes);

  std::unique_ptr<Impl> impl_;
};

}  // namespace starbit
