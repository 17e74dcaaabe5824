// What several like edits have in common, as a pattern of tokens that finds the next one.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "completion/next_edit/situation.h"

namespace completion::next_edit {
// The changes that one edit made on one line.
struct Step {
  const RecentEdit* edit;
  std::size_t offset;                  // Of its first change, near enough, in the edit's source.
  std::vector<Words> kept;             // Around and between the changes. The first and last reach to line ends.
  std::vector<Words> removed;          // For each change.
  std::vector<std::string_view> gaps;  // What each change puts between the kept tokens, blanks included.
  std::vector<std::string_view> old_gaps;
  bool is_whole = true;  // It is all that happened to its line, and the line did not change along with others.

  // Whether it removes and adds the same tokens.
  [[nodiscard]] bool is_like(const Step& other) const;
};

// Each line's changes together, and then each alone where a line has several.
[[nodiscard]] std::vector<Step> steps_of(const RecentEdit& edit);

class Pattern {
 public:
  // Of steps that are alike. Nothing if all that they share is too common to go by.
  [[nodiscard]] static std::optional<Pattern> of(std::span<const Step* const> steps);

  // The names that every match has.
  [[nodiscard]] const Words& names() const { return names_; }
  // Whether it names what it replaces, or the function whose call it changes. It then holds far from its examples.
  [[nodiscard]] bool is_sharp() const { return is_sharp_; }
  // Ascending. A place that has the change already is left out.
  [[nodiscard]] std::vector<Edit> edits_in(std::string_view text) const;

 private:
  struct Element {
    enum class Kind { token, anything, change_start, change_end };
    Kind kind;
    std::string_view token;
  };

  void add_tokens(std::span<const std::string_view> tokens);
  void add_lead(std::span<const Step* const> steps);
  [[nodiscard]] bool matches(const Words& tokens, std::size_t at, std::size_t element,
                             std::vector<std::size_t>& marks) const;

  std::vector<Element> elements_;
  std::vector<std::string_view> gaps_;
  std::vector<std::string_view> old_gaps_;
  Words names_;
  bool is_sharp_ = false;
  Words insertion_;  // The longest run that a change adds where it removes nothing.
};
}  // namespace completion::next_edit
