#include "compute/spill/spill_file.h"

#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "base/bytes.h"

namespace starbit {
namespace {

// Only the process that wrote a chunk reads it, so it is laid out as in memory: for each column a
// header, the NULL bytes and the values. Strings are their lengths, and then their bytes.
struct SpilledColumnHeader {
  Type type;
  bool has_nulls;
};

std::string SpillDirectory() {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";  // Often, /tmp is itself memory.
}

void AppendSpilledStrings(const Vector& flat, std::string& out) {
  const std::span strings(flat.data<std::string_view>(), flat.size());
  size_t lengths_at = out.size();
  out.resize(lengths_at + strings.size() * sizeof(uint64_t));
  for (size_t row = 0; row < strings.size(); ++row, lengths_at += sizeof(uint64_t)) {
    if (flat.IsNull(row)) continue;
    const uint64_t length = strings[row].size();
    std::memcpy(&out[lengths_at], &length, sizeof(length));
    out.append(strings[row]);
  }
}

void AppendSpilledColumn(const Vector& column, std::string& out) {
  const Vector flat = column.Flatten();
  const SpilledColumnHeader header{flat.type(), flat.nulls() != nullptr};
  out.append(reinterpret_cast<const char*>(&header), sizeof(header));
  if (header.has_nulls) out.append(reinterpret_cast<const char*>(flat.nulls()), flat.size());
  if (flat.type().representation() == Representation::kString) {
    AppendSpilledStrings(flat, out);
  } else if (flat.size() > 0) {
    out.append(flat.data<char>(), flat.size() * ValueBytes(flat.type()));
  }
}

// Reads a column at `next` and moves past it. Strings point into the same bytes.
Vector ReadSpilledColumn(const char*& next, size_t rows) {
  const auto take = [&](size_t bytes) { return std::exchange(next, next + bytes); };
  const auto header = LoadUnaligned<SpilledColumnHeader>(take(sizeof(SpilledColumnHeader)));
  Vector column(header.type, rows);
  if (header.has_nulls) std::memcpy(column.mutable_nulls(), take(rows), rows);
  if (header.type.representation() != Representation::kString) {
    const size_t bytes = rows * ValueBytes(header.type);
    std::memcpy(column.mutable_data<char>(), take(bytes), bytes);
    return column;
  }
  const char* lengths = take(rows * sizeof(uint64_t));
  for (size_t row = 0; row < rows; ++row) {
    const auto length = LoadUnaligned<uint64_t>(lengths + row * sizeof(uint64_t));
    column.mutable_data<std::string_view>()[row] = {take(length), length};
  }
  return column;
}

}  // namespace

// The kernel takes long to free a large file's pages, and a cancelled statement must not wait.
StatusOr<TemporaryFile> CreateScratchFile(const WorkContext& work) {
  FileSystem& files = work.spill_file_system ? *work.spill_file_system : FileSystem::Real();
  return files.CreateTemporary(SpillDirectory());
}

SpillFile::~SpillFile() {
  constexpr uint64_t kQuicklyClosedBytes = uint64_t{32} << 20;
  if (size_ <= kQuicklyClosedBytes || work_.spill_file_system != nullptr) return;
  CatchExceptions([&] {
    std::thread([file = std::move(file_)] {}).detach();
    return OkStatus();
  }).IgnoreError();
}

StatusOr<SpilledChunk> SpillFile::Write(const Chunk& chunk) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<SpilledChunk> written, Write(std::span(&chunk, 1)));
  return written[0];
}

StatusOr<std::vector<SpilledChunk>> SpillFile::Write(std::span<const Chunk> chunks) {
  STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
  size_t expected_bytes = 0;
  for (const Chunk& chunk : chunks) expected_bytes += chunk.bytes();
  std::string bytes;
  bytes.reserve(expected_bytes);
  std::vector<SpilledChunk> written;
  for (const Chunk& chunk : chunks) {
    const size_t start = bytes.size();
    for (const Vector& column : chunk.columns) AppendSpilledColumn(column, bytes);
    const size_t size = bytes.size() - start;
    written.push_back({start, size, XXH3_64bits(bytes.data() + start, size), chunk.rows});
  }
  STARBIT_ASSIGN_OR_RETURN(const uint64_t offset, Append(bytes));
  for (SpilledChunk& chunk : written) chunk.offset += offset;
  return written;
}

StatusOr<Chunk> SpillFile::Read(const SpilledChunk& chunk) const {
  STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
  const auto buffer = std::make_shared<const Buffer>(chunk.bytes);
  const ReadRequest request{chunk.offset, {buffer->as<char>(), chunk.bytes}};
  STARBIT_RETURN_IF_ERROR(file_.reader->ReadAt({&request, 1}));
  if (XXH3_64bits(buffer->as<char>(), chunk.bytes) != chunk.checksum) {
    return DataLoss("a temporary file in ", SpillDirectory(), " is damaged: checksum mismatch");
  }
  Chunk result{.rows = chunk.rows};
  for (const char* next = buffer->as<char>(); next < buffer->as<char>() + chunk.bytes;) {
    Vector& column = result.columns.emplace_back(ReadSpilledColumn(next, chunk.rows));
    if (column.type().representation() == Representation::kString) column.Retain(buffer);
  }
  return result;
}

Status SpillFile::Create() {
  STARBIT_ASSIGN_OR_RETURN(file_, CreateScratchFile(work_));
  return OkStatus();
}

StatusOr<uint64_t> SpillFile::Append(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (status_.ok() && file_.reader == nullptr) status_ = Create();
  if (status_.ok()) status_ = file_.writer->Append(bytes);
  if (!status_.ok()) {
    return WithContext(status_,
                       "the statement needs more than its memory_limit and cannot spill to disk "
                       "(TMPDIR chooses the directory)");
  }
  work_.spilled_bytes += bytes.size();
  return std::exchange(size_, size_ + bytes.size());
}

}  // namespace starbit
