// The hashes that the hub publishes for files.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace models {
struct Hash {
  // A large file has its SHA-256, and a small one the id that git gives it.
  enum class Kind { sha256, git_sha1 };

  Kind kind = Kind::sha256;
  std::string hex;  // In lower case.

  bool operator==(const Hash&) const = default;
};

// Hashes a file of a known size, piece by piece.
class Digest {
 public:
  Digest(Hash::Kind kind, std::size_t file_bytes);

  void add(std::string_view bytes);
  [[nodiscard]] Hash finish();

 private:
  Hash::Kind kind_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};
}  // namespace models
