#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>
#include <system_error>

#include <gtest/gtest.h>

namespace starbit {

// A new directory that goes with this object. It is in memory where possible, so syncs are cheap.
class TempDirectory {
 public:
  TempDirectory() : path_(Parent() + "starbit-test-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr) << "cannot create " << path_;
  }
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::string PathOf(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Creates or replaces a file, and returns its path.
  std::string Write(std::string_view name, std::string_view contents) const {
    std::ofstream(PathOf(name), std::ios::binary) << contents;
    return PathOf(name);
  }

  std::string Read(std::string_view name) const {
    std::ifstream file(PathOf(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  static std::string Parent() {
    constexpr uintmax_t kNeededBytes = uintmax_t{1} << 30;  // Containers often give it 64 MiB.
    std::error_code error;
    const uintmax_t available = std::filesystem::space("/dev/shm", error).available;
    const bool usable = !error && available >= kNeededBytes && access("/dev/shm", W_OK) == 0;
    return usable ? "/dev/shm/" : testing::TempDir();
  }

  std::string path_;
};

}  // namespace starbit
