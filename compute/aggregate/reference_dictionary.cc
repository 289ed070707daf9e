#include "compute/aggregate/reference_dictionary.h"

#include <algorithm>
#include <array>

#include "compute/kernels/lists.h"

namespace starbit {
namespace {

constexpr size_t kIndexBytesPerEntry = 64;
constexpr size_t kMostCheckedEntries = size_t{1} << 21;

}  // namespace

std::unique_ptr<ReferenceDictionary> ReferenceDictionary::Of(
    const std::shared_ptr<const Vector>& dictionary, const WorkContext& work) {
  auto reference = std::make_unique<ReferenceDictionary>(work);
  reference->entries_ = dictionary;
  // Even one that repeats nothing needs the index, if other vectors come.
  const size_t size = dictionary->size();
  const size_t index_bytes = size * kIndexBytesPerEntry;
  if (index_bytes > work.memory.free_bytes() / 16) return nullptr;
  if (dictionary->traits().unique) return reference;
  if (size > kMostCheckedEntries || !reference->memory_.Resize(index_bytes).ok()) return nullptr;

  KeyTable& index = reference->index_.emplace(std::vector{dictionary->type()});
  std::vector<uint32_t> codes(size);
  for (size_t first = 0; first < size; first += kChunkRows) {
    if (!work.cancellation.Check().ok()) return nullptr;
    const Vector entries = dictionary->Slice(first, std::min(kChunkRows, size - first));
    index.Insert({&entries, 1}, &codes[first]);
  }
  if (index.size() < size) {
    Vector entries = index.Keys(0, index.size())[0];
    entries.set_bounds(dictionary->bounds());
    entries.set_traits({.unique = true});
    reference->entries_ = std::make_shared<const Vector>(std::move(entries));
    reference->original_ = {dictionary, 0, std::move(codes)};
  }
  return reference;
}

const uint32_t* ReferenceDictionary::CodesOf(size_t worker, const Vector& values,
                                             uint32_t* scratch) {
  if (values.dictionary() == entries_) return values.codes();
  if (const auto null = entries_->traits().only_null;
      null && values.size() == 1 && values.IsNull(0)) {
    *scratch = *null;
    return scratch;
  }
  const bool is_original = values.is_dictionary() && values.dictionary() == original_.dictionary;
  OtherDictionary& other = is_original ? original_ : last_seen_[worker];
  if (values.is_dictionary() && !is_original) {
    if (other.dictionary != values.dictionary()) other = {values.dictionary()};
    other.rows += values.size();
    if (other.codes.empty() && other.rows >= other.dictionary->size() / 2) {
      other.codes.resize(other.dictionary->size());
      Index().Find({other.dictionary.get(), 1}, other.codes.data());
    }
  }
  if (!values.is_dictionary() || other.codes.empty()) {
    Index().Find(std::array{values.Widen()}, scratch);
  } else {
    GatherCodes(other.codes.data(), {values.codes(), values.size()}, scratch);
  }
  return scratch;
}

const KeyTable& ReferenceDictionary::Index() {
  std::call_once(indexed_, [&] {
    if (index_.has_value()) return;
    // There was ample room, and the next to grow reports if there is none now.
    memory_.Resize(entries_->size() * kIndexBytesPerEntry).IgnoreError();
    std::vector<uint32_t> codes(entries_->size());
    index_.emplace(std::vector{entries_->type()}).Insert({entries_.get(), 1}, codes.data());
  });
  return *index_;
}

}  // namespace starbit
