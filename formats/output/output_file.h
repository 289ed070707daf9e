#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "base/fork.h"
#include "base/status.h"

namespace starbit {

// A user's file that appears whole or not at all. It is written under a temporary name beside its
// place, which is removed unless Commit succeeds. A pipe or device is written directly, and so is
// standard output for the path "-".
class OutputFile {
 public:
  static StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  Status Append(std::string_view bytes);
  // Instead of Append, for a library that writes by path and seeks.
  Status WriteByPath(absl::FunctionRef<Status(const std::string& path)> write);

  // Replaces any file that was there, durably.
  Status Commit();

 private:
  explicit OutputFile(std::string name) : name_(std::move(name)) {}

  Status Open();
  Status Failure() const;

  const Origin origin_;
  const std::string name_;
  std::string final_path_;      // With links followed.
  std::string temporary_path_;  // Empty if there is none.
  int fd_ = -1;
};

// Fails if a file at `path` would be in the directory `database`, whose own files it could replace.
Status CheckOutside(const std::string& database, const std::string& path);

}  // namespace starbit
