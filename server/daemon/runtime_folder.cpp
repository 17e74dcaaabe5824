#include "server/daemon/runtime_folder.h"

#include <fmt/core.h>

#include "support/error.h"
#include "support/os/environment.h"
#include "support/os/paths.h"
#include "support/os/process.h"
#include "support/os/system.h"

namespace server {
namespace {
constexpr const char* socket_name = "server.sock";
constexpr const char* pause_name = "paused";
constexpr const char* choose_another_folder = "set XDG_RUNTIME_DIR to a folder of your own, or use --standalone";

// After `su`, and in containers, the variable often names a folder that is missing or another user's.
std::filesystem::path runtime_path() {
  const std::filesystem::path given = support::environment_variable("XDG_RUNTIME_DIR").value_or("");
  if (given.is_absolute() && support::may_write(given)) return given / "foretype";
  return std::filesystem::absolute(support::environment_variable("TMPDIR").value_or("/tmp")) /
         fmt::format("foretype-{}", support::user_id());
}

[[noreturn]] void fail_at(const char* deed, const std::filesystem::path& folder,
                          const boost::system::error_code& error) {
  throw support::Error(fmt::format("cannot {} {}: {}", deed, (folder / socket_name).string(), error.message()),
                       choose_another_folder);
}
}  // namespace

RuntimeFolder::RuntimeFolder() : folder_(runtime_path(), choose_another_folder) {}

bool RuntimeFolder::connect(Socket& socket) const try {
  socket.connect(folder_.socket_path(socket_name));
  if (support::is_own_peer(socket.native_handle())) return true;
  throw support::Error("the server at " + (folder_.path() / socket_name).string() + " is another user's",
                       choose_another_folder);
} catch (const boost::system::system_error& failure) {
  namespace errc = boost::system::errc;
  if (failure.code() == errc::no_such_file_or_directory || failure.code() == errc::connection_refused) return false;
  fail_at("connect to", folder_.path(), failure.code());
}

void RuntimeFolder::listen(Acceptor& acceptor) const try {
  remove_socket();
  acceptor.open();
  acceptor.bind(folder_.socket_path(socket_name));
  acceptor.listen();
} catch (const boost::system::system_error& failure) {
  fail_at("listen at", folder_.path(), failure.code());
}

bool RuntimeFolder::has_socket() const { return folder_.has(socket_name); }

void RuntimeFolder::remove_socket() const { folder_.remove(socket_name); }

Descriptor RuntimeFolder::try_lock(Lock lock) const {
  return folder_.try_lock(lock == Lock::start ? "start.lock" : "server.lock");
}

bool RuntimeFolder::is_paused() const { return folder_.has(pause_name); }

void RuntimeFolder::set_paused(bool paused) const {
  paused ? static_cast<void>(folder_.append_to(pause_name)) : folder_.remove(pause_name);
}

Descriptor RuntimeFolder::open_log() const {
  constexpr std::uintmax_t most_bytes = 1 << 20;
  std::error_code missing;
  return folder_.append_to(log_file().filename().c_str(), std::filesystem::file_size(log_file(), missing) > most_bytes);
}
}  // namespace server
