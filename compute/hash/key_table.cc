#include "compute/hash/key_table.h"

#include <algorithm>
#include <array>
#include <random>

#include "compute/hash/hash.h"
#include "compute/hash/hash_slots.h"
#include "compute/hash/key_equality.h"
#include "compute/vectors/row_access.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {
namespace {

constexpr size_t kBatchRows = 1024;

// Whether it is cheaper to look up the dictionary's entries than the rows.
bool IsOneSmallDictionary(std::span<const Vector> keys) {
  return keys.size() == 1 && keys[0].is_dictionary() &&
         keys[0].dictionary()->size() < keys[0].size();
}

}  // namespace

struct KeyTable::Impl {
  // As RejectUnequal, over all columns.
  bool RejectCollisions(std::span<const Vector> keys, size_t first, std::span<uint32_t> ids) const {
    const bool hash_is_exact = keys.size() == 1 && ValueBytes(keys[0].type()) == sizeof(uint64_t) &&
                               EntriesOf(keys[0]).nulls() == nullptr &&
                               columns[0].vector().nulls() == nullptr;
    if (hash_is_exact) return false;
    bool any = false;
    for (size_t i = 0; i < keys.size(); ++i) {
      any |= RejectUnequal(keys[i], first, columns[i].vector(), ids);
    }
    return any;
  }

  // Returns false if two keys share a hash.
  bool TryInsert(std::span<const Vector> keys, size_t first, std::span<uint32_t> ids) {
    std::array<uint64_t, kBatchRows> hashes;
    std::array<uint32_t, kBatchRows> added;
    HashRows(keys, first, ids.size(), seed, hashes.data());
    const size_t count = slots.Insert({hashes.data(), ids.size()}, ids.data(), added.data());
    if (count > 0) {
      for (size_t i = 0; i < count; ++i) added[i] += first;
      for (size_t i = 0; i < keys.size(); ++i) columns[i].Append(keys[i], {added.data(), count});
    }
    return count == ids.size() || !RejectCollisions(keys, first, ids);
  }

  // Keeps the first `size` keys, under a seed that gives them distinct hashes.
  void Reseed(size_t size) {
    std::vector<Vector> keys;
    for (VectorBuilder& column : columns) {
      column.Truncate(size);
      keys.push_back(column.vector());
    }
    std::vector<uint64_t> hashes(size);
    std::vector<uint32_t> ids(size);
    std::vector<uint32_t> added(size);
    do {
      seed = MixBits(seed + std::random_device()());
      slots = HashSlots();
      HashRows(keys, 0, size, seed, hashes.data());
    } while (slots.Insert(hashes, ids.data(), added.data()) < size);
  }

  std::vector<VectorBuilder> columns;
  HashSlots slots;
  uint64_t seed = 0;
};

KeyTable::KeyTable(std::vector<Type> types) : impl_(std::make_unique<Impl>()) {
  impl_->columns = std::vector<VectorBuilder>(types.begin(), types.end());
}

KeyTable::KeyTable(KeyTable&&) noexcept = default;
KeyTable& KeyTable::operator=(KeyTable&&) noexcept = default;
KeyTable::~KeyTable() = default;

void KeyTable::Insert(std::span<const Vector> keys, uint32_t* ids) {
  const size_t rows = keys[0].size();
  if (IsOneSmallDictionary(keys)) {
    const uint32_t* codes = keys[0].codes();
    std::vector<uint32_t> position(keys[0].dictionary()->size(), kNoRow);
    std::vector<uint32_t> used;
    for (size_t row = 0; row < rows; ++row) {
      if (position[codes[row]] != kNoRow) continue;
      position[codes[row]] = static_cast<uint32_t>(used.size());
      used.push_back(codes[row]);
    }
    const Vector entries = keys[0].dictionary()->Take(used);
    Insert({&entries, 1}, used.data());
    for (size_t row = 0; row < rows; ++row) ids[row] = used[position[codes[row]]];
    return;
  }
  for (size_t first = 0; first < rows; first += kBatchRows) {
    const std::span batch(ids + first, std::min(kBatchRows, rows - first));
    const size_t old_size = size();
    while (!impl_->TryInsert(keys, first, batch)) impl_->Reseed(old_size);
  }
}

Status KeyTable::Insert(std::span<const Vector> keys, uint32_t* ids,
                        const Cancellation& cancellation) {
  return ForEachStep(keys, cancellation, [&](size_t first, std::span<const Vector> step) {
    Insert(step, ids + first);
    return OkStatus();
  });
}

Status KeyTable::Reserve(size_t count, const Cancellation& cancellation) {
  for (VectorBuilder& column : impl_->columns)
    column = VectorBuilder(column.vector().type(), count);
  return impl_->slots.Reserve(count, cancellation);
}

void KeyTable::Find(std::span<const Vector> keys, uint32_t* ids) const {
  const size_t rows = keys[0].size();
  if (IsOneSmallDictionary(keys)) {
    std::vector<uint32_t> entry_ids(keys[0].dictionary()->size());
    Find({keys[0].dictionary().get(), 1}, entry_ids.data());
    const uint32_t* codes = keys[0].codes();
    for (size_t row = 0; row < rows; ++row) ids[row] = entry_ids[codes[row]];
    return;
  }
  std::array<uint64_t, kBatchRows> hashes;
  for (size_t first = 0; first < rows; first += kBatchRows) {
    const std::span batch(ids + first, std::min(kBatchRows, rows - first));
    HashRows(keys, first, batch.size(), impl_->seed, hashes.data());
    impl_->slots.Find({hashes.data(), batch.size()}, batch.data());
    impl_->RejectCollisions(keys, first, batch);
  }
}

std::vector<Vector> KeyTable::Keys(size_t first, size_t count) const {
  std::vector<Vector> keys;
  keys.reserve(impl_->columns.size());
  for (const VectorBuilder& column : impl_->columns) {
    keys.push_back(column.vector().Slice(first, count));
  }
  return keys;
}

void KeyTable::Clear() {
  for (VectorBuilder& column : impl_->columns)
    column = VectorBuilder(column.vector().type(), size());
  impl_->slots.Clear();
}

size_t KeyTable::size() const { return impl_->slots.size(); }

size_t KeyTable::bytes() const {
  size_t total = impl_->slots.bytes();
  for (const VectorBuilder& column : impl_->columns) total += column.bytes();
  return total;
}

Status ForEachStep(std::span<const Vector> columns, const Cancellation& cancellation,
                   absl::FunctionRef<Status(size_t first, std::span<const Vector> step)> visit) {
  constexpr size_t kChunksPerStep = 16;
  const size_t rows = columns[0].size();
  size_t row_bytes = 0;
  for (const Vector& column : columns) row_bytes += SampleRowBytes(column);
  const size_t step_rows = kChunksPerStep * ChunkRowsFor(4 * row_bytes);
  for (size_t first = 0; first < rows; first += step_rows) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    std::vector<Vector> step;
    for (const Vector& column : columns) {
      step.push_back(column.Slice(first, std::min(step_rows, rows - first)));
    }
    STARBIT_RETURN_IF_ERROR(visit(first, step));
  }
  return OkStatus();
}

}  // namespace starbit
