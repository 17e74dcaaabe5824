#include "support/atomic_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "support/error.h"

namespace support {
AtomicFile::AtomicFile(const std::filesystem::path& path)
    : path_(path), draft_path_(path.string() + ".draft-XXXXXX"), draft_(nullptr, std::fclose) {
  const int descriptor = ::mkostemp(draft_path_.data(), O_CLOEXEC);
  if (descriptor >= 0) draft_.reset(::fdopen(descriptor, "wb"));
  if (!draft_) fail();
}

AtomicFile::~AtomicFile() {
  if (draft_) std::remove(draft_path_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, draft_.get()) != 1) fail();
}

void AtomicFile::commit() {
  if (std::fflush(draft_.get()) != 0 || ::fsync(::fileno(draft_.get())) != 0) fail();
  if (std::rename(draft_path_.c_str(), path_.c_str()) != 0) fail();
  draft_.reset();
}

void AtomicFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw Error("cannot write " + path_.string() + ": " + reason, "check the folder's free space and permissions");
}
}  // namespace support
