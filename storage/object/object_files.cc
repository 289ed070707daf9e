#include "storage/object/object_files.h"

#include <algorithm>
#include <utility>

#include "base/fork.h"
#include "compute/spill/spill_file.h"
#include "storage/object/log_entries.h"

namespace starbit {
namespace {

constexpr std::string_view kDataFolder = "data/";
// A longer range comes faster in pieces, each on a connection of its own.
constexpr uint64_t kMostRequestBytes = uint64_t{2} << 20;

}  // namespace

std::string NameOfDataFile(const FileName& name) { return StrCat(kDataFolder, name.ToString()); }

std::optional<FileName> ParseNameOfDataFile(std::string_view name) {
  if (!name.starts_with(kDataFolder)) return std::nullopt;
  return FileName::Parse(name.substr(kDataFolder.size()));
}

StatusOr<std::vector<FileName>> ListDataFiles(Bucket& bucket) {
  STARBIT_ASSIGN_OR_RETURN(const Bucket::Listing listing, bucket.List(kDataFolder));
  std::vector<FileName> names;
  for (const ObjectInfo& object : listing.objects) {
    if (const auto name = ParseNameOfDataFile(object.key)) names.push_back(*name);
  }
  return names;
}

class ObjectFiles::Reader final : public SizedFile {
 public:
  Reader(ObjectFiles& files, const FileRef& file)
      : SizedFile(file.bytes), files_(files), file_(file) {}

  Status ReadAt(std::span<const ReadRequest> requests) override {
    if (const auto scratch = files_.ScratchOf(file_.name)) return scratch->ReadAt(requests);
    std::vector<FileRange> ranges;
    for (const auto& [offset, target] : requests) ranges.push_back({&file_, offset, target.size()});
    STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> bytes, files_.Fetch(ranges));
    for (size_t i = 0; i < bytes.size(); ++i)
      std::ranges::copy(bytes[i], requests[i].target.data());
    return OkStatus();
  }

 private:
  ObjectFiles& files_;
  const FileRef file_;
};

class ObjectFiles::Writer final : public WritableFile {
 public:
  Writer(ObjectFiles& files, FileName name, std::unique_ptr<WritableFile> scratch)
      : files_(files), name_(name), scratch_(std::move(scratch)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() override {
    if (!origin_.is_inherited()) files_.Forget(name_);
  }

  Status Append(std::string_view bytes) override {
    bytes_ += bytes.size();
    return scratch_->Append(bytes);
  }

  Status Sync() override {
    return files_.bucket_->Upload(NameOfDataFile(name_), *files_.ScratchOf(name_), bytes_);
  }

 private:
  const Origin origin_;
  ObjectFiles& files_;
  const FileName name_;
  const std::unique_ptr<WritableFile> scratch_;
  uint64_t bytes_ = 0;
};

std::string ObjectFiles::PathOf(const FileName& name) const {
  return bucket_->url().Below(NameOfDataFile(name));
}

StatusOr<std::unique_ptr<WritableFile>> ObjectFiles::Create(const FileName& name) {
  STARBIT_ASSIGN_OR_RETURN(TemporaryFile scratch, CreateScratchFile(WorkContext()));
  auto writer = std::make_unique<Writer>(*this, name, std::move(scratch.writer));
  const std::lock_guard lock(mutex_);
  unsynced_[name.id] = std::move(scratch.reader);
  return writer;
}

Status ObjectFiles::Put(const FileName& name, absl::FunctionRef<Status(WritableFile&)> write) {
  STARBIT_ASSIGN_OR_RETURN(const auto file, Create(name));
  STARBIT_RETURN_IF_ERROR(write(*file));
  return file->Sync();
}

StatusOr<std::unique_ptr<ReadableFile>> ObjectFiles::Open(const FileRef& file) {
  return std::make_unique<Reader>(*this, file);
}

Status ObjectFiles::Remove(const FileName& name) {
  const std::string object = NameOfDataFile(name);
  return bucket_->Remove({&object, 1});
}

std::shared_ptr<ReadableFile> ObjectFiles::ScratchOf(const FileName& name) {
  const std::lock_guard lock(mutex_);
  const auto found = unsynced_.find(name.id);
  return found == unsynced_.end() ? nullptr : found->second;
}

void ObjectFiles::Forget(const FileName& name) {
  const std::lock_guard lock(mutex_);
  unsynced_.erase(name.id);
}

Status ObjectFiles::WhyMissing(std::span<const FileRange> ranges, const Status& failure) {
  STARBIT_ASSIGN_OR_RETURN(const LogStatePtr newest, ReadNewestState(*bucket_));
  if (newest == nullptr) return DataLoss(MessageOf(failure));
  const std::vector<FileRef> live = newest->manifest->LiveFiles();
  for (const FileRange& range : ranges) {
    if (std::ranges::find(live, range.file->name, &FileRef::name) != live.end()) continue;
    bucket_->NoteOutdated();
    return Error(absl::StatusCode::kAborted, "snapshot expired: ", PathOf(range.file->name),
                 " is no longer kept",
                 Remedy("run the statement again, or give the writers a longer retention"));
  }
  return DataLoss("a file is missing: ", MessageOf(failure));
}

StatusOr<std::vector<std::string>> ObjectFiles::Fetch(std::span<const FileRange> ranges) {
  std::vector<Bucket::Range> pieces;
  std::vector<size_t> range_of_piece;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto& [file, offset, bytes] = ranges[i];
    if (offset > file->bytes || bytes > file->bytes - offset)
      return Damaged(PathOf(file->name), "it ends before byte ", offset + bytes);
    for (uint64_t done = 0; done < bytes; done += kMostRequestBytes) {
      pieces.push_back(
          {NameOfDataFile(file->name), offset + done, std::min(kMostRequestBytes, bytes - done)});
      range_of_piece.push_back(i);
    }
  }
  StatusOr<std::vector<ObjectResponse>> responses = bucket_->Get(pieces);
  if (absl::IsNotFound(responses.status())) return WhyMissing(ranges, responses.status());
  STARBIT_RETURN_IF_ERROR(responses.status());
  std::vector<std::string> contents(ranges.size());
  for (size_t i = 0; i < pieces.size(); ++i) {
    ObjectResponse& response = (*responses)[i];
    const FileRef& file = *ranges[range_of_piece[i]].file;
    if (response.object_bytes != file.bytes || response.body.size() != pieces[i].bytes) {
      return Damaged(PathOf(file.name), "it has ", response.object_bytes, " bytes instead of ",
                     file.bytes);
    }
    std::string& whole = contents[range_of_piece[i]];
    whole = whole.empty() ? std::move(response.body) : std::move(whole) + response.body;
  }
  return contents;
}

}  // namespace starbit
