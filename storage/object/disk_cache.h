#pragma once

// Pages of immutable objects, in sparse files that processes share without locks. Each page is
// stored with a checksum that also covers whose page it is, so a hole, a torn write or a file that
// somebody has removed is only a miss. No failure here is an error.

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace starbit {

// Thread-safe.
class DiskCache {
 public:
  static constexpr uint64_t kPageBytes = uint64_t{32} << 10;

  // The pages of one object. For one thread.
  class File {
   public:
    // `object` is a hash of its place and contents.
    File(DiskCache& cache, uint64_t object);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    // Requires: `target` has the size of that page.
    bool Read(uint64_t page, std::span<char> target) const;
    // A guess, which costs less.
    bool SeemsToHold(uint64_t page) const;
    // Requires: they are whole pages, but for the object's last.
    void Write(uint64_t first_page, std::string_view pages);
    void Clear();

   private:
    DiskCache& cache_;
    const uint64_t object_;
    int fd_ = -1;
  };

  // It lies in $XDG_CACHE_HOME/starbit. With a limit of 0, or without a home, it holds nothing.
  explicit DiskCache(uint64_t limit_bytes);

  bool is_on() const { return !folder_.empty(); }

 private:
  // Removes the files that were used least recently, if they take too much.
  void NoteWritten(uint64_t bytes);

  const uint64_t limit_bytes_;
  std::string folder_;
  std::atomic<uint64_t> written_bytes_;  // Since the folder was last measured.
};

}  // namespace starbit
