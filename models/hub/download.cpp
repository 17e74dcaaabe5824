#include "models/hub/download.h"

#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <memory>
#include <thread>
#include <vector>

#include "models/model_directories.h"
#include "support/error.h"
#include "support/os/descriptor.h"
#include "support/os/paths.h"

namespace models {
namespace {
namespace fs = std::filesystem;
using support::Error;

constexpr int most_fruitless_attempts = 3;
constexpr std::size_t most_text_bytes = std::size_t{64} << 20;

// The hash is in the name, so that bytes of two uploads are never joined.
fs::path partial_path(const Download& download) {
  const std::string upload = download.file.hash ? download.file.hash->hex.substr(0, 16) : "new";
  return fmt::format("{}.{}{}", download.target.string(), upload, partial_extension);
}

std::size_t size_or_zero(const fs::path& path) {
  std::error_code missing;
  const std::size_t size = fs::file_size(path, missing);
  return missing ? 0 : size;
}

// Without a hash nothing would show a wrong join, so such a file starts afresh.
std::size_t reusable_bytes(const Download& download) {
  const std::size_t size = size_or_zero(partial_path(download));
  return download.file.hash && size <= download.file.bytes ? size : 0;
}

void remove_unusable_parts(const Download& download) {
  for (const fs::path& path : fs::directory_iterator(download.target.parent_path())) {
    if (path.extension() != partial_extension || path.stem().stem() != download.target.filename()) continue;
    if (path != partial_path(download) || reusable_bytes(download) == 0) fs::remove(path);
  }
}

bool has_listed_hash(const fs::path& path, const RemoteFile& file, const OnProgress& on_progress) {
  if (!file.hash) return true;
  Digest digest(file.hash->kind, file.bytes);
  std::ifstream stream(path, std::ios::binary);
  std::vector<char> block(std::size_t{1} << 20);
  for (std::size_t done = 0; stream.read(block.data(), std::ssize(block)).gcount() > 0;) {
    digest.add({block.data(), static_cast<std::size_t>(stream.gcount())});
    done += stream.gcount();
    on_progress({"checking", file.path, done, file.bytes});
  }
  return digest.finish() == file.hash;
}

Error wrong_hash(const RemoteFile& file) {
  return {fmt::format("{} does not have the {} hash that the hub lists", file.path,
                      file.hash->kind == Hash::Kind::sha256 ? "SHA-256" : "SHA-1"),
          "the damaged copy was deleted, so run the command again"};
}

Error too_long(const RemoteFile& file) {
  return {fmt::format("{} is longer than the {} bytes that the hub lists", file.path, file.bytes),
          "it may just have been replaced, so run the command again"};
}

// Writes at the file's end, so it stays right when the file is cut back.
class Appender {
 public:
  explicit Appender(fs::path path) : path_(std::move(path)), file_(std::fopen(path_.c_str(), "abe"), std::fclose) {
    require(file_ != nullptr);
  }

  void write(std::string_view bytes) {
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() && std::fflush(file_.get()) == 0);
  }
  void wait_for_disk() { require(support::sync_to_disk(file_.get())); }

 private:
  void require(bool succeeded) const {
    if (succeeded) return;
    const std::string reason = std::generic_category().message(errno);
    throw Error(fmt::format("cannot write {}: {}", path_.string(), reason),
                "free some space or check the permissions, and run the command again");
  }

  fs::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

HttpResult fetch_the_rest(const Repository& repository, const Download& download, const OnProgress& on_progress) {
  const fs::path partial = partial_path(download);
  Appender appender(partial);
  HttpRequest request = repository.request_for(download.file);
  request.from_byte = size_or_zero(partial);
  request.on_bytes = [&](std::size_t offset, std::string_view bytes) {
    if (offset == 0) fs::resize_file(partial, 0);
    if (offset + bytes.size() > download.file.bytes) {
      fs::remove(partial);
      throw too_long(download.file);
    }
    appender.write(bytes);
    on_progress({"fetching", download.file.path, offset + bytes.size(), download.file.bytes});
  };
  return repository.get(request);
}

// That includes a rate limit, for which the repository has already waited as long as it may.
bool is_final(const HttpResult& result) { return result.error_status && *result.error_status < 500; }

void fetch_with_retries(const Repository& repository, const Download& download, const OnProgress& on_progress) {
  const fs::path partial = partial_path(download);
  std::size_t furthest = size_or_zero(partial);
  int fruitless_attempts = 0;
  while (!fs::exists(partial) || furthest < download.file.bytes) {
    std::this_thread::sleep_for(std::chrono::seconds(fruitless_attempts));
    HttpResult result = fetch_the_rest(repository, download, on_progress);
    const std::size_t size = size_or_zero(partial);
    if (size == download.file.bytes) return;
    fruitless_attempts = size > furthest ? 0 : fruitless_attempts + 1;
    furthest = std::max(furthest, size);
    if (!result.error_status && !result.failure) result.failure = download.file.path + " ended early";
    if (is_final(result) || fruitless_attempts == most_fruitless_attempts) throw repository.explain(result);
  }
}

void fetch_checked_part(const Repository& repository, const Download& download, const OnProgress& on_progress) {
  support::create_folder(download.target.parent_path());
  remove_unusable_parts(download);
  fetch_with_retries(repository, download, on_progress);

  const fs::path partial = partial_path(download);
  if (!has_listed_hash(partial, download.file, on_progress)) {
    fs::remove(partial);
    throw wrong_hash(download.file);
  }
  // Or a power cut could leave the final name on bytes that never reached the disk.
  Appender(partial).wait_for_disk();
}
}  // namespace

bool is_done(const Download& download, const OnProgress& on_progress) {
  return fs::exists(download.target) && size_or_zero(download.target) == download.file.bytes &&
         has_listed_hash(download.target, download.file, on_progress);
}

std::size_t bytes_to_fetch(const Download& download) { return download.file.bytes - reusable_bytes(download); }

bool belongs_to(const Download& download, const fs::path& path) {
  return path == download.target || path == partial_path(download);
}

void fetch(const Repository& repository, std::span<const Download> downloads, const OnProgress& on_progress) {
  for (const Download& download : downloads) fetch_checked_part(repository, download, on_progress);
  // Shards of two uploads would pass for one model, whereas a missing shard shows.
  if (downloads.size() > 1) {
    for (const Download& download : downloads) fs::remove(download.target);
  }
  for (const Download& download : downloads) fs::rename(partial_path(download), download.target);
}

std::string fetch_text(const Repository& repository, const RemoteFile& file, const OnProgress& on_progress) {
  if (file.bytes > most_text_bytes)
    throw Error(fmt::format("{} of {} is over 64 MiB", file.path, repository.name()), "choose another model");
  std::string text;
  HttpRequest request = repository.request_for(file);
  request.on_bytes = [&](std::size_t offset, std::string_view bytes) {
    if (offset + bytes.size() > file.bytes) throw too_long(file);
    text += bytes;
    on_progress({"fetching", file.path, text.size(), file.bytes});
  };
  const HttpResult result = repository.get(request);
  if (result.error_status || result.failure) throw repository.explain(result);
  if (file.hash) {
    Digest digest(file.hash->kind, file.bytes);
    digest.add(text);
    if (digest.finish() != file.hash) throw wrong_hash(file);
  }
  return text;
}

engine::GgufPrefix fetch_header(const Repository& repository, const RemoteFile& file, const OnProgress& on_progress) {
  struct Enough : std::exception {};
  engine::GgufPrefix prefix{.name = file.path, .file_bytes = file.bytes};
  // Each look reads the header from its start.
  std::size_t next_look = std::size_t{1} << 20;
  HttpRequest request = repository.request_for(file);
  request.on_bytes = [&](std::size_t offset, std::string_view bytes) {
    prefix.bytes.replace(offset, std::string::npos, bytes);
    if (prefix.bytes.size() < next_look) return;
    if (prefix.bytes.size() > most_text_bytes || !engine::ends_inside_header(prefix)) throw Enough();
    next_look = prefix.bytes.size() * 3 / 2;
  };
  on_progress({"reading the header of", file.path, 0, file.bytes});
  for (int attempt = 1;; ++attempt) {
    request.from_byte = prefix.bytes.size();
    try {
      const HttpResult result = repository.get(request);
      if (!result.error_status && !result.failure) return prefix;
      if (is_final(result) || attempt == most_fruitless_attempts) throw repository.explain(result);
    } catch (const Enough&) {
      return prefix;
    }
    std::this_thread::sleep_for(std::chrono::seconds(attempt));
  }
}
}  // namespace models
