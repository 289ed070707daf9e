#include "compute/eval/dictionary_results.h"

#include <algorithm>

namespace starbit {

std::shared_ptr<const EntryResults> DictionaryResults::Find(
    const std::shared_ptr<const Vector>& dictionary, size_t rows,
    absl::FunctionRef<EntryResults()> compute) {
  constexpr size_t kMostKnown = 8;
  // One evaluation cannot be cancelled.
  constexpr size_t kMostEntries = size_t{1} << 17;
  // A chunk of some size is seldom the last with its dictionary.
  constexpr size_t kManyRows = 256;
  constexpr size_t kExpectedChunks = 16;
  if (dictionary->size() > kMostEntries) return nullptr;

  const std::lock_guard lock(mutex_);
  auto known = std::find_if(known_.begin(), known_.end(),
                            [&](const Known& other) { return other.dictionary == dictionary; });
  // Unless dictionaries have been seen to come and go.
  const bool expects_more = rows >= kManyRows && known_.size() < kMostKnown;
  if (known == known_.end()) {
    if (known_.size() == kMostKnown) known_.erase(known_.begin());
    known = known_.insert(known_.end(), {dictionary});
  }
  known->rows += rows;
  if (known->results == nullptr &&
      known->rows * (expects_more ? kExpectedChunks : 1) > dictionary->size()) {
    known->results = std::make_shared<const EntryResults>(compute());
  }
  return known->results;
}

}  // namespace starbit
