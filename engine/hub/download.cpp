#include "engine/hub/download.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <memory>
#include <thread>
#include <vector>

#include "support/error.h"
#include "support/paths.h"

namespace engine::hub {
namespace {
namespace fs = std::filesystem;
using support::Error;

constexpr std::string_view partial_extension = ".part";
constexpr int most_fruitless_attempts = 3;

// The hash is in the name, so that bytes of two uploads are never joined.
fs::path partial_path(const Download& download) {
  return fmt::format("{}.{:.16}{}", download.target.string(), download.file.sha256.value_or("new"), partial_extension);
}

std::size_t size_or_zero(const fs::path& path) {
  std::error_code missing;
  const std::size_t size = fs::file_size(path, missing);
  return missing ? 0 : size;
}

// Without a hash nothing would show a wrong join, so such a file starts afresh.
std::size_t reusable_bytes(const Download& download) {
  const std::size_t size = size_or_zero(partial_path(download));
  return download.file.sha256 && size <= download.file.bytes ? size : 0;
}

void remove_unusable_parts(const Download& download) {
  const std::string prefix = download.target.string() + ".";
  for (const fs::path& path : fs::directory_iterator(download.target.parent_path())) {
    if (!path.native().starts_with(prefix) || path.extension() != partial_extension) continue;
    if (path != partial_path(download) || reusable_bytes(download) == 0) fs::remove(path);
  }
}

std::string sha256_of(const fs::path& path, const RemoteFile& file, const OnProgress& on_progress) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), &EVP_MD_CTX_free);
  EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr);
  std::ifstream stream(path, std::ios::binary);
  std::vector<char> block(std::size_t{1} << 20);
  for (std::size_t done = 0; stream.read(block.data(), std::ssize(block)).gcount() > 0;) {
    EVP_DigestUpdate(context.get(), block.data(), stream.gcount());
    done += stream.gcount();
    on_progress({"checking", file.path, done, file.bytes});
  }
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context.get(), digest.data(), nullptr);
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

HttpResult fetch_the_rest(const Repository& repository, const Download& download, const OnProgress& on_progress) {
  const fs::path partial = partial_path(download);
  // Appending, so that it stays right when the file is cut back.
  std::ofstream stream(partial, std::ios::binary | std::ios::app);
  const auto require_written = [&] {
    if (stream.flush()) return;
    throw Error(fmt::format("cannot write {}: {}", partial.string(), std::generic_category().message(errno)),
                "free some space or check the permissions, and run the command again");
  };
  require_written();

  HttpRequest request = repository.request_for(download.file);
  request.from_byte = size_or_zero(partial);
  request.on_bytes = [&](std::size_t offset, std::string_view bytes) {
    if (offset == 0) fs::resize_file(partial, 0);
    if (offset + bytes.size() > download.file.bytes) {
      fs::remove(partial);
      throw Error(
          fmt::format("{} is longer than the {} bytes that the hub lists", download.file.path, download.file.bytes),
          "it may just have been replaced, so run the command again");
    }
    stream << bytes;
    require_written();
    on_progress({"fetching", download.file.path, offset + bytes.size(), download.file.bytes});
  };
  return http_get(request);
}

bool is_final(const HttpResult& result) {
  return result.error_status && *result.error_status < 500 && *result.error_status != 429;
}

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
}  // namespace

bool is_done(const Download& download, const OnProgress& on_progress) {
  return fs::exists(download.target) && size_or_zero(download.target) == download.file.bytes &&
         (!download.file.sha256 || sha256_of(download.target, download.file, on_progress) == download.file.sha256);
}

std::size_t bytes_to_fetch(const Download& download) { return download.file.bytes - reusable_bytes(download); }

void fetch(const Repository& repository, const Download& download, const OnProgress& on_progress) {
  support::create_folder(download.target.parent_path());
  remove_unusable_parts(download);
  fetch_with_retries(repository, download, on_progress);

  const fs::path partial = partial_path(download);
  if (download.file.sha256 && sha256_of(partial, download.file, on_progress) != download.file.sha256) {
    fs::remove(partial);
    throw Error(fmt::format("{} does not have the SHA-256 hash that the hub lists", download.file.path),
                "the damaged copy was deleted, so run the command again");
  }
  fs::rename(partial, download.target);
}
}  // namespace engine::hub
