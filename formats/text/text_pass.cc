#include "formats/text/text_pass.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "formats/input/decompress.h"
#include "formats/input/text_encoding.h"

namespace starbit {
namespace {

constexpr size_t kMinBlockBytes = size_t{64} << 10;
constexpr size_t kMaxBlockBytes = size_t{1} << 20;
constexpr size_t kMaxBlocksPerThread = 8;
// A block's text and its values together take about this many times its size.
constexpr size_t kMemoryPerTextByte = 4;
// The rest of the statement's memory is for whoever consumes the rows.
constexpr size_t kBudgetShare = 8;

}  // namespace

TextPass::TextPass(const InputFile& file, ReadContext& context)
    : file_(file),
      context_(context),
      wave_bytes_(context.work.memory.limit_bytes() / kBudgetShare / kMemoryPerTextByte),
      block_bytes_(std::clamp(wave_bytes_ / context.work.threads, kMinBlockBytes, kMaxBlockBytes)),
      buffers_(context.work.threads) {}

StatusOr<TextSample> TextPass::Start() {
  const auto warn_of_guess = [this] {
    context_.Warn(file_.name() + StrCat(" is not UTF-8, and is read as Windows-1252; ",
                                        context_.Option("encoding"), " names another"));
  };
  STARBIT_ASSIGN_OR_RETURN(ByteSourcePtr source,
                           file_.Read(context_.work.cancellation, context_.progress.bytes_done));
  STARBIT_ASSIGN_OR_RETURN(source, Decompressed(std::move(source), file_.magic(), file_.name()));
  STARBIT_ASSIGN_OR_RETURN(
      source, AsUtf8(std::move(source), context_.options.encoding, file_.name(), warn_of_guess));
  BlockReader& blocks = blocks_.emplace(std::move(source), block_bytes_);
  const uint64_t skipped = std::min<uint64_t>(context_.options.skip_lines.value_or(0), UINT32_MAX);
  STARBIT_ASSIGN_OR_RETURN(const std::string_view text, blocks.Start(skipped + kMaxTitleRecords));
  return TextSample{text, blocks.is_all_sampled()};
}

Status TextPass::Run(const Layout& layout, Parse parse, Take take) {
  const size_t wave_blocks = std::clamp<size_t>(wave_bytes_ / block_bytes_, 1,
                                                kMaxBlocksPerThread * context_.work.threads);
  MemoryReservation memory(context_.work.memory, "reading a file");
  STARBIT_RETURN_IF_ERROR(memory.Resize(wave_blocks * block_bytes_ * kMemoryPerTextByte));
  blocks_->Skip(layout.start_bytes);
  is_array_ = layout.syntax == Layout::Syntax::kJsonArray;
  lines_ = is_array_ ? 0 : layout.start_lines;
  if (const Status status = is_array_ ? blocks_->ReadAsJsonArray() : OkStatus(); !status.ok())
    return WithContext(status, file_.name());
  bool has_doubted = false;
  while (!blocks_->done()) {
    // One block needs no other thread, and a small file is often all that there is.
    std::vector<StatusOr<ParsedBlock>> wave(blocks_->is_all_sampled() ? 1 : wave_blocks,
                                            ParsedBlock());
    STARBIT_RETURN_IF_ERROR(ParseWave(layout.dialect, parse, wave));
    for (StatusOr<ParsedBlock>& block : wave) {
      // Errors of the source name the file themselves.
      if (absl::IsInvalidArgument(block.status())) {
        return WithContext(block.status(), PlaceOf(0));
      }
      STARBIT_RETURN_IF_ERROR(block.status());
      if (block->doubt && !std::exchange(has_doubted, true))
        context_.Warn(StrCat(PlaceOf(block->doubt->lines_before), ": ", block->doubt->problem));
      STARBIT_RETURN_IF_ERROR(take(*block));
      lines_ += block->lines;
    }
    context_.ReportProgress();
  }
  return OkStatus();
}

// A failed read goes into its block, so that the first fault in the file is the one reported.
Status TextPass::ParseWave(Dialect dialect, Parse parse, std::span<StatusOr<ParsedBlock>> wave) {
  std::mutex mutex;
  size_t blocks_read = 0;
  bool read_failed = false;
  // Short records can fill a wide table, and their values are then far larger than their text.
  std::atomic<size_t> values = 0;
  const size_t max_values = wave.size() * block_bytes_ * kMemoryPerTextByte / sizeof(int64_t);
  return context_.work.ParallelFor(wave.size(), [&](size_t /*task*/, size_t worker) {
    std::unique_lock lock(mutex);
    if (read_failed || values > max_values || blocks_->done()) return OkStatus();
    StatusOr<ParsedBlock>& block = wave[blocks_read++];
    const StatusOr<std::string_view> text = blocks_->Next(dialect, buffers_[worker]);
    read_failed = !text.ok();
    lock.unlock();
    if (text.ok()) {
      block = parse(*text);
      for (const Chunk& chunk : block->chunks) values += chunk.rows * chunk.columns.size();
    } else {
      block = text.status();
    }
    return OkStatus();
  });
}

std::string TextPass::PlaceOf(size_t lines_before) const {
  return is_array_ ? StrCat(file_.name(), ", object ", lines_ + lines_before + 1)
                   : PlaceInText(file_.name(), lines_ + lines_before);
}

Status TextPass::Reject(const BadRecord& record) {
  const size_t lines_before = lines_ + record.lines_before;
  const std::string place = PlaceOf(record.lines_before);
  if (record.is_fatal) return InvalidArgument(place, ": ", record.problem);
  std::string_view text = record.text;
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.ends_with('\r')) text.remove_suffix(1);
  return context_.Reject(place, {file_.name(), lines_before + 1, record.problem, text});
}

}  // namespace starbit
