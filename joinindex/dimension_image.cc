#include "joinindex/dimension_image.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

namespace starbit {
namespace {

using KeysPtr = std::shared_ptr<const DimensionKeys>;
using AttributePtr = std::shared_ptr<const DimensionAttribute>;

// The images of one table. Thread-safe.
class TableImages {
 public:
  // To be held while a piece is made and added.
  StatusOr<std::unique_lock<std::mutex>> LockForMaking(const Cancellation& cancellation) {
    std::unique_lock making(making_, std::try_to_lock);
    for (std::chrono::microseconds pause{20}; !making; making.try_lock()) {
      STARBIT_RETURN_IF_ERROR(cancellation.Check());
      std::this_thread::sleep_for(pause);
      pause = std::min(2 * pause, kLongestPause);
    }
    return making;
  }

  KeysPtr FindKeys(uint64_t content_id) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(images_, content_id, &Image::content_id);
    return found == images_.end() ? nullptr : found->keys;
  }

  KeysPtr LastKeys() {
    const std::lock_guard lock(mutex_);
    return images_.empty() ? nullptr : images_.back().keys;
  }

  // That of `keys` if there is one, and otherwise one to patch it from, or null.
  AttributePtr FindAttribute(const KeysPtr& keys, ColumnId column) {
    const std::lock_guard lock(mutex_);
    if (images_.empty()) return nullptr;
    const auto own = std::ranges::find(images_, keys, &Image::keys);
    auto& attributes = (own == images_.end() ? images_.back() : *own).attributes;
    const auto found = attributes.find(column);
    if (found == attributes.end()) return nullptr;
    found->second.last_use = ++clock_;
    return found->second.attribute;
  }

  // These return the bytes that all images then take.
  size_t AddKeys(const Snapshot& snapshot, uint64_t content_id, const KeysPtr& keys) {
    Image added{content_id, snapshot.WatchManifest(), keys, keys->bytes()};
    std::vector<Image> earlier;
    const std::lock_guard lock(mutex_);
    earlier.swap(images_);
    if (!earlier.empty() && earlier.back().keys->lookup_id == keys->lookup_id) {
      added.attributes = earlier.back().attributes;
    }
    for (Image& image : earlier) {
      if (!image.snapshot.expired()) images_.push_back(std::move(image));
    }
    if (images_.size() > kMostEarlierImages) images_.erase(images_.begin());
    images_.push_back(std::move(added));
    return Bytes();
  }

  size_t AddAttribute(const KeysPtr& keys, ColumnId column, AttributePtr attribute,
                      uint64_t limit_bytes) {
    const std::lock_guard lock(mutex_);
    const auto own = std::ranges::find(images_, keys, &Image::keys);
    if (own == images_.end()) return Bytes();
    auto& attributes = own->attributes;
    attributes[column] = {std::move(attribute), ++clock_};
    while (attributes.size() > 1 && Bytes() > limit_bytes) {
      attributes.erase(std::ranges::min_element(
          attributes, {}, [](const auto& item) { return item.second.last_use; }));
    }
    return Bytes();
  }

 private:
  static constexpr std::chrono::microseconds kLongestPause{2000};
  static constexpr size_t kMostEarlierImages = 3;

  struct UsedAttribute {
    AttributePtr attribute;  // It may be of an earlier state, and wait to be patched.
    uint64_t last_use;
  };

  struct Image {
    uint64_t content_id;
    std::weak_ptr<const Manifest> snapshot;
    KeysPtr keys;
    size_t key_bytes;
    absl::flat_hash_map<ColumnId, UsedAttribute> attributes = {};
  };

  // Patched images share nearly all their memory, so the largest of them stands for all.
  size_t Bytes() const {
    absl::flat_hash_map<uint64_t, size_t> by_lookup;
    for (const Image& image : images_) {
      size_t bytes = image.key_bytes;
      for (const auto& [column, used] : image.attributes) bytes += used.attribute->bytes();
      size_t& most = by_lookup[image.keys->lookup_id];
      most = std::max(most, bytes);
    }
    size_t total = sizeof(*this);
    for (const auto& [lookup, bytes] : by_lookup) total += bytes;
    return total;
  }

  std::mutex making_;
  std::mutex mutex_;
  std::vector<Image> images_;  // In the order in which they were made.
  uint64_t clock_ = 0;
};

struct CachedImages {
  static size_t bytes() { return sizeof(TableImages); }

  std::unique_ptr<TableImages> images = std::make_unique<TableImages>();
};

StatusOr<std::shared_ptr<const CachedImages>> ImagesOf(ObjectCache& cache, const Table& dimension) {
  return cache.Get<CachedImages>({dimension.id},
                                 [] { return StatusOr<CachedImages>(CachedImages()); });
}

}  // namespace

StatusOr<KeysPtr> GetDimensionKeys(const Snapshot& snapshot, const Table& dimension,
                                   const WorkContext& work) {
  ObjectCache& cache = snapshot.directory().objects;
  STARBIT_ASSIGN_OR_RETURN(const auto cached, ImagesOf(cache, dimension));
  TableImages& images = *cached->images;
  if (KeysPtr found = images.FindKeys(dimension.content_id)) return found;
  STARBIT_ASSIGN_OR_RETURN(const auto making, images.LockForMaking(work.cancellation));
  if (KeysPtr found = images.FindKeys(dimension.content_id)) return found;
  STARBIT_ASSIGN_OR_RETURN(DimensionKeys made,
                           DimensionKeys::Make(snapshot, dimension, images.LastKeys().get(), work));
  auto keys = std::make_shared<const DimensionKeys>(std::move(made));
  cache.Resize<CachedImages>({dimension.id}, images.AddKeys(snapshot, dimension.content_id, keys));
  return keys;
}

StatusOr<AttributePtr> GetDimensionAttribute(const Snapshot& snapshot, const Table& dimension,
                                             const KeysPtr& keys, ColumnId column,
                                             const WorkContext& work) {
  ObjectCache& cache = snapshot.directory().objects;
  STARBIT_ASSIGN_OR_RETURN(const auto cached, ImagesOf(cache, dimension));
  TableImages& images = *cached->images;
  const auto is_current = [&](const AttributePtr& found) {
    return found != nullptr && &found->keys() == keys.get();
  };
  if (AttributePtr found = images.FindAttribute(keys, column); is_current(found)) return found;
  STARBIT_ASSIGN_OR_RETURN(const auto making, images.LockForMaking(work.cancellation));
  AttributePtr base = images.FindAttribute(keys, column);
  if (is_current(base)) return base;
  STARBIT_ASSIGN_OR_RETURN(
      DimensionAttribute made,
      DimensionAttribute::Make(snapshot, dimension, keys, column, base.get(), work));
  auto attribute = std::make_shared<const DimensionAttribute>(std::move(made));
  cache.Resize<CachedImages>({dimension.id},
                             images.AddAttribute(keys, column, attribute, cache.limit_bytes()));
  return attribute;
}

bool HasDimensionImage(const Snapshot& snapshot, const Table& dimension) {
  const auto cached = snapshot.directory().objects.Find<CachedImages>({dimension.id});
  return cached != nullptr && cached->images->LastKeys() != nullptr;
}

}  // namespace starbit
