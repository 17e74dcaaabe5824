#include "support/os/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/text/byte_size.h"

namespace support {
MappedFile::MappedFile(const std::filesystem::path& path) {
  std::error_code failure;
  const std::size_t size = std::filesystem::file_size(path, failure);
  if (!failure && size > 0) {
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* address = descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (address == MAP_FAILED) {
      failure.assign(errno, std::generic_category());
    } else {
      bytes_ = {static_cast<const std::byte*>(address), size};
    }
    if (descriptor >= 0) ::close(descriptor);
  }
  if (failure == std::errc::not_enough_memory) {
    throw Error("there is no room to map the " + byte_size(size) + " of " + path.string(),
                "raise `ulimit -v`, or choose a smaller model");
  }
  if (failure)
    throw Error("cannot read " + path.string() + ": " + failure.message(), "check the path and its permissions");
}

MappedFile::MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}
}  // namespace support
