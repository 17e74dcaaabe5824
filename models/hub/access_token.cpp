#include "models/hub/access_token.h"

#include <filesystem>
#include <fstream>

#include "support/os/environment.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"

namespace models {
namespace {
// A token that was copied from a file often ends in a line break, which must not reach an HTTP header.
std::string without_whitespace(std::string token) {
  std::erase_if(token, [](unsigned char c) { return c <= ' ' || c == 0x7f; });
  return token;
}

std::filesystem::path login_file() {
  if (const auto path = support::environment_variable("HF_TOKEN_PATH")) return support::expand_home(*path);
  if (const auto home = support::environment_variable("HF_HOME")) return support::expand_home(*home) / "token";
  return support::cache_folder().parent_path() / "huggingface" / "token";
}

std::optional<AccessToken> token_from_login() {
  const std::string disabled = support::environment_variable("HF_HUB_DISABLE_IMPLICIT_TOKEN").value_or("");
  if (support::is_listed(support::lower_case(disabled), "1 on yes true")) return std::nullopt;
  const std::filesystem::path path = login_file();
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return std::nullopt;
  std::string secret;
  std::ifstream(path) >> secret;
  secret = without_whitespace(secret);
  if (secret.empty()) return std::nullopt;
  return AccessToken{.secret = secret, .origin = "the token in " + path.string(), .is_from_login = true};
}
}  // namespace

std::optional<AccessToken> find_access_token() {
  for (const char* variable : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
    const std::string secret = without_whitespace(support::environment_variable(variable).value_or(""));
    if (!secret.empty()) return AccessToken{.secret = secret, .origin = variable};
  }
  return token_from_login();
}
}  // namespace models
