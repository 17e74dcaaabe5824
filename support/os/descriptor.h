// Owns an open file, socket or lock.
#pragma once

#include <cstdio>
#include <string>
#include <utility>

namespace support {
class Descriptor {
 public:
  // Takes a system call's result, so a negative number leaves it empty.
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

inline constexpr int standard_input = 0;
inline constexpr int standard_output = 1;
inline constexpr int standard_error = 2;

[[nodiscard]] Descriptor duplicate(int descriptor);
[[nodiscard]] bool is_terminal(int descriptor);
// For the writing end of a pipe: whether the reading end is closed.
[[nodiscard]] bool has_lost_its_reader(int descriptor);
// For a socket: the other side sees the end of its input.
void end_output(int socket);
// Reads to the end.
[[nodiscard]] std::string read_all(const Descriptor& file);
// Waits for the disk. Says whether it could.
[[nodiscard]] bool sync_to_disk(std::FILE* file);

// Asio makes a descriptor non-blocking, which a terminal's next user would inherit. This puts its flags back.
class KeptFlags {
 public:
  explicit KeptFlags(int descriptor);
  KeptFlags(KeptFlags&&) = delete;
  ~KeptFlags();

 private:
  int descriptor_;
  int flags_;
};
}  // namespace support
