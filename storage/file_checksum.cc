#include "storage/file_checksum.h"

#include <xxhash.h>

#include <algorithm>
#include <new>

namespace starbit {

FileChecksum::FileChecksum() : state_(XXH3_createState(), XXH3_freeState) {
  if (state_ == nullptr) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void FileChecksum::Add(std::string_view bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64_t FileChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

Status ReadAndVerify(FileStore& store, const FileRef& file,
                     absl::FunctionRef<Status(std::string_view)> consume) {
  const uint64_t piece_bytes = uint64_t{store.is_remote() ? 16U : 1U} << 20;
  const std::string path = store.PathOf(file.name);
  STARBIT_ASSIGN_OR_RETURN(const auto opened, OpenListedFile(store.PastCache(), file));
  STARBIT_ASSIGN_OR_RETURN(const uint64_t size, opened->Size());
  if (size != file.bytes) {
    return Damaged(path, "it has ", size, " bytes instead of ", file.bytes);
  }

  FileChecksum checksum;
  std::string piece;
  for (uint64_t offset = 0; offset < size; offset += piece.size()) {
    piece.resize(std::min(piece_bytes, size - offset));
    const ReadRequest request{offset, piece};
    STARBIT_RETURN_IF_ERROR(opened->ReadAt({&request, 1}));
    checksum.Add(piece);
    STARBIT_RETURN_IF_ERROR(consume(piece));
  }
  if (checksum.value() != file.checksum) return Damaged(path, "checksum mismatch");
  return OkStatus();
}

}  // namespace starbit
