#pragma once

#include <memory>
#include <span>
#include <string>

#include "formats/output/write_file.h"
#include "formats/read_context.h"

namespace starbit {

// The rows that a load left out, as a text file with the columns file, line, error and record. It
// appears on Commit.
class RejectsFile {
 public:
  // Refuses to take the place of one of the load's `inputs`.
  static StatusOr<RejectsFile> Create(const std::string& path, std::span<const std::string> inputs,
                                      const WorkContext& work);

  Status Add(const RejectedRow& row);
  Status Commit() { return writer_->Commit(); }

 private:
  explicit RejectsFile(std::unique_ptr<TextFileWriter> writer) : writer_(std::move(writer)) {}

  std::unique_ptr<TextFileWriter> writer_;
};

}  // namespace starbit
