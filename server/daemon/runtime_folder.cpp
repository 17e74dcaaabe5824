#include "server/daemon/runtime_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/system.h"

namespace server {
namespace {
constexpr const char* socket_name = "server.sock";
constexpr const char* pause_name = "paused";
constexpr const char* choose_another_folder = "set XDG_RUNTIME_DIR to a folder of your own, or use --standalone";

[[noreturn]] void fail_at(std::string_view deed, const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  throw support::Error(fmt::format("cannot {} {}: {}", deed, path.string(), reason), choose_another_folder);
}

// After `su`, and in containers, the variable often names a folder that is missing or another user's.
std::filesystem::path runtime_path() {
  const std::filesystem::path given = support::environment_variable("XDG_RUNTIME_DIR").value_or("");
  if (given.is_absolute() && ::access(given.c_str(), W_OK) == 0) return given / "foretype";
  return std::filesystem::absolute(support::environment_variable("TMPDIR").value_or("/tmp")) /
         fmt::format("foretype-{}", ::geteuid());
}

Descriptor new_socket(int flags) { return Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0)); }
}  // namespace

RuntimeFolder::RuntimeFolder() : path_(runtime_path()) {
  if (::mkdir(path_.c_str(), 0700) != 0 && errno != EEXIST) fail_at("create", path_);
  folder_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!folder_ || ::fstat(folder_.get(), &status) != 0) fail_at("open the folder", path_);
  if (status.st_uid != ::geteuid()) {
    throw support::Error(path_.string() + " belongs to another user", choose_another_folder);
  }
  if ((status.st_mode & 0777) != 0700 && ::fchmod(folder_.get(), 0700) != 0) fail_at("protect", path_);
}

// An address holds about a hundred bytes, so a longer path goes through the open folder.
sockaddr_un RuntimeFolder::address() const {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string path = path_ / socket_name;
  if (path.size() >= sizeof(address.sun_path)) path = support::path_through(folder_.get(), socket_name);
  path.copy(address.sun_path, path.size());
  return address;
}

Descriptor RuntimeFolder::connect() const {
  Descriptor socket = new_socket(0);
  const sockaddr_un to = address();
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&to), sizeof(to)) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return Descriptor();
    fail_at("connect to", path_ / socket_name);
  }
  if (support::is_own_peer(socket.get())) return socket;
  throw support::Error("the server at " + (path_ / socket_name).string() + " is another user's", choose_another_folder);
}

Descriptor RuntimeFolder::listen() const {
  remove_socket();
  Descriptor socket = new_socket(SOCK_NONBLOCK);
  const sockaddr_un at = address();
  if (::bind(socket.get(), reinterpret_cast<const sockaddr*>(&at), sizeof(at)) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    fail_at("listen at", path_ / socket_name);
  }
  return socket;
}

bool RuntimeFolder::has_socket() const { return has_file(socket_name); }

void RuntimeFolder::remove_socket() const { ::unlinkat(folder_.get(), socket_name, 0); }

Descriptor RuntimeFolder::try_lock(Lock lock) const {
  const char* name = lock == Lock::start ? "start.lock" : "server.lock";
  Descriptor file = open_file(name, O_RDWR);
  if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) fail_at("lock", path_ / name);
  return Descriptor();
}

bool RuntimeFolder::is_paused() const { return has_file(pause_name); }

void RuntimeFolder::set_paused(bool paused) const {
  if (paused) {
    static_cast<void>(open_file(pause_name, O_WRONLY));
  } else {
    ::unlinkat(folder_.get(), pause_name, 0);
  }
}

Descriptor RuntimeFolder::open_log() const {
  constexpr std::uintmax_t most_bytes = 1 << 20;
  std::error_code missing;
  const bool is_large = std::filesystem::file_size(log_file(), missing) > most_bytes;
  return open_file(log_file().filename().c_str(), O_WRONLY | O_APPEND | (is_large ? O_TRUNC : 0));
}

Descriptor RuntimeFolder::open_file(const char* name, int flags) const {
  Descriptor file(::openat(folder_.get(), name, flags | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file) fail_at("write", path_ / name);
  return file;
}

bool RuntimeFolder::has_file(const char* name) const { return ::faccessat(folder_.get(), name, F_OK, 0) == 0; }
}  // namespace server
