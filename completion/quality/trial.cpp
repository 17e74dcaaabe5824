#include "completion/quality/trial.h"

#include <algorithm>

#include "engine/tokenizer/tokenizer.h"

namespace completion::quality {
Trial::Trial(context_builder::Repository& repository, const context_builder::Hole& hole, const Builder& builder)
    : repository_(repository),
      hole_(hole),
      builder_(builder),
      hidden_(repository, hole),
      spot_{{hole.file, "", hole.text}, repository.prompt_path(hole.file), hole.offset},
      no_pack_{builder.lay_out({}), 0} {
  repository_.update_buffer(hole.file, hole.text);
  pack_ = PackPart::whole(builder.pack(repository, {.files = {hole.file}}));
}

Trial::~Trial() { repository_.close_buffer(hole_.file); }

Chain Trial::full(const Builder& builder) const {
  // The order decides how the prompt opens.
  const PackPart pack = &builder == &builder_ ? pack_ : PackPart::whole(builder.lay_out(pack_.layer->pack()));
  return builder.wide(spot_, pack, pack.tokens().size(), snippets_from(repository_, pack));
}

Chain Trial::small_frame() const { return builder_.small(spot_, pack_, snippets_from(repository_, pack_)); }

Chain Trial::file_alone() const {
  const std::size_t total = builder_.shares().total;
  return builder_.chain(spot_, no_pack_, {.tokens = total}, total, {});
}

Chain Trial::retrieved(const context_builder::Bm25Baseline& baseline) const {
  return builder_.chain(spot_, no_pack_, builder_.wide_frame(pack_.tokens().size()), builder_.shares().total,
                        [&](const auto& cursor, const auto& budget) { return baseline.retrieve(cursor, budget); });
}

bool Trial::shows_needed_definition(const Chain& chain) const {
  const auto answers = [&](const auto& part) { return hole_.is_answered_by(part.path, part.text); };
  return std::ranges::any_of(chain.pack.pieces(), answers) || std::ranges::any_of(chain.snippets, answers);
}

bool Trial::shows_hidden_line(const Chain& chain) const {
  const engine::Tokenizer& tokenizer = builder_.format().tokenizer();
  const std::string text = tokenizer.decode(chain.prompt(*chain.tail_at(spot_, tokenizer)).tokens);
  return text.find(hole_.hidden) != std::string::npos;
}
}  // namespace completion::quality
