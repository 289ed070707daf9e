#include "compute/join/text_codes.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "compute/hash/hash.h"

namespace starbit {
namespace {

constexpr size_t kTextTaskRows = 8 * kChunkRows;

// Asks for the bytes of scattered texts ahead of their use.
void PrefetchTexts(const Vector& flat, size_t first, size_t count) {
  const auto* texts = flat.data<std::string_view>() + first;
  for (size_t i = 0; i < count; ++i) {
    __builtin_prefetch(texts[i].data());
    __builtin_prefetch(texts[i].data() + texts[i].size());
    // GCC drops a function that only prefetches.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
}

void HashTexts(const Vector& flat, size_t first, size_t count, uint64_t* words) {
  constexpr size_t kBatchRows = 256;
  for (size_t done = 0; done < count; done += kBatchRows) {
    const size_t size = std::min(kBatchRows, count - done);
    PrefetchTexts(flat, first + done, size);
    HashRows({&flat, 1}, first + done, size, /*seed=*/0, words + done);
  }
  for (size_t i = 0; i < count; ++i) words[i] >>= 1;
  if (const uint8_t* nulls = flat.nulls()) {
    for (size_t i = 0; i < count; ++i) words[i] |= nulls[first + i] != 0 ? kNoWord : 0;
  }
}

void CopyNullsOfTexts(const Vector& texts, Vector& codes) {
  if (!texts.is_dictionary()) return codes.ShareNulls(texts);
  const uint8_t* by_entry = texts.dictionary()->nulls();
  if (by_entry == nullptr) return;
  uint8_t* __restrict nulls = codes.mutable_nulls();
  const uint32_t* entries = texts.codes();
  for (size_t i = 0, size = texts.size(); i < size; ++i) nulls[i] = by_entry[entries[i]];
}

}  // namespace

StatusOr<std::unique_ptr<JoinTextCodes>> JoinTextCodes::Build(const Vector& texts, bool nulls_match,
                                                              Vector& codes,
                                                              const WorkContext& work,
                                                              MemoryReservation& memory) {
  std::unique_ptr<JoinTextCodes> result(new JoinTextCodes(work));
  result->nulls_match_ = nulls_match;
  const size_t rows = texts.size();
  const bool by_entry = texts.is_dictionary() && texts.dictionary()->size() <= 2 * rows;
  if (by_entry) result->dictionary_ = texts.dictionary();
  result->texts_ = by_entry ? *texts.dictionary() : texts.Flatten();
  const size_t copied = texts.is_dictionary() && !by_entry ? rows : 0;
  STARBIT_RETURN_IF_ERROR(memory.Grow(copied * sizeof(std::string_view)));
  STARBIT_RETURN_IF_ERROR(result->Index(work, memory));
  if (by_entry) {
    codes = result->CodesOfOwnEntries(texts);
    return result;
  }
  codes = Vector(TypeId::kBigInt, rows);
  if (const auto* by_text = result->codes_.as<uint32_t>()) {
    std::copy_n(by_text, rows, codes.mutable_data<int64_t>());
  } else {
    std::iota(codes.mutable_data<int64_t>(), codes.mutable_data<int64_t>() + rows, 0);
  }
  CopyNullsOfTexts(result->texts_, codes);
  return result;
}

Vector JoinTextCodes::CodesOfOwnEntries(const Vector& texts) const {
  const size_t size = texts.size();
  Vector codes(TypeId::kBigInt, size);
  int64_t* __restrict out = codes.mutable_data<int64_t>();
  const uint32_t* entries = texts.codes();
  if (const auto* by_text = codes_.as<uint32_t>()) {
    for (size_t i = 0; i < size; ++i) out[i] = by_text[entries[i]];
  } else {
    for (size_t i = 0; i < size; ++i) out[i] = entries[i];
  }
  CopyNullsOfTexts(texts, codes);
  return codes;
}

Status JoinTextCodes::Index(const WorkContext& work, MemoryReservation& memory) {
  const size_t size = texts_.size();
  {
    MemoryReservation scratch(work.memory, "a join");
    STARBIT_RETURN_IF_ERROR(scratch.Grow(size * sizeof(uint64_t)));
    const Buffer words(size * sizeof(uint64_t));
    STARBIT_RETURN_IF_ERROR(
        work.ParallelForRanges(size, kTextTaskRows, [&](size_t first, size_t count) {
          HashTexts(texts_, first, count, words.as<uint64_t>() + first);
          return OkStatus();
        }));
    STARBIT_ASSIGN_OR_RETURN(index_, WordIndex::Build({words.as<uint64_t>(), size},
                                                      uint64_t{1} << 63, true, work, memory));
  }
  size_ = size;
  if (index_.max_rows_per_word() == 1) return OkStatus();

  STARBIT_RETURN_IF_ERROR(memory.Grow(size * sizeof(uint32_t)));
  codes_ = Buffer(size * sizeof(uint32_t));
  auto* codes = codes_.as<uint32_t>();
  STARBIT_RETURN_IF_ERROR(work.ParallelForRanges(size, kChunkRows, [&](size_t first, size_t count) {
    FindFirstEqual(texts_.Slice(first, count), codes + first);
    return OkStatus();
  }));
  // The first of some equal texts comes before the others, and has its code by then.
  uint32_t next = 0;
  for (uint32_t text = 0; text < size; ++text) {
    codes[text] = codes[text] == text ? next++ : codes[text] == kNoRow ? 0 : codes[codes[text]];
  }
  size_ = next;
  return OkStatus();
}

void JoinTextCodes::FindFirstEqual(const Vector& texts, uint32_t* found) const {
  const size_t size = texts.size();
  const Buffer word_buffer(size * sizeof(uint64_t));
  const std::span words(word_buffer.as<uint64_t>(), size);
  HashTexts(texts, 0, size, words.data());
  const Buffer pair_buffer(2 * size * sizeof(uint32_t));
  auto* rows = pair_buffer.as<uint32_t>();
  uint32_t* candidates = rows + size;
  std::fill_n(found, size, kNoRow);
  const auto verify = [&](size_t count) {
    // Taking them first lets the cache misses overlap.
    const Vector stored = texts_.Take({candidates, count});
    PrefetchTexts(stored, 0, count);
    const auto* theirs = stored.data<std::string_view>();
    const auto* ours = texts.data<std::string_view>();
    for (size_t i = 0; i < count; ++i) {
      if (ours[rows[i]] == theirs[i]) found[rows[i]] = candidates[i];
    }
  };
  if (index_.max_rows_per_word() == 1) return verify(index_.FindRows(words, rows, candidates));

  ProbeRuns runs(size);
  runs.count = index_.FindRuns(words, runs.rows, runs.begins, runs.ends);
  while (runs.count > 0) {
    std::copy_n(runs.rows, runs.count, rows);
    std::copy_n(runs.begins, runs.count, candidates);
    verify(index_.ResolveSlots(words.data(), rows, candidates, runs.count));
    size_t open = 0;
    for (size_t i = 0; i < runs.count; ++i) {
      if (found[runs.rows[i]] != kNoRow || runs.begins[i] + 1 == runs.ends[i]) continue;
      runs.rows[open] = runs.rows[i];
      runs.begins[open] = runs.begins[i] + 1;
      runs.ends[open++] = runs.ends[i];
    }
    runs.count = open;
  }
}

void JoinTextCodes::LookUp(const Vector& texts, uint32_t* states) const {
  const Vector flat = texts.Flatten();
  FindFirstEqual(flat, states);
  const auto* codes = codes_.as<uint32_t>();
  for (size_t i = 0; i < flat.size(); ++i) {
    const uint32_t text = states[i];
    states[i] = text == kNoRow ? kAbsent : kFirstCode + (codes == nullptr ? text : codes[text]);
  }
}

// Threads that race for an entry store the same state.
void JoinTextCodes::LookUpByEntry(const Vector& texts, uint32_t* entries, uint32_t* states) const {
  const size_t size = texts.size();
  const uint32_t* codes = texts.codes();
  const auto load = [=](size_t row) {
    return std::atomic_ref(entries[codes[row]]).load(std::memory_order_relaxed);
  };
  for (size_t row = 0; row < size; ++row) states[row] = load(row);
  size_t unknown = 0;
  for (size_t row = 0; row < size; ++row) unknown += states[row] == kUnknown ? 1 : 0;
  if (unknown == 0) return;

  const Buffer buffer((2 * unknown + 1) * sizeof(uint32_t));
  auto* rows = buffer.as<uint32_t>();
  uint32_t* found = rows + unknown;
  size_t count = 0;
  for (uint32_t row = 0, last = kNoRow; row < size; last = codes[row++]) {
    rows[count] = row;
    count += size_t{states[row] == kUnknown} & size_t{codes[row] != last};
  }
  LookUp(texts.Take({rows, count}), found);
  for (size_t i = 0; i < count; ++i) {
    std::atomic_ref(entries[codes[rows[i]]]).store(found[i], std::memory_order_relaxed);
  }
  for (size_t row = 0; row < size; ++row) states[row] = load(row);
}

Buffer JoinTextCodes::EntriesFor(const Vector& texts) const {
  constexpr size_t kMostKnown = 16;
  constexpr size_t kEntriesClearedPerRow = 64;
  const std::shared_ptr<const Vector>& dictionary = texts.dictionary();
  const std::lock_guard lock(mutex_);
  auto known = std::find_if(known_.begin(), known_.end(),
                            [&](const Known& other) { return other.dictionary == dictionary; });
  if (known == known_.end()) {
    if (known_.size() == kMostKnown) {
      const Known& oldest = known_.front();
      if (oldest.entries.capacity() > 0) {
        const size_t freed = oldest.dictionary->size() * sizeof(uint32_t);
        known_memory_.Resize(known_memory_.bytes() - freed).IgnoreError();
      }
      known_.erase(known_.begin());
    }
    known = known_.insert(known_.end(), {dictionary});
  }
  known->rows += texts.size();
  const size_t bytes = dictionary->size() * sizeof(uint32_t);
  if (known->entries.capacity() == 0 && known->rows * kEntriesClearedPerRow >= dictionary->size() &&
      !budget_.ShouldSpill(8 * (known_memory_.bytes() + bytes)) && known_memory_.Grow(bytes).ok()) {
    known->entries = Buffer(bytes);
    std::fill_n(known->entries.as<uint32_t>(), dictionary->size(), kUnknown);
  }
  return known->entries;
}

Vector JoinTextCodes::Encode(const Vector& texts) const {
  if (texts.is_dictionary() && texts.dictionary() == dictionary_) return CodesOfOwnEntries(texts);
  const size_t size = texts.size();
  const Buffer buffer(size * sizeof(uint32_t));
  auto* states = buffer.as<uint32_t>();
  const Buffer entries = texts.is_dictionary() ? EntriesFor(texts) : Buffer();
  if (entries.capacity() > 0) {
    LookUpByEntry(texts, entries.as<uint32_t>(), states);
  } else {
    LookUp(texts, states);
  }
  Vector codes(TypeId::kBigInt, size);
  int64_t* __restrict out = codes.mutable_data<int64_t>();
  for (size_t i = 0; i < size; ++i) out[i] = int64_t{states[i]} - kFirstCode;
  if (nulls_match_) CopyNullsOfTexts(texts, codes);
  return codes;
}

}  // namespace starbit
