#include "compute/vectors/concatenate_chunks.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

constexpr size_t kMaxSerialRows = size_t{1} << 18;

bool SharesDictionary(std::span<const Chunk> chunks, size_t column) {
  const std::shared_ptr<const Vector>& dictionary = chunks[0].columns[column].dictionary();
  return dictionary != nullptr &&
         std::all_of(chunks.begin(), chunks.end(), [&](const Chunk& chunk) {
           return chunk.columns[column].dictionary() == dictionary;
         });
}

Vector AllocateColumn(std::span<const Chunk> chunks, size_t column, size_t rows) {
  const Vector& first = chunks[0].columns[column];
  if (SharesDictionary(chunks, column)) return {first.dictionary(), rows};
  Vector result(first.type(), rows);
  for (const Chunk& chunk : chunks) {
    if (EntriesOf(chunk.columns[column]).nulls() != nullptr) result.mutable_nulls();
  }
  if (first.type().representation() == Representation::kString) {
    auto owners = std::make_shared<std::vector<Vector>>();
    for (const Chunk& chunk : chunks) owners->emplace_back().RetainStringsOf(chunk.columns[column]);
    result.Retain(std::move(owners));
  }
  return result;
}

void CopyRows(const Vector& source, Vector& target, size_t at) {
  if (target.is_dictionary()) {
    std::copy_n(source.codes(), source.size(), target.mutable_codes() + at);
    return;
  }
  const Vector flat = source.Flatten();
  const size_t width = ValueBytes(flat.type());
  std::memcpy(target.mutable_data<char>() + at * width, flat.data<char>(), flat.size() * width);
  if (flat.nulls() != nullptr) std::memcpy(target.mutable_nulls() + at, flat.nulls(), flat.size());
}

}  // namespace

StatusOr<Chunk> ConcatenateChunks(std::span<const Chunk> chunks, const WorkContext& work) {
  if (chunks.size() == 1) return chunks[0];
  Chunk result;
  std::vector<size_t> starts;
  for (const Chunk& chunk : chunks) {
    starts.push_back(result.rows);
    result.rows += chunk.rows;
  }
  for (size_t column = 0; column < chunks[0].columns.size(); ++column) {
    result.columns.push_back(AllocateColumn(chunks, column, result.rows));
  }
  const auto copy = [&](size_t chunk, size_t /*worker*/) {
    for (size_t column = 0; column < result.columns.size(); ++column) {
      CopyRows(chunks[chunk].columns[column], result.columns[column], starts[chunk]);
    }
    return OkStatus();
  };
  if (result.rows > kMaxSerialRows) {
    STARBIT_RETURN_IF_ERROR(work.ParallelFor(chunks.size(), copy));
  } else {
    for (size_t chunk = 0; chunk < chunks.size(); ++chunk) STARBIT_RETURN_IF_ERROR(copy(chunk, 0));
  }
  return result;
}

size_t ConcatenatedBytes(std::span<const Chunk> chunks) {
  size_t rows = 0;
  for (const Chunk& chunk : chunks) rows += chunk.rows;
  size_t row_bytes = 0;
  for (size_t column = 0; column < chunks[0].columns.size(); ++column) {
    row_bytes += SharesDictionary(chunks, column)
                     ? sizeof(uint32_t)
                     : ValueBytes(chunks[0].columns[column].type()) + 1;
  }
  return rows * row_bytes;
}

}  // namespace starbit
