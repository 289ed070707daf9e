#include <optional>

#include <gtest/gtest.h>

#include "storage/directory.h"

namespace starbit::cache_test {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;

struct Sized {
  size_t bytes() const { return size; }

  size_t size;
};

std::shared_ptr<const Sized> Put(ObjectCache& cache, uint64_t id, size_t bytes,
                                 uint64_t version = 0) {
  return cache.Get<Sized>({id}, version, [&] { return StatusOr<Sized>(Sized{bytes}); }).value();
}

// Offers both caches more than any limit of these tests allows.
void Flood(Directory& directory, const std::shared_ptr<BlockCache::Slots>& slots) {
  for (size_t i = 0; i < slots->size(); ++i) {
    const BlockCache::Guard guard(directory.blocks);
    directory.blocks.Insert(guard, slots, i, kMiB / 2 - 1024, [](char*) { return true; });
    Put(directory.objects, i, kMiB / 2);
  }
}

TEST(CacheDemandTest, CachesFollowTheLargestLimitOfTheOpenConnections) {
  Directory directory("", {});
  const auto slots = std::make_shared<BlockCache::Slots>(200);
  CacheDemand::Claim tight;
  directory.demand.Note(tight, 24 * kMiB);
  Flood(directory, slots);
  EXPECT_LE(directory.blocks.bytes(), 8 * kMiB);
  EXPECT_LE(directory.objects.bytes(), 9 * kMiB);

  std::optional<CacheDemand::Claim> roomy(std::in_place);
  directory.demand.Note(*roomy, 96 * kMiB);
  directory.demand.Note(tight, 24 * kMiB);
  Flood(directory, slots);
  EXPECT_GE(directory.blocks.bytes(), 20 * kMiB);
  EXPECT_GE(directory.objects.bytes(), 22 * kMiB);

  roomy.reset();
  EXPECT_EQ(directory.demand.LargestLimit(), 24 * kMiB);
}

TEST(CacheDemandTest, ChosenSizeIsKept) {
  Directory directory("", {.cache_bytes = 128 * kMiB});
  CacheDemand::Claim claim;
  directory.demand.Note(claim, kMiB);
  Flood(directory, std::make_shared<BlockCache::Slots>(200));
  EXPECT_GE(directory.objects.bytes(), 22 * kMiB);
}

TEST(ObjectCacheTest, NewVersionReplacesTheOld) {
  ObjectCache cache(100 * kMiB);
  for (uint64_t version = 1; version <= 20; ++version) Put(cache, 7, kMiB, version);
  EXPECT_LT(cache.bytes(), 2 * kMiB);
  EXPECT_EQ(cache.Find<Sized>({7}, 19), nullptr);
  EXPECT_NE(cache.Find<Sized>({7}, 20), nullptr);
}

TEST(ObjectCacheTest, ObjectInUseOutlastsALowerDemand) {
  ObjectCache cache(100 * kMiB, [] { return 4 * kMiB; });
  const auto held = Put(cache, 0, 10 * kMiB);
  for (uint64_t id = 1; id <= 20; ++id) Put(cache, id, kMiB);
  EXPECT_EQ(cache.Find<Sized>({0}), held);
  EXPECT_LT(cache.bytes(), 13 * kMiB);
}

}  // namespace
}  // namespace starbit::cache_test
