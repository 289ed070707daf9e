#include "storage/local/log_file.h"

#include <xxhash.h>

#include <utility>

#include "base/bytes.h"
#include "storage/block.h"
#include "storage/manifest_format.h"

namespace starbit {
namespace {

constexpr std::string_view kLogMagic = "STARBIT\n";
constexpr size_t kSealsOffset = kLogMagic.size() + sizeof(kFormatVersion);
constexpr size_t kSealBytes = 16;
constexpr size_t kHeaderBytes = kSealsOffset + 2 * kSealBytes;

std::string EncodeSeal(uint64_t end) {
  ByteWriter out;
  out.Fixed(end);
  out.Fixed(Checksum(out.bytes()));
  return out.Finish();
}

uint64_t ChainedChecksum(std::string_view edit, uint64_t previous) {
  return XXH3_64bits_withSeed(edit.data(), edit.size(), previous);
}

StatusOr<std::string> ReadBytesAt(ReadableFile& file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  STARBIT_RETURN_IF_ERROR(file.ReadAt(std::array{ReadRequest{offset, bytes}}));
  return bytes;
}

Status ReadSeals(LogFile& log, const std::string& path) {
  STARBIT_ASSIGN_OR_RETURN(const std::string bytes,
                           ReadBytesAt(*log.file, kSealsOffset, 2 * kSealBytes));
  bool is_any_whole = false;
  for (size_t i = 0; i < log.seals.size(); ++i) {
    const auto end = LoadUnaligned<uint64_t>(&bytes[i * kSealBytes]);
    const bool is_whole = bytes.compare(i * kSealBytes, kSealBytes, EncodeSeal(end)) == 0;
    log.seals[i] = is_whole ? end : 0;
    is_any_whole |= is_whole;
  }
  return is_any_whole ? OkStatus() : Damaged(path, "checksum mismatch in the header");
}

Status ReadFormat1(LogFile& log, const std::string& path) {
  STARBIT_ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(*log.file));
  ByteReader in(std::string_view(bytes).substr(kSealsOffset));
  const auto checksum = in.Fixed<uint64_t>();
  if (Checksum(in.rest()) != checksum) return Damaged(path, "checksum mismatch");
  STARBIT_ASSIGN_OR_RETURN(Manifest manifest, DecodeFormat1(in.rest(), path));
  log.first_version = manifest.version;
  log.manifest = std::make_shared<const Manifest>(std::move(manifest));
  log.end = log.file_bytes = bytes.size();
  return OkStatus();
}

}  // namespace

StatusOr<LogFile> LogFile::Read(std::shared_ptr<ReadableFile> file, const std::string& path,
                                std::optional<Version> last) {
  STARBIT_ASSIGN_OR_RETURN(const std::string start, ReadBytesAt(*file, 0, kSealsOffset));
  const auto format = LoadUnaligned<uint32_t>(&start[kLogMagic.size()]);
  if (!start.starts_with(kLogMagic) || format == 0) {
    return Damaged(path, "it does not begin as a Starbit manifest does");
  }
  if (format > kFormatVersion) {
    return FailedPrecondition(path, " has format version ", format,
                              ", but this Starbit reads versions up to ", kFormatVersion,
                              Remedy("use a newer release"));
  }
  LogFile log{.file = std::move(file), .has_records = format > 1, .end = kHeaderBytes};
  STARBIT_RETURN_IF_ERROR(log.has_records ? log.ReadOn(path, last) : ReadFormat1(log, path));
  return log;
}

Status LogFile::ReadOn(const std::string& path, std::optional<Version> last) {
  if (!has_records) return OkStatus();
  // The seals come first, or one could be ahead of the size.
  STARBIT_RETURN_IF_ERROR(ReadSeals(*this, path));
  STARBIT_ASSIGN_OR_RETURN(file_bytes, file->Size());
  if (file_bytes < end) return Damaged(path, "it ends before byte ", end);
  STARBIT_ASSIGN_OR_RETURN(const std::string records, ReadBytesAt(*file, end, file_bytes - end));

  std::shared_ptr<Manifest> edited;
  for (ByteReader in(records); !in.rest().empty();) {
    const auto size = in.Fixed<uint64_t>();
    const auto stored_checksum = in.Fixed<uint64_t>();
    const std::string_view edit = in.Raw(size);
    if (!in.ok() || ChainedChecksum(edit, checksum) != stored_checksum) break;
    if (edited == nullptr) {
      manifest = edited = std::make_shared<Manifest>(manifest != nullptr ? *manifest : Manifest());
    }
    STARBIT_RETURN_IF_ERROR(ApplyEdit(edit, path, *edited));
    checksum = stored_checksum;
    end = file_bytes - in.rest().size();
    if (checkpoint_end == 0) {
      checkpoint_end = end;
      first_version = edited->version;
    }
    if (last && edited->version >= *last) return OkStatus();
  }
  if (checkpoint_end > 0 && end >= std::max(seals[0], seals[1])) return OkStatus();
  return Damaged(path, "the commit at byte ", end,
                 end == file_bytes ? " is missing" : " has a checksum mismatch");
}

std::string LogFile::Checkpoint(const Manifest& manifest) {
  ByteWriter out;
  out.Raw(kLogMagic);
  out.Fixed(kFormatVersion);
  out.Raw(EncodeSeal(0) + EncodeSeal(0));
  out.Raw(LogFile().Append(EncodeEdit({}, manifest)));
  return out.Finish();
}

std::string LogFile::Append(std::string_view edit) {
  checksum = ChainedChecksum(edit, checksum);
  ByteWriter out;
  out.Fixed<uint64_t>(edit.size());
  out.Fixed(checksum);
  out.Raw(edit);
  file_bytes = end += out.bytes().size();
  return out.Finish();
}

Status LogFile::Seal(PatchableFile& patched) {
  const size_t older = seals[0] <= seals[1] ? 0 : 1;
  STARBIT_RETURN_IF_ERROR(patched.WriteAt(kSealsOffset + older * kSealBytes, EncodeSeal(end)));
  seals[older] = end;
  return OkStatus();
}

bool LogFile::IsCurrent() const {
  return file != nullptr && file->IsStillAtPath() && file->Size().value_or(0) == file_bytes;
}

}  // namespace starbit
