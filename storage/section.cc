#include "storage/section.h"

#include <array>

namespace starbit {
namespace {

// Neighbouring blocks are read as one piece of up to this size.
constexpr size_t kMaxReadBytes = size_t{256} << 10;
// Blocks on their way into the cache are outside its bound, so they come this much at a time.
constexpr size_t kBatchBytes = size_t{1} << 20;

// A cache keeps whatever it was given, so bytes that fail `verify` are read once more without it.
Status ReadVerified(FileStore& store, const FileRef& ref, ReadableFile& file,
                    std::span<const ReadRequest> reads, absl::FunctionRef<Status()> verify) {
  STARBIT_RETURN_IF_ERROR(file.ReadAt(reads));
  Status status = verify();
  if (status.ok() || !store.DropCachedCopy(ref)) return status;
  STARBIT_RETURN_IF_ERROR(file.ReadAt(reads));
  return verify();
}

}  // namespace

BlockRef SectionData::AddBlock(std::string_view raw, Codec codec) {
  BlockRef block = AppendBlock(raw, codec, blocks);
  block.offset += drained_bytes;
  return block;
}

Status SectionData::Drain(const WorkContext& work) {
  constexpr uint64_t kLeastBytes = uint64_t{256} << 10;
  constexpr uint64_t kMostBytes = uint64_t{64} << 20;
  const uint64_t share = work.memory.limit_bytes() / 16 / work.threads;
  if (file == nullptr || blocks.size() < std::clamp(share, kLeastBytes, kMostBytes)) {
    return work.cancellation.Check();
  }
  return file->WriteBlocks(*this, work.cancellation);
}

Status SectionFileWriter::Write(std::string_view bytes) {
  ref_.bytes += bytes.size();
  checksum_.Add(bytes);
  if (ref_.bytes <= target_.most_inline_bytes) {
    inline_ += bytes;
    return OkStatus();
  }
  if (file_ == nullptr) {
    STARBIT_ASSIGN_OR_RETURN(file_, target_.create());
    if (!inline_.empty()) STARBIT_RETURN_IF_ERROR(file_->Append(inline_));
  }
  return file_->Append(bytes);
}

Status SectionFileWriter::WriteBlocks(SectionData& section, const Cancellation& cancellation) {
  constexpr size_t kStepBytes = size_t{8} << 20;
  if (!section.turn) section.turn = std::unique_lock(mutex_);
  for (size_t done = 0; done < section.blocks.size(); done += kStepBytes) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    const std::string_view step = std::string_view(section.blocks).substr(done, kStepBytes);
    STARBIT_RETURN_IF_ERROR(Write(step));
  }
  section.drained_bytes += section.blocks.size();
  section.blocks.clear();
  return OkStatus();
}

Status SectionFileWriter::Add(uint32_t key, SectionData section, const Cancellation& cancellation) {
  if (section.root.bytes().size() > kMaxBlockBytes) {
    return OutOfRange("the strings of one column are too long to store together");
  }
  const BlockRef root = section.AddBlock(section.root.bytes(), {Codec::Kind::kLz4});
  STARBIT_RETURN_IF_ERROR(WriteBlocks(section, cancellation));
  footer_.Varint(key);
  footer_.Varint(ref_.bytes - section.drained_bytes);
  root.Write(footer_);
  section.turn.unlock();
  return OkStatus();
}

StatusOr<FileRef> SectionFileWriter::Finish() {
  STARBIT_RETURN_IF_ERROR(Write(footer_.bytes()));
  // A small file may be superseded before it is synced, and is then never written at all.
  if (ref_.bytes >= uint64_t{1} << 20) file_->StartSync();
  if (file_ == nullptr) {
    ref_.contents = std::make_shared<const std::string>(inline_);
    if (target_.inline_bytes != nullptr) *target_.inline_bytes += ref_.bytes;
  }
  if (file_ != nullptr) ref_.scratch = target_.scratch;
  ref_.checksum = checksum_.value();
  ref_.footer_bytes = footer_.bytes().size();
  ref_.footer_checksum = Checksum(footer_.bytes());
  return ref_;
}

StatusOr<std::vector<BlockData>> Section::Read(std::span<const Request> requests) {
  std::vector<BlockData> blocks;
  if (requests.empty()) return blocks;
  const Section& first = *requests[0].section;
  size_t total = 0;
  for (const Request& request : requests) total += request.block.stored_bytes;
  const Buffer stored(total);

  std::vector<ReadRequest> reads;
  char* next = stored.as<char>();
  for (const auto& [section, block] : requests) {
    const uint64_t offset = section->offset_ + block.offset;
    ReadRequest* last = reads.empty() ? nullptr : &reads.back();
    if (last != nullptr && last->offset + last->target.size() == offset &&
        last->target.size() < kMaxReadBytes) {
      last->target = {last->target.data(), last->target.size() + block.stored_bytes};
    } else {
      reads.push_back({offset, {next, block.stored_bytes}});
    }
    blocks.push_back({stored, {next, block.stored_bytes}});
    next += block.stored_bytes;
  }
  STARBIT_ASSIGN_OR_RETURN(const auto file, OpenListedFile(*first.store_, first.file_));
  const auto fault_of = [&](size_t i, std::string_view cause) {
    const uint64_t offset = requests[i].section->offset_ + requests[i].block.offset;
    return first.Damaged(StrCat(cause, " the block at byte ", offset));
  };
  const auto verify = [&] {
    for (size_t i = 0; i < blocks.size(); ++i) {
      if (Checksum(blocks[i].bytes) != requests[i].block.checksum)
        return fault_of(i, "checksum mismatch in");
    }
    return OkStatus();
  };
  STARBIT_RETURN_IF_ERROR(ReadVerified(*first.store_, first.file_, *file, reads, verify));

  for (size_t i = 0; i < blocks.size(); ++i) {
    const BlockRef& block = requests[i].block;
    if (block.codec == Codec::Kind::kNone) continue;
    const Buffer raw(block.raw_bytes);
    if (!Decompress(block, blocks[i].bytes, raw.as<char>()))
      return fault_of(i, "cannot decompress");
    blocks[i] = {raw, {raw.as<char>(), block.raw_bytes}};
  }
  return blocks;
}

Status Section::ReadEach(std::span<const Request> requests,
                         absl::FunctionRef<Status(size_t request, std::string_view bytes)> visit) {
  for (size_t first = 0, end = 0; first < requests.size(); first = end) {
    for (size_t bytes = 0; end < requests.size() && bytes < kBatchBytes; ++end) {
      if (requests[end].section->file_.name != requests[first].section->file_.name) break;
      bytes += requests[end].block.raw_bytes;
    }
    STARBIT_ASSIGN_OR_RETURN(const auto blocks, Read(requests.subspan(first, end - first)));
    for (size_t i = first; i < end; ++i) STARBIT_RETURN_IF_ERROR(visit(i, blocks[i - first].bytes));
  }
  return OkStatus();
}

StatusOr<BlockData> Section::Read(const BlockRef& block) const {
  STARBIT_ASSIGN_OR_RETURN(auto blocks, Read(std::array{Request{this, block}}));
  return std::move(blocks[0]);
}

Status Section::Damaged(std::string_view cause) const {
  return starbit::Damaged(store_->PathOf(file_.name), cause);
}

StatusOr<SectionFile> SectionFile::Open(FileStore& store, const FileRef& ref) {
  const std::string path = store.PathOf(ref.name);
  STARBIT_ASSIGN_OR_RETURN(const auto file, OpenListedFile(store, ref));
  STARBIT_ASSIGN_OR_RETURN(const uint64_t size, file->Size());
  if (size != ref.bytes) {
    return Damaged(path, "it has ", size, " bytes instead of ", ref.bytes);
  }
  std::string footer(ref.footer_bytes, '\0');
  const auto verify = [&] {
    return Checksum(footer) == ref.footer_checksum
               ? OkStatus()
               : Damaged(path, "checksum mismatch in the footer");
  };
  const std::array reads = {ReadRequest{size - footer.size(), footer}};
  STARBIT_RETURN_IF_ERROR(ReadVerified(store, ref, *file, reads, verify));
  SectionFile result;
  result.path_ = path;
  result.inline_bytes_ = ref.is_inline() ? size : 0;
  ByteReader in(footer);
  while (!in.rest().empty()) {
    const auto key = static_cast<uint32_t>(in.Varint());
    const uint64_t offset = in.Bounded(size);
    result.sections_.emplace_back(key, Section(&store, ref, offset, BlockRef::Read(in)));
  }
  if (!in.ok()) return Damaged(path, "its footer is malformed");
  return result;
}

const Section* SectionFile::Find(uint32_t key) const {
  for (const auto& [candidate, section] : sections_) {
    if (candidate == key) return &section;
  }
  return nullptr;
}

StatusOr<Section> SectionFile::Get(uint32_t key) const {
  const Section* section = Find(key);
  if (section == nullptr) return Damaged(path_, "it lacks section ", key);
  return *section;
}

}  // namespace starbit
