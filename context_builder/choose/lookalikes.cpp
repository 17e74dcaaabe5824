// Likeness is the cosine between the word parts of two signatures, in which rare parts and the name's weigh most.
#include "context_builder/choose/lookalikes.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "context_builder/retrieval/roles.h"

namespace context_builder {
namespace {
constexpr float name_part_weight = 2;
constexpr float least_likeness = 0.25F;

// Sorted, each once.
struct SignatureParts {
  SignatureParts(const Source& source, const Definition& function) {
    append_parts(function.name.spelling, of_name);
    for_each_word(source.lines[function.signature], [&](std::string_view word) { append_parts(word, all); });
    std::ranges::sort(all);
    all.erase(std::unique(all.begin(), all.end()), all.end());
  }

  std::vector<Word> of_name;
  std::vector<Word> all;
};

class Rarity {
 public:
  explicit Rarity(std::span<const SignatureParts> signatures) : total_(static_cast<float>(signatures.size())) {
    for (const SignatureParts& signature : signatures) {
      for (const Word part : signature.all) ++counts_[part];
    }
  }

  [[nodiscard]] float cosine(const SignatureParts& a, const SignatureParts& b) const {
    const float shared = product(a, b);
    return shared > 0 ? shared / std::sqrt(product(a, a) * product(b, b)) : 0;
  }

 private:
  [[nodiscard]] float product(const SignatureParts& a, const SignatureParts& b) const {
    float sum = 0;
    for (const Word part : a.all) {
      if (std::ranges::binary_search(b.all, part)) sum += weight(a, part) * weight(b, part);
    }
    return sum;
  }

  [[nodiscard]] float weight(const SignatureParts& signature, Word part) const {
    const auto found = counts_.find(part);
    const float rarity = std::log(1 + total_ / (found == counts_.end() ? 1 : found->second));
    return std::ranges::count(signature.of_name, part) > 0 ? name_part_weight * rarity : rarity;
  }

  float total_;
  std::unordered_map<Word, float> counts_;
};
}  // namespace

const Definition* function_being_written(const Source& source, std::uint32_t line) {
  if (const Definition* function = source.enclosing(line, Kind::function)) return function;
  // Without braces, a function ends with its last statement so far.
  const std::string_view typed = source.lines[line];
  while (line > 0) {
    --line;
    if (!is_blank(source.lines[line])) break;
  }
  const Definition* above = source.enclosing(line, Kind::function);
  if (above == nullptr) return nullptr;
  return indentation(typed).size() > indentation(source.lines[above->name.line]).size() ? above : nullptr;
}

std::vector<Lookalike> find_lookalikes(const Source& source, const Definition& function,
                                       std::span<const SharedSource> sources, std::uint32_t most_lines) {
  std::vector<Lookalike> found;
  std::vector<SignatureParts> signatures;
  for (const SharedSource& other : sources) {
    // A test is often named after a function, and is nothing like it.
    if (other->family() != source.family() || is_test_path(other->path) != is_test_path(source.path)) continue;
    for (const Definition& definition : other->outline().definitions) {
      const std::uint32_t body_lines = definition.whole.last - definition.signature.last;
      if (definition.kind != Kind::function || &definition == &function || body_lines == 0 || body_lines > most_lines) {
        continue;
      }
      found.push_back({&other, &definition, 0});
      signatures.emplace_back(*other, definition);
    }
  }
  const Rarity rarity(signatures);
  const SignatureParts wanted(source, function);
  for (std::size_t index = 0; index < found.size(); ++index)
    found[index].likeness = rarity.cosine(wanted, signatures[index]);
  std::erase_if(found, [](const Lookalike& each) { return each.likeness < least_likeness; });
  std::ranges::stable_sort(found, std::greater{}, &Lookalike::likeness);
  return found;
}
}  // namespace context_builder
