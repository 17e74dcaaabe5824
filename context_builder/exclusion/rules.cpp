// The tables of names and patterns behind the exclusion rule.
#include "context_builder/exclusion/rules.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <memory>
#include <utility>

namespace context_builder {
namespace {
class Pattern {
 public:
  explicit Pattern(std::string_view pattern, std::uint32_t options = 0) : code_(nullptr, pcre2_code_free) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(bytes_of(pattern), pattern.size(), options | PCRE2_EXTENDED, &error, &offset, nullptr));
    assert(code_);
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);
  }

  [[nodiscard]] bool is_in(std::string_view text) const {
    if (text.empty()) return false;
    thread_local const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    // A search that gives up counts as a find: leaving a file out is the safe mistake.
    return pcre2_match(code_.get(), bytes_of(text), text.size(), 0, 0, match.get(), nullptr) != PCRE2_ERROR_NOMATCH;
  }

 private:
  static PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code_;
};

// Lines are measured in characters, or a paragraph of Russian or Chinese would pass for a bundle.
bool is_minified(std::string_view text) {
  constexpr std::size_t long_line = 1000;
  const auto starts_character = [](unsigned char byte) { return (byte & 0xC0) != 0x80; };
  std::size_t bytes_in_long_lines = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    if (line.size() > long_line && std::cmp_greater(std::ranges::count_if(line, starts_character), long_line)) {
      bytes_in_long_lines += line.size();
    }
    start = end + 1;
  }
  return bytes_in_long_lines > std::max(4 * long_line, text.size() / 2);
}

bool is_binary(std::string_view text) {
  // Cleaning turned each byte that was not UTF-8 into U+FFFD, of three bytes. Latin-1 comments have far fewer.
  std::size_t broken = 0;
  for (auto at = text.find("\xEF\xBF\xBD"); at != std::string_view::npos; at = text.find("\xEF\xBF\xBD", at + 1)) {
    broken += 3;
  }
  return text.find('\0') != std::string_view::npos || broken > std::max<std::size_t>(64, text.size() / 2);
}
}  // namespace

std::string_view describe(Reason reason) {
  constexpr std::array<std::string_view, 8> descriptions = {"an ignore file or context.exclude names it",
                                                            "it is a link",
                                                            "it may hold a secret",
                                                            "it is binary",
                                                            "it is generated",
                                                            "it is minified",
                                                            "it is larger than 2 MiB",
                                                            "it or an ignore file cannot be read"};
  return descriptions.at(static_cast<std::size_t>(reason));
}

std::optional<Reason> judge_folder_name(std::string_view name) {
  static const Pattern secret(R"(^ \. (ssh|gnupg|aws|azure|kube|docker|password-store) $)");
  static const Pattern generated(R"(^ ( \. (git|hg|svn|jj|venv|tox|next|gradle|terraform|\w+_cache)
                                      | node_modules | bower_components | __pycache__ | site-packages | CMakeFiles ) $)");
  if (secret.is_in(name)) return Reason::secret;
  if (generated.is_in(name)) return Reason::generated;
  return std::nullopt;
}

std::optional<Reason> judge_file_name(std::string_view name) {
  static const Pattern secret(R"(
      ^ \.env (rc)? ( [._-] (?! (example|sample|template|dist) $) .* )? $
    | \. (env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|tfvars|tfstate|tfstate\.backup) $
    | ^ id_ (rsa|dsa|ecdsa|ed25519) (_sk)? $
    | ^ [._] (netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|vault-token|\w+_history) $
    | ^ \.? (credentials|secrets?|kubeconfig) ( \. (json|ya?ml|toml|ini|xml|txt|properties) )? $
    | ^ (client_secret|service[-_]account) .* \.json $ )",
                              PCRE2_CASELESS);
  static const Pattern binary(R"(
    \. (png|jpe?g|gif|webp|ico|bmp|pdf|zip|gz|tgz|xz|zst|bz2|7z|tar|jar|class|o|a|so|dll|dylib|exe|wasm|pyc|woff2?|ttf
       |otf|mp[34]|wav|ogg|mov|gguf|safetensors|npy|npz|pt|onnx|sqlite|db) $ )",
                              PCRE2_CASELESS);
  static const Pattern minified(R"( [.-] min \. (js|mjs|css) $ )");
  static const Pattern generated(R"(
      \. (lock|lockb|snap|svg|log|js\.map|css\.map|pb\.(go|cc|h)|g\.cs|Designer\.cs) $
    | _pb2 (_grpc)? \.pyi? $
    | ^ (\.git|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|compile_commands\.json) $ )");
  if (secret.is_in(name)) return Reason::secret;
  if (binary.is_in(name)) return Reason::binary;
  if (minified.is_in(name)) return Reason::minified;
  if (generated.is_in(name)) return Reason::generated;
  return std::nullopt;
}

std::optional<Reason> judge_form(std::string_view text) {
  // Only a comment counts, so the source of a generator stays in.
  static const Pattern generated(R"(
    ^ [\ \t]* (//|\#|/?\*|<!--|--|;) .*
      ( @generated | <auto-generated | \b (auto-?|automatically\ )generated\ (file|by|from|code)
      | \b generated \b .* \b do\ not\ (edit|modify) | \b do\ not\ (edit|modify) \b .* generated ) )",
                                 PCRE2_CASELESS | PCRE2_MULTILINE);
  constexpr std::size_t heading_bytes = 512;
  constexpr std::size_t sample_bytes = 32768;
  const std::string_view sample = text.substr(0, sample_bytes);
  if (is_binary(sample)) return Reason::binary;
  if (is_minified(sample)) return Reason::minified;
  if (generated.is_in(text.substr(0, heading_bytes))) return Reason::generated;
  return std::nullopt;
}

bool holds_secret(std::string_view text) {
  // One pattern for each kind: alone, each starts with fixed bytes, which PCRE2 looks for at gigabytes a second.
  static const std::array patterns = {
      // The key's own letters must follow, so code that only names the armour stays in.
      Pattern(R"( PRIVATE\ KEY (\ BLOCK)? ----- [\s\S]{0,200}? [A-Za-z0-9+/]{40} )"),
      Pattern(R"( PuTTY-User-Key-File-\d: | AGE-SECRET-KEY-1[A-Z0-9]{50} )"),
      Pattern(R"( A[KS]IA (?! [A-Z0-9]{9} EXAMPLE ) [A-Z0-9]{16} \b )"),  // AWS
      Pattern(R"( _secret_access_key ["']? \s{0,9} [=:] \s{0,9} ["']? [A-Za-z0-9+/]{40} )", PCRE2_CASELESS),
      Pattern(R"( \b gh[pousr]_ [A-Za-z0-9]{36} )"),  // GitHub
      Pattern(R"( github_pat_ \w{50} )"),
      Pattern(R"( glpat- [\w-]{20} )"),                                               // GitLab
      Pattern(R"( xox[abeprs]- \d{6,20} - [\w-]{10} )"),                              // Slack
      Pattern(R"( \b sk- ( (ant|proj|svcacct|or)- [\w-]{32} | [A-Za-z0-9]{32} ) )"),  // Anthropic, OpenAI and alike
      Pattern(R"( [sr]k_live_ [A-Za-z0-9]{20} )"),                                    // Stripe
      Pattern(R"( AIza [\w-]{35} )"),                                                 // Google
      Pattern(R"( \b hf_ [A-Za-z0-9]{34} \b )"),                                      // Hugging Face
      Pattern(R"( \b npm_ [A-Za-z0-9]{36} \b )"),
      Pattern(R"( pypi-AgE [\w-]{50} )"),
      Pattern(R"( \b SG\. [\w-]{22} \. [\w-]{43} )"),  // SendGrid
  };
  return std::ranges::any_of(patterns, [&](const Pattern& pattern) { return pattern.is_in(text); });
}
}  // namespace context_builder
