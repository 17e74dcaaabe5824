#include "models/tokenizer_search.h"

#include <spdlog/spdlog.h>
#include <xxhash.h>

#include <algorithm>

#include "engine/gguf/gguf.h"
#include "engine/remote/ollama.h"
#include "engine/tokenizer/split.h"
#include "models/hub/hub_tokenizer.h"
#include "models/resolve.h"
#include "models/store.h"
#include "support/os/atomic_file.h"
#include "support/os/paths.h"
#include "support/text/ascii.h"
#include "support/text/printable.h"

namespace models {
namespace {
namespace fs = std::filesystem;

// Every marker that prompts use, then text from all over a vocabulary.
constexpr std::string_view probe_text =
    "<|im_start|><think></think><|im_end|><|endoftext|><|repo_name|><|file_sep|><|fim_prefix|><|fim_suffix|>"
    "<|fim_middle|><|fim_pad|><|start_header_id|><|end_header_id|><|eot_id|>"
    "def area(self, width=12345):\n\t\treturn  {\"naïve\": [x**2 for x in y]}  # IT'S नमस्ते мир 世界\n\n    end";

// The vocabulary and the markers must be the same. Where the server would cut words does not matter, as it gets ids.
bool reads_alike(const engine::Tokenizer& tokenizer, std::vector<engine::TokenId> theirs) {
  const auto is_known = [&](engine::TokenId token) { return static_cast<std::size_t>(token) < tokenizer.size(); };
  if (!std::ranges::all_of(theirs, is_known) || tokenizer.decode(theirs) != probe_text) return false;
  const auto is_ordinary = [&](engine::TokenId token) {
    return std::ranges::count(tokenizer.special_tokens(), token) == 0;
  };
  std::vector<engine::TokenId> ours = tokenizer.encode_with_special(probe_text);
  std::erase_if(ours, is_ordinary);
  std::erase_if(theirs, is_ordinary);
  return ours == theirs;
}

// A public model with the tokenizer of all those for which the probe opens like this.
std::optional<std::string> relative_of(std::span<const engine::TokenId> probe) {
  if (probe.size() < 2) return std::nullopt;
  if (probe[0] == 248045) return "Qwen/Qwen3.5-0.8B";
  if (probe[0] == 151644) return probe[1] == 151667 ? "Qwen/Qwen3-0.6B" : "Qwen/Qwen2.5-Coder-0.5B";
  if (probe[0] == 1) return "HuggingFaceTB/SmolLM2-135M-Instruct";
  return std::nullopt;
}

std::optional<std::string> relative_of(std::string architecture) {
  std::erase(architecture, '_');
  if (architecture.starts_with("qwen35")) return "Qwen/Qwen3.5-0.8B";
  if (architecture.starts_with("qwen3")) return "Qwen/Qwen3-0.6B";
  if (architecture.starts_with("qwen2")) return "Qwen/Qwen2.5-Coder-0.5B";
  return std::nullopt;
}

// LM Studio names a model after its repository or its file, with other punctuation and with parts left out.
bool is_named_like(const StoredModel& stored, std::string_view key) {
  const auto bare = [](std::string_view name) {
    std::string letters = support::lower_case(name);
    std::erase_if(letters, [](char byte) { return !support::is_small_letter(byte) && !support::is_digit(byte); });
    return letters;
  };
  key = key.substr(0, key.find('@'));
  const std::string name = bare(key.substr(key.rfind('/') + 1));
  return bare(stored.repository + stored.path.stem().string()).find(name) != std::string::npos;
}

// Of a catalogue name or an `hf:` name. Nothing for a repository of GGUF files, which has no tokenizer.json.
std::optional<std::string> repository_named(const std::string& name) try {
  const std::optional<Source> source = source_named(name);
  if (!source || support::lower_case(source->repository).ends_with("gguf")) return std::nullopt;
  return source->repository;
} catch (const support::Error&) {
  return std::nullopt;
}

engine::remote::FoundTokenizer read_tokenizer(const fs::path& path, bool is_servers_model = false) {
  const engine::Gguf file(path);
  const std::string architecture(file.string("general.architecture").value_or(""));
  engine::Tokenizer tokenizer(file);
  const engine::Split* split = engine::find_split(file.string("tokenizer.ggml.pre").value());
  const bool asks_by_default = split->begin_token == engine::BeginToken::unless_declined;
  return {.tokenizer = std::move(tokenizer),
          .architecture = architecture,
          .context_tokens = file.integer(architecture + ".context_length"),
          .asks_for_begin_token = file.integer("tokenizer.ggml.add_bos_token").value_or(asks_by_default) != 0,
          .finetune = std::string(is_servers_model ? file.string("general.finetune").value_or("") : "")};
}

fs::path place_for_tokenizer(XXH64_hash_t hash) {
  return support::cache_folder() / "tokenizers" / fmt::format("{:016x}.gguf", hash);
}

engine::remote::FoundTokenizer take_from_foretype(const engine::remote::Inquiry& inquiry,
                                                  const engine::remote::Server& server) {
  const std::string bytes = inquiry.download_tokenizer(server);
  const fs::path path = place_for_tokenizer(XXH3_64bits(bytes.data(), bytes.size()));
  support::write_file_atomically(path, bytes);
  return read_tokenizer(path);
}

engine::remote::FoundTokenizer take_from_ollama(engine::GgufMetadata metadata) {
  XXH64_hash_t hash = 0;
  for (const auto& [key, value] : metadata.values()) hash = XXH3_64bits_withSeed(value.data(), value.size(), hash);
  const fs::path path = place_for_tokenizer(hash);
  support::create_folder(path.parent_path());
  engine::write_gguf(path, std::move(metadata), {});
  return read_tokenizer(path, true);
}

class Search {
 public:
  Search(const engine::remote::Inquiry& inquiry, const engine::remote::Server& server)
      : inquiry_(inquiry),
        server_(server),
        probe_(takes_text(server.kind) ? std::nullopt : inquiry.tokenize(server, probe_text)) {}

  // What is on this machine comes first. A guess counts only if the server can confirm it.
  engine::remote::FoundTokenizer run(const std::optional<std::string>& model) && {
    std::vector<std::string> repositories;
    for (const auto& repository : {model ? repository_named(*model) : std::nullopt,
                                   repository_named(std::string(source_prefix) + server_.source),
                                   probe_ ? relative_of(*probe_) : relative_of(server_.architecture)}) {
      if (repository && std::ranges::count(repositories, *repository) == 0) repositories.push_back(*repository);
    }
    if (model && !is_servers_name(*model)) consider([&] { return resolve_model(model); });
    if (takes_text(server_.kind)) consider_files_like_the_servers();
    for (const std::string& repository : repositories) {
      if (fs::exists(kept_tokenizer(repository))) consider([&] { return kept_tokenizer(repository); });
    }
    if (probe_ && !found_) {
      for (const StoredModel& stored : stored_models()) {
        if (stored.owner == Owner::foretype && is_model(stored.variant)) consider([&] { return stored.path; });
      }
    }
    for (const std::string& repository : repositories) {
      consider([&] {
        fetch_tokenizer(repository, inquiry_.on_wait());
        return kept_tokenizer(repository);
      });
    }
    if (!found_) throw failure();
    if (!is_checked_)
      spdlog::warn("{} has no /tokenize, so its tokenizer could not be checked", inquiry_.client().url());
    return std::move(*found_);
  }

 private:
  [[nodiscard]] bool is_servers_name(const std::string& model) const {
    return takes_text(server_.kind) && (model == server_.model || model == server_.source);
  }

  // LM Studio's own file for the model comes first, if it runs on this machine.
  void consider_files_like_the_servers() {
    std::vector<StoredModel> stored = stored_models();
    std::erase_if(stored, [&](const StoredModel& model) {
      return !is_model(model.variant) || !is_named_like(model, server_.source);
    });
    std::ranges::stable_partition(stored, [](const StoredModel& model) { return model.owner == Owner::lm_studio; });
    for (const StoredModel& model : stored) consider([&] { return model.path; }, model.owner == Owner::lm_studio);
  }

  // True also if the server cannot tell. One that takes text can only count tokens, which shows whether it reads each
  // marker as one.
  bool fits(const engine::Tokenizer& tokenizer) {
    constexpr std::size_t most_markers = 32;
    constexpr std::size_t leeway = 2;  // For a begin token, and for a word that is cut elsewhere.
    if (!takes_text(server_.kind)) return !probe_ || reads_alike(tokenizer, *probe_);
    const std::span<const engine::TokenId> markers = tokenizer.special_tokens();
    const std::string text = tokenizer.decode(markers.first(std::min(markers.size(), most_markers))).append(probe_text);
    const std::optional<std::size_t> theirs = inquiry_.count_tokens(server_, text);
    const std::size_t ours = tokenizer.encode_with_special(text).size();
    is_checked_ = theirs.has_value();
    return !theirs || (*theirs <= ours + leeway && ours <= *theirs + leeway);
  }

  void consider(const std::function<fs::path()>& locate, bool is_servers_model = false) {
    if (found_) return;
    try {
      const fs::path path = locate();
      engine::remote::FoundTokenizer candidate = read_tokenizer(path, is_servers_model);
      if (fits(candidate.tokenizer)) {
        spdlog::debug("using the tokenizer in {}", path.string());
        found_.emplace(std::move(candidate));
      } else {
        setbacks_ += fmt::format(", and the one in {} differs", path.string());
      }
    } catch (const support::Error& error) {
      setbacks_ += fmt::format(", and {}", error.cause());
    }
  }

  [[nodiscard]] support::Error failure() const {
    return inquiry_.client().fault(
        fmt::format("runs '{}', whose tokenizer is not on this machine{}", support::printable(server_.model),
                    setbacks_),
        "", "set `model`, or `chat.model` for chat.url, to hf:owner/repo or to any GGUF file with that tokenizer");
  }

  const engine::remote::Inquiry& inquiry_;
  const engine::remote::Server& server_;
  std::optional<std::vector<engine::TokenId>> probe_;
  bool is_checked_ = probe_.has_value();
  std::optional<engine::remote::FoundTokenizer> found_;
  std::string setbacks_;
};
}  // namespace

engine::remote::FoundTokenizer find_tokenizer(const engine::remote::Inquiry& inquiry,
                                              const engine::remote::Server& server,
                                              const std::optional<std::string>& model) {
  if (server.kind == engine::remote::Kind::foretype) return take_from_foretype(inquiry, server);
  if (server.kind == engine::remote::Kind::ollama) {
    if (auto metadata = engine::remote::ollama_tokenizer(inquiry, server))
      return take_from_ollama(std::move(*metadata));
  }
  return Search(inquiry, server).run(model);
}
}  // namespace models
