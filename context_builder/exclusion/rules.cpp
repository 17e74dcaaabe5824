// The tables of names and patterns behind the exclusion rule.
#include "context_builder/exclusion/rules.h"

#include <algorithm>
#include <array>
#include <utility>

#include "context_builder/text/regex.h"

namespace context_builder {
namespace {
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
  // Text in an old encoding is full of bytes that are not UTF-8, but has hardly a control character.
  const auto is_control = [](unsigned char byte) {
    return byte < '\b' || (byte > '\r' && byte < ' ' && byte != '\x1B');
  };
  const auto controls = static_cast<std::size_t>(std::ranges::count_if(text, is_control));
  return text.find('\0') != std::string_view::npos || controls > std::max<std::size_t>(8, text.size() / 50);
}
}  // namespace

std::string_view describe(Reason reason) {
  constexpr std::array<std::string_view, 9> descriptions = {"an ignore file or context.exclude names it",
                                                            "it is a link",
                                                            "its name says that it holds secrets",
                                                            "it is binary",
                                                            "it is generated",
                                                            "it is minified",
                                                            "it is larger than 2 MiB",
                                                            "it cannot be read",
                                                            "an ignore file that may name it cannot be read"};
  return descriptions.at(static_cast<std::size_t>(reason));
}

std::optional<Reason> judge_folder_name(std::string_view name) {
  static const Regex secret(R"((?i) ^ ( \. (ssh|gnupg|aws|azure|kube|docker|password-store) | \.? secrets ) $)");
  static const Regex generated(R"(^ ( \. (git|hg|svn|jj|venv|tox|next|gradle|terraform|\w+_cache)
                                    | node_modules | bower_components | __pycache__ | site-packages | CMakeFiles ) $)");
  if (secret.is_in(name)) return Reason::secret;
  if (generated.is_in(name)) return Reason::generated;
  return std::nullopt;
}

std::optional<Reason> judge_file_name(std::string_view name) {
  // An editor's or a user's copy is as secret as the file: `.env~`, `#.env#`, `id_rsa.bak`, `.token.json.swp`.
  static const Regex secret(R"((?i)
    ^ [.\#]*
    ( (?<= \. ) (env (rc)? | dev\.vars | flaskenv) ( [._\ -] (?! (example|sample|template|dist) $) .* )?
    | .* (?<= \. ) (env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|keytab|kubeconfig|publishsettings|secrets?)
    | .* \. (tfvars|tfstate) (\.json)?
    | id_ (rsa|dsa|ecdsa|ed25519) (_sk)?
    | ( (?<= \. ) | _ ) (netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|boto|vault-token
                        |my\.cnf|mylogin\.cnf|pg_service\.conf|terraformrc|authinfo|\w+_history)
    | ( .* \. )? (credentials|secrets?|kubeconfig) ( [._-] (?! example|sample|template|dist) \w+ )*
      \. (json|ya?ml|toml|ini|cfg|conf|xml|txt|properties)
    | credentials | secrets? | kubeconfig
    | (client_secret|service[-_]?account) .* \.json | .* -adminsdk- .* \.json
    | (local\.settings|token) \.json | token\.pickle )
    ( [~\#] | \.~\d+~ | \. (bak|backup|old|orig|save|tmp|sw[a-p]) )* $ )");
  static const Regex binary(R"((?i)
    \. (png|jpe?g|gif|webp|ico|bmp|pdf|zip|gz|tgz|xz|zst|bz2|7z|tar|jar|class|o|a|so|dll|dylib|exe|wasm|pyc|woff2?|ttf
       |otf|mp[34]|wav|ogg|mov|gguf|safetensors|npy|npz|pt|onnx|sqlite|db) $ )");
  static const Regex minified(R"( [.-] min \. (js|mjs|css) $ )");
  static const Regex generated(R"(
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
  // Only a comment counts, so the source of a generator stays in. It must speak of the file, and not of a thing in it.
  static const Regex generated(R"((?i)
    ^ [\ \t]* (//|\#|/?\*|<!--|--|;)
    ( .* ( @generated | <auto-generated )
    | ( [^\w\n] | \b ( this | the | file | code | module | class | source | is | was | has | been | an? | it | warning | note
                    | caution | please | do | not | edit | modify | by | hand | manually | directly | machine ) \b )*+
      ( (auto-? | automatically\ ) generated \ (file|by|from|code)
      | (auto-? | automatically\ )? generated \b .* \b do\ not\ (edit|modify) )
    | [^\w\n]* do\ not\ (edit|modify) \b .* generated ) )");
  constexpr std::size_t heading_bytes = 512;
  constexpr std::size_t sample_bytes = 32768;
  const std::string_view sample = text.substr(0, sample_bytes);
  if (is_binary(sample)) return Reason::binary;
  if (is_minified(sample)) return Reason::minified;
  if (generated.is_in(text.substr(0, heading_bytes))) return Reason::generated;
  return std::nullopt;
}
}  // namespace context_builder
