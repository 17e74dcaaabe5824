#include "support/os/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

namespace support {
Descriptor::~Descriptor() {
  if (*this) ::close(number_);
}

Descriptor duplicate(int descriptor) { return Descriptor(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0)); }

bool is_terminal(int descriptor) { return ::isatty(descriptor) != 0; }

bool has_lost_its_reader(int descriptor) {
  pollfd end{.fd = descriptor};
  return ::poll(&end, 1, 0) > 0;
}

void end_output(int socket) { ::shutdown(socket, SHUT_WR); }

std::string read_all(const Descriptor& file) {
  std::string bytes;
  std::array<char, 64 << 10> piece{};
  for (ssize_t count = 0; (count = ::read(file.get(), piece.data(), piece.size())) > 0;)
    bytes.append(piece.data(), count);
  return bytes;
}

bool sync_to_disk(std::FILE* file) { return ::fsync(::fileno(file)) == 0; }

KeptFlags::KeptFlags(int descriptor) : descriptor_(descriptor), flags_(::fcntl(descriptor, F_GETFL)) {}

KeptFlags::~KeptFlags() { ::fcntl(descriptor_, F_SETFL, flags_); }
}  // namespace support
