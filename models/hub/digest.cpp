#include "models/hub/digest.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>

namespace models {
Digest::Digest(Hash::Kind kind, std::size_t file_bytes) : kind_(kind), context_(EVP_MD_CTX_new(), &EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), kind == Hash::Kind::sha256 ? EVP_sha256() : EVP_sha1(), nullptr);
  if (kind == Hash::Kind::git_sha1) add(fmt::format("blob {}{}", file_bytes, '\0'));
}

void Digest::add(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

Hash Digest::finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned int size = 0;
  EVP_DigestFinal_ex(context_.get(), bytes.data(), &size);
  return {kind_, fmt::format("{:02x}", fmt::join(bytes.begin(), bytes.begin() + size, ""))};
}
}  // namespace models
