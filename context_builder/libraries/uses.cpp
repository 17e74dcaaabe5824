#include "context_builder/libraries/uses.h"

#include <algorithm>
#include <utility>

#include "context_builder/text/regex.h"
#include "languages/lexer.h"

namespace context_builder {
namespace {
using languages::Ecosystem;

class UseFinder {
 public:
  UseFinder(Resolver& resolver, const LibraryScope& scope, std::string_view text, const Variables& elsewhere)
      : resolver_(resolver),
        scope_(scope),
        ecosystem_(scope.language->modules.ecosystem),
        text_(text),
        mask_(languages::code_mask(*scope.language, text)),
        elsewhere_(elsewhere) {
    for (const Import& import : scope.imports) {
      if (!import.name.empty()) continue;
      if (Meaning module = imported(import); module.is_known()) taken_over_.push_back(std::move(module));
    }
  }

  Uses run(std::size_t cursor) && {
    if (cursor <= text_.size()) {
      uses_.partial_word = last_word(text_.substr(0, cursor));
      read_until(cursor - uses_.partial_word.size());
      if (chain_.is_linked) uses_.receiver = chain_.meaning;
      const auto call =
          std::find_if(outer_.rbegin(), outer_.rend(), [this](const Chain& each) { return mask_[each.end] == '('; });
      if (call != outer_.rend() && call->is_open_call_at(mask_, cursor)) uses_.callee = call->meaning;
      // The name after the dot is not typed yet, so the next line must not pass for it.
      at_ = cursor;
      chain_ = {};
    }
    read_until(text_.size());
    finish_chain();
    return std::move(uses_);
  }

 private:
  struct Class {
    std::size_t depth;
    std::vector<Found> bases;
  };

  // Names joined by dots, with any brackets between them.
  struct Chain {
    Meaning meaning;
    std::size_t start = 0;
    std::size_t end = 0;
    bool is_linked = false;  // It ends with a dot.

    // Not in the body of a callback, far from the call.
    [[nodiscard]] bool is_open_call_at(std::string_view mask, std::size_t cursor) const {
      constexpr std::size_t farthest = 600;
      return cursor - end < farthest && mask[end] == '(';
    }
  };

  void read_until(std::size_t end) {
    while (at_ < end) {
      const std::string_view rest = std::string_view(mask_).substr(at_, end - at_);
      const char letter = rest.front();
      if (is_word_byte(letter)) {
        read_word(text_.substr(at_, languages::first_word(rest).size()));
        continue;
      }
      const bool is_long_link = rest.starts_with("::") || (rest.starts_with("->") && ecosystem_ == Ecosystem::c);
      at_ += is_long_link ? 2 : 1;
      const bool is_dot = letter == '.' && !rest.starts_with("..") && (at_ < 2 || mask_[at_ - 2] != '.');
      if (is_dot || is_long_link) {
        chain_.is_linked = true;
      } else if (languages::is_opener(letter)) {
        if (chain_.end != at_ - 1) finish_chain();
        chain_.end = at_ - 1;
        outer_.push_back(std::exchange(chain_, {}));
      } else if (languages::is_closer(letter) && !outer_.empty()) {
        finish_chain();
        chain_ = std::move(outer_.back());
        chain_.end = at_;
        outer_.pop_back();
      } else if ((!languages::is_one_of(letter, " \t\n?!") && letter != languages::comment_body) ||
                 (letter == '\n' && ecosystem_ == Ecosystem::python && outer_.empty())) {
        finish_chain();
      }
    }
  }

  void read_word(std::string_view word) {
    const std::size_t start = std::exchange(at_, at_ + word.size());
    const bool is_linked = std::exchange(chain_.is_linked, false);
    if (!is_linked) finish_chain();
    chain_.end = at_;
    if (is_linked && word == "await") return;
    if (!is_linked) chain_.start = start;
    if (!is_linked && (word == "class" || word == "def")) follow_classes(word, start);
    const bool had_meaning = chain_.meaning.is_known();
    Meaning meaning = is_linked && had_meaning ? resolver_.member(chain_.meaning, std::string(word)) : Meaning();
    // C++ namespaces are not followed, so the last name of `ns::name` is sought by itself.
    if (!is_linked || (!had_meaning && ecosystem_ == Ecosystem::c && mask_[start - 1] == ':'))
      meaning = first_name(word);
    const auto own = is_linked ? uses_.variables.end() : uses_.variables.find(word);
    const bool is_variable =
        !meaning.is_known() || (own != uses_.variables.end() && (meaning.module || !is_imported(word)));
    // A variable may hide a module only for a while: `mux := mux.NewRouter()`.
    if (is_variable) meaning = {meaning.module, variable(word, is_linked)};
    if (is_linked && support::is_listed(word, "unwrap expect clone")) meaning = chain_.meaning;
    if (meaning.is_known()) uses_.all.push_back({meaning, start, is_variable});
    if (is_linked && !meaning.is_known()) uses_.unknown_members.push_back(word);
    chain_.meaning = std::move(meaning);
  }

  [[nodiscard]] bool is_imported(std::string_view word) const {
    return std::ranges::count(scope_.imports, word, &Import::name) > 0;
  }

  Meaning imported(const Import& import) { return resolver_.imported(scope_.installation, import, {scope_.file}); }

  Meaning first_name(std::string_view word) {
    const auto [entry, is_new] = first_names_.try_emplace(word);
    Meaning& meaning = entry->second;
    if (!is_new) return meaning;
    if (const auto import = std::ranges::find(scope_.imports, word, &Import::name); import != scope_.imports.end())
      return meaning = import->module.empty() ? Meaning() : imported(*import);
    // A crate needs no import.
    if (ecosystem_ == Ecosystem::rust && std::string_view(mask_).substr(at_).starts_with("::"))
      meaning = imported({"", std::string(word)});
    for (const Meaning& module : taken_over_) {
      if (!meaning.is_known()) meaning = resolver_.member(module, std::string(word));
    }
    return meaning;
  }

  void follow_classes(std::string_view keyword, std::size_t start) {
    const std::size_t depth = indentation(text_.substr(support::line_start(text_, start))).size();
    while (!classes_.empty() && classes_.back().depth >= depth) classes_.pop_back();
    if (keyword == "class") classes_.push_back({depth});
  }

  // A field is known by its own name, whatever holds it.
  [[nodiscard]] std::vector<Found> variable(std::string_view word, bool is_field) const {
    if (support::is_listed(word, "self this super cls"))
      return classes_.empty() ? std::vector<Found>() : classes_.back().bases;
    const std::string_view next = std::string_view(mask_).substr(at_, 2);
    const bool is_receiver = next.find_first_of(".-") != std::string_view::npos;
    for (const Variables* known : {&std::as_const(uses_.variables), &elsewhere_}) {
      const bool may_be_variable = !(is_field && next.starts_with('(')) && (known != &elsewhere_ || is_receiver);
      auto found = may_be_variable ? known->find(word) : known->end();
      if (found == known->end()) found = known->find(declared(word));
      if (found != known->end()) return found->second.definitions;
    }
    return {};
  }

  // The key of the project's own class or function.
  static std::string declared(std::string_view name) { return std::string(name) + "()"; }

  void finish_chain() {
    const Chain chain = std::exchange(chain_, {});
    if (!chain.meaning.definitions.empty()) bind(chain);
  }

  // Looks for the variable that the chain is assigned to, or whose type it is.
  void bind(const Chain& chain) {
    static const Regex assigned(R"( ( \w+ ) (?: , \ * (?: err | ok | _ ) )? \ * (?: :?= | [?!]? : ) \ *
        (?: (?: await | new | mut | impl | dyn ) \  | [&*] | ' \w+ \  | [\w.]* (?: Optional | Annotated | Option | Arc | Box | Rc ) [\[<] )* \z )");
    static const Regex go_declared(R"( ( \w+ ) [\ \t]+ \*? \z )");
    static const Regex named_after(R"( \A \ as \ ( \w+ ) )");
    static const Regex c_declared(R"( \A (?: < [^;()]* > )? [\ *&]+ (?: const \ )? ( \w+ ) \ * [=;,)({] )");
    static const Regex base(R"( \b class \ ( \w+ ) (?: \( (?: [^()]* , \ * )? | (?: < .* > )? \ extends \ ) \z )");
    static const Regex returned(R"( (?: def \ | fn \ | function \ | func \ (?: \( [^()]* \) \ )? ) ( \w+ ) \( .* \)
        (?: \ -> \ | : \ | \ \(? ) (?: [&*] | (?: Optional | Promise | Result | Option ) [\[<] )* \z )");
    static const Regex looped(R"( ( \w+ ) \ := \ range \  \z )");
    constexpr std::size_t reach = 200;
    const std::string_view mask = mask_;
    const std::size_t from =
        std::max(chain.start - std::min(chain.start, reach), support::line_start(mask, chain.start));
    const std::string_view before = mask.substr(from, chain.start - from);
    const std::string_view after = mask.substr(chain.end, reach);
    const std::vector<Found>& definitions = chain.meaning.definitions;
    if (const auto derived = base.find(before); derived && !classes_.empty()) {
      std::vector<Found>& bases = classes_.back().bases;
      bases.insert(bases.end(), definitions.begin(), definitions.end());
      uses_.variables[declared(derived->group)] = {nullptr, bases};
      return;
    }
    if (const auto function = before.find(')') != std::string_view::npos ? returned.find(before) : std::nullopt) {
      uses_.variables[declared(function->group)] = {nullptr, definitions};
      return;
    }
    std::optional<Regex::Match> found = assigned.find(before);
    const bool is_type = definitions.front().symbol->kind == Kind::type;
    if (!found && ecosystem_ == Ecosystem::go) found = looped.find(before);
    if (!found && is_type && ecosystem_ == Ecosystem::go) found = go_declared.find(before);
    if (!found && is_type && ecosystem_ == Ecosystem::c) found = c_declared.find(after);
    if (!found && ecosystem_ == Ecosystem::python) found = named_after.find(after);
    if (found && !support::is_listed(found->group, "return else func type"))
      uses_.variables[std::string(found->group)] = {nullptr, definitions};
  }

  Resolver& resolver_;
  const LibraryScope& scope_;
  Ecosystem ecosystem_;
  std::string_view text_;
  std::string mask_;
  const Variables& elsewhere_;
  std::vector<Meaning> taken_over_;  // The modules whose names are all imported.
  std::map<std::string_view, Meaning> first_names_;

  std::size_t at_ = 0;
  Chain chain_;
  std::vector<Chain> outer_;    // Those before the brackets that are open.
  std::vector<Class> classes_;  // Those that are open, going by indentation.
  Uses uses_;
};
}  // namespace

Uses find_uses(Resolver& resolver, const LibraryScope& scope, std::string_view text, const Variables& elsewhere,
               std::size_t cursor) {
  return UseFinder(resolver, scope, text, elsewhere).run(cursor);
}
}  // namespace context_builder
