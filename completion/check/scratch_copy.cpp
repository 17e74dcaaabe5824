#include "completion/check/scratch_copy.h"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "completion/text.h"
#include "support/error.h"
#include "support/os/mapped_file.h"
#include "support/os/paths.h"

namespace completion {
namespace {
namespace fs = std::filesystem;

constexpr std::uintmax_t most_copied_bytes = std::uintmax_t{2} << 30;
constexpr std::uintmax_t least_file_bytes = 8 << 10;  // So that the limit holds the number of files down too.

// An editable install leads to the original sources, so the copy's must be found first, and none may be made anew.
// Byte code is judged fresh by the second of its source's time, and two versions can be written within one.
support::Environment environment_in(const fs::path& copy, const support::Environment& own) {
  support::Environment::Variables variables = own.all();
  variables["PWD"] = copy;
  variables["PYTHONDONTWRITEBYTECODE"] = "1";
  variables["UV_NO_SYNC"] = "1";
  for (const char* const name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) variables.erase(name);
  if (exists(copy / "pyproject.toml") || exists(copy / "setup.py")) {
    const std::optional<std::string> rest = own.get("PYTHONPATH");
    const bool has_sources_apart = exists(copy / "src") && !exists(copy / "src/__init__.py");
    variables["PYTHONPATH"] = (has_sources_apart ? copy / "src" : copy).string() + (rest ? ':' + *rest : "");
  }
  return support::Environment(std::move(variables));
}

std::string with_line_ends_of(std::string_view saved, const std::string& text) {
  const std::size_t end = saved.find('\n');
  const bool has_crlf = end != std::string_view::npos && saved.substr(0, end).ends_with('\r');
  const std::string_view mark = saved.starts_with("\uFEFF") && !text.starts_with("\uFEFF") ? "\uFEFF" : "";
  return std::string(mark) + (has_crlf ? boost::replace_all_copy(text, "\n", "\r\n") : text);
}

bool has_entry(const fs::path& folder, const char* name) {
  std::error_code unreadable;
  return exists(folder / name, unreadable);
}

bool is_bookkeeping(const fs::path& path) { return is_listed(path.filename().native(), ".git .hg __pycache__"); }

bool is_environment(const fs::path& folder) {
  return has_entry(folder, "pyvenv.cfg") || has_entry(folder, "conda-meta");
}
}  // namespace

bool holds_own_files(const fs::path& folder) {
  return !is_bookkeeping(folder) && folder.filename() != "node_modules" && !is_environment(folder) &&
         !has_entry(folder, "CMakeCache.txt") && !has_entry(folder, "CACHEDIR.TAG") && !has_entry(folder, "meson-info");
}

ScratchCopy::ScratchCopy(const fs::path& root, const CheckOptions& options, const std::stop_token& cancelled)
    : root_(root), options_(options), cancelled_(cancelled), scratch_(options.environment) {
  try {
    copy_folder(root_, copy_);
  } catch (const fs::filesystem_error& error) {
    throw support::Error(fmt::format("{} could not be copied: {}", error.path1().string(), error.code().message()),
                         "check that TMPDIR has room");
  }
  for (const auto& [file, text] : options_.unsaved) put(file, text);
}

void ScratchCopy::copy_folder(const fs::path& from, const fs::path& to) {
  create_directory(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from, fs::directory_options::skip_permission_denied)) {
    const fs::path& path = entry.path();
    const fs::path copy = to / path.filename();
    if (cancelled_.stop_requested()) return;
    if (is_bookkeeping(path) || path == scratch_.path()) continue;
    if (path.filename() == "node_modules" && entry.is_directory()) {
      link_packages(path, copy);
    } else if (entry.is_symlink()) {
      copy_link(path, copy);
    } else if (entry.is_regular_file()) {
      bytes_ += std::max(entry.file_size(), least_file_bytes);
      if (bytes_ > most_copied_bytes)
        throw support::Error(fmt::format("the project is over {} GiB", most_copied_bytes >> 30),
                             "run the command yourself");
      std::error_code error;
      if (copy_file(path, copy, error)) last_write_time(copy, entry.last_write_time());
      if (error && error != std::errc::permission_denied) throw fs::filesystem_error("", path, error);
    } else if (is_environment(path)) {
      create_directory_symlink(path, copy);
    } else if (entry.is_directory() && holds_own_files(path)) {
      copy_folder(path, copy);
    }
  }
}

// One by one, since some are links to the project's own packages, and tools keep caches here.
void ScratchCopy::link_packages(const fs::path& from, const fs::path& to) const {
  create_directory(to);
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    const std::string name = entry.path().filename();
    if (entry.is_symlink()) {
      copy_link(entry.path(), to / name);
    } else if (entry.is_directory() && name.starts_with('@')) {
      link_packages(entry.path(), to / name);
    } else if (!name.starts_with('.') || is_listed(name, ".bin .pnpm .prisma")) {
      create_symlink(entry.path(), to / name);
    }
  }
}

// One that leads into the project leads into the copy.
void ScratchCopy::copy_link(const fs::path& from, const fs::path& to) const {
  std::error_code loops;
  const fs::path target = weakly_canonical(from.parent_path() / read_symlink(from), loops);
  const bool is_inside = target == root_ || support::is_below(target.native(), root_.native());
  if (!loops) create_symlink(is_inside ? copy_ / target.lexically_relative(root_) : target, to);
}

void ScratchCopy::put(const fs::path& file, const Text& text) const {
  std::error_code error;
  const fs::path real = file.is_absolute() ? weakly_canonical(file, error) : fs::path();
  if (!support::is_below(real.native(), root_.native())) return;
  const fs::path copy = copy_ / real.lexically_relative(root_);
  // A link, even one that the command has made, must not lead a write out of the copy.
  if (!support::is_below((weakly_canonical(copy.parent_path(), error) / "_").native(), copy_.native())) return;
  const bool is_saved = is_regular_file(real, error);
  remove(copy, error);
  if (!text) return;
  create_directories(copy.parent_path(), error);
  std::ofstream out(copy, std::ios::binary);
  out << (is_saved ? with_line_ends_of(support::MappedFile(real).text(), *text) : *text);
  if (!out.flush()) throw support::Error("cannot write " + copy.string(), "check that TMPDIR has room");
  if (is_saved) permissions(copy, status(real, error).permissions(), error);
}

void ScratchCopy::show(const Texts& texts) {
  for (const auto& [file, text] : texts) {
    if (const auto [entry, is_new] = shown_.try_emplace(file, text);
        is_new || std::exchange(entry->second, text) != text)
      put(file, text);
  }
}

support::ShellResult ScratchCopy::run(const std::function<void(std::string_view)>& on_output) const {
  const auto in_the_project = [&](std::string_view text) {
    return boost::replace_all_copy(std::string(text), copy_.native(), root_.native());
  };
  support::ShellResult result = support::run_in_shell(
      options_.command.value(), copy_, environment_in(copy_, options_.environment), options_.limit, cancelled_,
      [&](std::string_view lines) { on_output(in_the_project(lines)); });
  result.output = in_the_project(result.output);
  return result;
}
}  // namespace completion
