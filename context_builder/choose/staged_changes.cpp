#include "context_builder/choose/staged_changes.h"

#include <git2.h>

#include <algorithm>
#include <memory>

#include "context_builder/secrets/masking.h"
#include "context_builder/size_limits.h"
#include "context_builder/text/diff.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace {
constexpr std::size_t most_staged_files = 32;

// Null if `make` fails.
template <typename Object>
std::shared_ptr<Object> git_handle(void (*release)(Object*), const auto& make) {
  Object* object = nullptr;
  return make(&object) == 0 ? std::shared_ptr<Object>(object, release) : nullptr;
}

// Empty for a file that is new or deleted, and nothing for one that may not be shown.
std::optional<std::string> staged_text(git_repository* repository, const git_diff_file& side, const Place& place) {
  if (git_oid_is_zero(&side.id) != 0) return "";
  const auto blob =
      git_handle(git_blob_free, [&](git_blob** out) { return git_blob_lookup(out, repository, &side.id); });
  if (!blob || git_blob_rawsize(blob.get()) > limits::file_bytes) return std::nullopt;
  std::string text =
      clean_text({static_cast<const char*>(git_blob_rawcontent(blob.get())), git_blob_rawsize(blob.get())});
  return judge_form(text) ? std::nullopt : std::optional(masked(place.file, std::move(text)));
}

std::vector<Snippet> staged_patches(const std::filesystem::path& git_folder, Exclusion& exclusion) {
  [[maybe_unused]] static const int started = git_libgit2_init();
  const auto repository = git_handle(git_repository_free, [&](git_repository** out) {
    return git_repository_open_ext(out, git_folder.c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr);
  });
  if (!repository || git_repository_workdir(repository.get()) == nullptr) return {};
  // There is none before the first commit.
  const auto head = git_handle(
      git_object_free, [&](git_object** out) { return git_revparse_single(out, repository.get(), "HEAD^{tree}"); });
  const auto diff = git_handle(git_diff_free, [&](git_diff** out) {
    return git_diff_tree_to_index(out, repository.get(), reinterpret_cast<git_tree*>(head.get()), nullptr, nullptr);
  });
  std::vector<Snippet> patches;
  for (std::size_t index = 0; diff && index < git_diff_num_deltas(diff.get()) && patches.size() < most_staged_files;
       ++index) {
    const git_diff_delta& delta = *git_diff_get_delta(diff.get(), index);
    const Place place =
        exclusion.place(std::filesystem::path(git_repository_workdir(repository.get())) / delta.new_file.path);
    if (place.excluded || !place.may_be_read) continue;
    const std::optional<std::string> before = staged_text(repository.get(), delta.old_file, place);
    const std::optional<std::string> after = staged_text(repository.get(), delta.new_file, place);
    if (before && after && before != after)
      patches.push_back({place.file, place.path + ".diff", clean_text(patch_between(place.path, *before, *after))});
  }
  return patches;
}
}  // namespace

std::vector<Snippet> staged_changes(const std::filesystem::path& message_file, Exclusion& exclusion,
                                    const Budget& budget) {
  constexpr std::size_t most_bytes_per_token = 8;
  constexpr std::size_t least_useful_tokens = 60;
  std::vector<Snippet> patches = staged_patches(message_file.parent_path(), exclusion);
  // The shortest first, so that the longer ones share what those leave.
  std::ranges::stable_sort(patches, {}, [](const Snippet& each) { return each.text.size(); });
  std::size_t left = budget.tokens;
  for (std::size_t index = 0; index < patches.size(); ++index) {
    Snippet& patch = patches[index];
    const std::size_t share = std::min(left, std::max(left / (patches.size() - index), least_useful_tokens));
    patch.text.erase(0, patch.text.find("\n@@") + 1);
    for (std::size_t bytes = share * most_bytes_per_token; !patch.text.empty(); bytes = patch.text.size() * 3 / 4) {
      if (bytes < patch.text.size()) patch.text.resize(support::line_start(patch.text, bytes));
      patch.tokens = budget.header_cost(patch.path) + budget.count(patch.text);
      if (patch.tokens <= share) break;
    }
    left -= patch.text.empty() ? 0 : patch.tokens;
  }
  std::erase_if(patches, [](const Snippet& each) { return each.text.empty(); });
  return patches;
}
}  // namespace context_builder
