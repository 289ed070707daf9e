#pragma once

#include <memory>
#include <vector>

#include "formats/input/input_file.h"
#include "formats/read_context.h"
#include "formats/text/block_parser.h"
#include "formats/text/block_reader.h"

namespace starbit {

// One reading of a text file from start to end, in memory that does not grow with the file.
//
// It goes in waves. In each, the threads take turns to read a block and then parse it while it is
// in their cache, so reading and decompression overlap with parsing. Then the results are taken.
class TextPass {
 public:
  using Parse = absl::FunctionRef<ParsedBlock(std::string_view text)>;
  using Take = absl::FunctionRef<Status(ParsedBlock& block)>;

  // Keeps references to both.
  TextPass(const InputFile& file, ReadContext& context);

  // Opens the file and returns its start, which is valid until Run.
  StatusOr<TextSample> Start();

  // Parses the blocks that follow the layout's start, in parallel, and passes each result to `take`
  // in file order, on this thread, while no parsing runs. Requires: Start has succeeded.
  Status Run(const Layout& layout, Parse parse, Take take);

  // Within `take`: rejects one of the block's bad records, or fails with its fault.
  Status Reject(const BadRecord& record);

  // Within `take`: as in "sale.csv, line 3", for so many lines into the block.
  std::string PlaceOf(size_t lines_before) const;

 private:
  Status ParseWave(Dialect dialect, Parse parse, std::span<StatusOr<ParsedBlock>> wave);

  const InputFile& file_;
  ReadContext& context_;
  const size_t wave_bytes_;
  const size_t block_bytes_;
  std::optional<BlockReader> blocks_;
  std::vector<Buffer> buffers_;  // One per worker.
  bool is_array_ = false;
  size_t lines_ = 0;  // Those that are done.
};

}  // namespace starbit
