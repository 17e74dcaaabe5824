// One row for each family.
#include "completion/prompt/family.h"

#include <algorithm>
#include <array>
#include <vector>

#include "context_builder/text/words.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
constexpr Family::Infill qwen_infill{"<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", false, "<|fim_pad|>"};
constexpr Family::Infill seed_infill{"<[fim-prefix]>", "<[fim-suffix]>", "<[fim-middle]>", true};
constexpr Family::Files qwen_files{"<|repo_name|>", "<|file_sep|>"};
constexpr Family::Turns chatml{.start = "<|im_start|>", .end = "<|im_end|>", .before_text = "\n", .after_end = "\n"};
// Qwen's advice. Greedy answers tend to go round in circles.
constexpr engine::Sampling qwen_sampling{.temperature = 0.7F, .top_p = 0.8F, .top_k = 20};
constexpr engine::Sampling qwen_thinking{.temperature = 0.6F, .top_p = 0.95F, .top_k = 20};

// Of rows that fit equally well, the first is taken.
constexpr std::array families{
    Family{.name = "Sweep",
           .architecture = "qwen2",
           .model_name = "sweep",
           .infill = qwen_infill,
           .files = qwen_files,
           .edits = Family::Edits::sweep},
    Family{.name = "Zeta 2", .model_name = "zeta", .infill = seed_infill, .edits = Family::Edits::zeta2},
    Family{.name = "Qwen3.5",
           .architecture = "qwen35",
           .infill = qwen_infill,
           .files = qwen_files,
           .turns = chatml,
           .thinking = {"<think>", "</think>", "", qwen_thinking},
           .sampling = qwen_sampling,
           .bases_say_so = true},
    Family{.name = "Qwen3",
           .architecture = "qwen3",
           .infill = qwen_infill,
           .files = qwen_files,
           .turns = chatml,
           .thinking = {"<think>", "</think>", "coder instruct", qwen_thinking},
           .sampling = qwen_sampling,
           .bases_say_so = true},
    // Its base models are named just "Qwen2.5 Coder 3B", and some were published with the end token of a turn.
    Family{.name = "Qwen2",
           .architecture = "qwen2",
           .infill = qwen_infill,
           .files = qwen_files,
           .turns = chatml,
           .sampling = qwen_sampling,
           .base_names = "base coder qwen qwen2"},
    Family{.name = "ChatML", .infill = qwen_infill, .files = qwen_files, .turns = chatml, .sampling = qwen_sampling},
    Family{.name = "Granite 4",
           .infill = qwen_infill,
           .files = {"<|reponame|>", "<|filename|>"},
           .turns = {"<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>", "", "\n"},
           .sampling = qwen_sampling},
    Family{.name = "Llama 3",
           .turns = {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>", "\n\n", ""},
           .sampling = qwen_sampling},
    Family{.name = "Mellum",
           .infill = {"<fim_prefix>", "<fim_suffix>", "<fim_middle>", true, "<fim_pad>"},
           .files = {.file = "<filename>"}},
    Family{.name = "Seed-Coder",
           .infill = seed_infill,
           .turns = {.start = "<[begin▁of▁sentence]>", .end = "<[end▁of▁sentence]>", .before_text = "\n"},
           .sampling = qwen_sampling},
};

bool is_named(const engine::ModelInfo& model, std::string_view lower_case_words) {
  std::vector<context_builder::Word> parts;
  context_builder::for_each_word(model.name,
                                 [&](std::string_view word) { context_builder::append_parts(word, parts); });
  bool found = false;
  context_builder::for_each_word(lower_case_words, [&](std::string_view word) {
    found = found || std::ranges::count(parts, context_builder::word_of(word)) > 0;
  });
  return found;
}

// How many of the markers a vocabulary has, if it has all. A feature is of no use without one of them.
std::size_t count_if_complete(const engine::Tokenizer& tokenizer, std::vector<std::string_view> markers) {
  std::erase(markers, "");
  const auto is_there = [&](std::string_view marker) { return tokenizer.find_special(marker).has_value(); };
  return std::ranges::all_of(markers, is_there) ? markers.size() : 0;
}

std::size_t infill_markers(const Family& family, const engine::Tokenizer& tokenizer) {
  return count_if_complete(tokenizer, {family.infill.prefix, family.infill.suffix, family.infill.middle});
}

std::size_t turn_markers(const Family& family, const engine::Tokenizer& tokenizer) {
  return count_if_complete(tokenizer, {family.turns.start, family.turns.after_role, family.turns.end});
}
}  // namespace

const Family& family_of(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer) {
  return *std::ranges::max_element(families, {}, [&](const Family& family) -> std::size_t {
    if (!model.architecture.starts_with(family.architecture)) return 0;
    if (!family.model_name.empty())
      return is_named(model, family.model_name) && infill_markers(family, tokenizer) > 0 ? SIZE_MAX : 0;
    return 1 + infill_markers(family, tokenizer) + turn_markers(family, tokenizer) +
           count_if_complete(tokenizer, {family.files.repository, family.files.file});
  });
}

bool has_infill_markers(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer) {
  return infill_markers(family_of(model, tokenizer), tokenizer) > 0;
}

bool is_instruct(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer) {
  const Family& family = family_of(model, tokenizer);
  if (turn_markers(family, tokenizer) == 0) return false;
  if (is_named(model, "instruct chat")) return true;
  // A server's tokenizer may be borrowed from a base model, and its end token then says nothing.
  const bool name_tells = model.remote && family.bases_say_so;
  return !is_named(model, family.base_names) &&
         (name_tells || tokenizer.end_tokens().front() == tokenizer.find_special(family.turns.end));
}

bool has_think_block(const engine::ModelInfo& model, const engine::Tokenizer& tokenizer) {
  const Family::Thinking& thinking = family_of(model, tokenizer).thinking;
  return count_if_complete(tokenizer, {thinking.start, thinking.end}) > 0 && !is_named(model, thinking.except_names);
}
}  // namespace completion
