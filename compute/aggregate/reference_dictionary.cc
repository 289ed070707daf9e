#include "compute/aggregate/reference_dictionary.h"

#include <algorithm>
#include <deque>

namespace starbit {
namespace {

constexpr size_t kIndexBytesPerEntry = 64;

// The dictionaries last found to repeat no value. Those of stored tables serve query after query,
// and checking one can cost more than the grouping.
class CheckedDictionaries {
 public:
  static CheckedDictionaries& Get() {
    static auto* const kChecked = new CheckedDictionaries();
    return *kChecked;
  }

  bool Contains(const std::shared_ptr<const Vector>& dictionary) {
    const std::lock_guard lock(mutex_);
    return std::any_of(known_.begin(), known_.end(), [&](const Known& known) {
      return known.address == dictionary.get() && !known.owner.expired();
    });
  }

  void Add(const std::shared_ptr<const Vector>& dictionary) {
    constexpr size_t kMostKnown = 256;
    const std::lock_guard lock(mutex_);
    std::erase_if(known_, [](const Known& known) { return known.owner.expired(); });
    if (known_.size() == kMostKnown) known_.pop_front();
    known_.push_back({dictionary.get(), dictionary});
  }

 private:
  struct Known {
    const Vector* address;
    std::weak_ptr<const Vector> owner;
  };

  std::mutex mutex_;
  std::deque<Known> known_;
};

}  // namespace

std::unique_ptr<ReferenceDictionary> ReferenceDictionary::Of(
    const std::shared_ptr<const Vector>& dictionary, const WorkContext& work) {
  // The index is not charged to the budget, so it may be only a small part of it.
  constexpr size_t kMostEntries = size_t{1} << 21;
  const size_t size = dictionary->size();
  if (size > kMostEntries || size * kIndexBytesPerEntry > work.memory.limit_bytes() / 32)
    return nullptr;
  auto reference = std::make_unique<ReferenceDictionary>(work);
  reference->entries_ = dictionary;
  if (CheckedDictionaries::Get().Contains(dictionary)) return reference;

  KeyTable& index = reference->index_.emplace(std::vector{dictionary->type()});
  std::vector<uint32_t> codes(size);
  for (size_t first = 0; first < size; first += kChunkRows) {
    if (!work.cancellation.Check().ok()) return nullptr;
    const Vector entries = dictionary->Slice(first, std::min(kChunkRows, size - first));
    index.Insert({&entries, 1}, &codes[first]);
  }
  if (index.size() == size) {
    CheckedDictionaries::Get().Add(dictionary);
  } else {
    reference->entries_ = std::make_shared<const Vector>(index.Keys(0, index.size())[0]);
    reference->last_seen_[0] = {dictionary, 0, std::move(codes)};
  }
  return reference;
}

const uint32_t* ReferenceDictionary::CodesOf(size_t worker, const Vector& values,
                                             uint32_t* scratch) {
  if (values.dictionary() == entries_) return values.codes();
  OtherDictionary& other = last_seen_[worker];
  if (values.is_dictionary()) {
    if (other.dictionary != values.dictionary()) other = {values.dictionary()};
    other.rows += values.size();
    if (other.codes.empty() && other.rows >= other.dictionary->size() / 2) {
      other.codes.resize(other.dictionary->size());
      Index().Find({other.dictionary.get(), 1}, other.codes.data());
    }
  }
  if (!values.is_dictionary() || other.codes.empty()) {
    Index().Find({&values, 1}, scratch);
  } else {
    for (size_t row = 0; row < values.size(); ++row)
      scratch[row] = other.codes[values.codes()[row]];
  }
  return scratch;
}

const KeyTable& ReferenceDictionary::Index() {
  std::call_once(indexed_, [&] {
    if (index_.has_value()) return;
    std::vector<uint32_t> codes(entries_->size());
    index_.emplace(std::vector{entries_->type()}).Insert({entries_.get(), 1}, codes.data());
  });
  return *index_;
}

}  // namespace starbit
