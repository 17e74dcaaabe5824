// A user who edits a project's files and follows the next edits.
#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <future>
#include <map>
#include <string>

#include "completion/next_edit/next_editor.h"
#include "support/text/lines.h"
#include "tests/completion/scripted_engine.h"
#include "tests/support/scratch_folder.h"

namespace completion::next_edit {
using Files = std::map<std::string, std::string>;

class Editing {
 public:
  explicit Editing(Files given) : files(std::move(given)) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((root_ / name).parent_path());
      std::ofstream(root_ / name) << text;
    }
    workspace->index()->scan();
  }

  void open(const std::string& name) {
    request.file = root_ / name;
    if (!workspace->document(request.file))
      workspace->open({request.file, "", std::make_shared<std::string>(files[name])});
  }

  void set(const std::string& name, std::string text) {
    open(name);
    const support::Change change = support::difference(files[name], text);
    request.offset = change.after.end;
    files[name] = text;
    workspace->change(request.file, std::make_shared<std::string>(std::move(text)));
  }

  // The first occurrence, in one change.
  void replace(const std::string& name, std::string_view old_text, std::string_view new_text) {
    std::string text = files.at(name);
    set(name, text.replace(text.find(old_text), old_text.size(), new_text));
  }

  Answer ask() {
    std::promise<Answer> answer;
    const ModelSource source = [engine = engine] { return engine ? std::optional(Model{engine}) : std::nullopt; };
    editor.find(request, source, {}, [&](Answer value) { answer.set_value(std::move(value)); });
    return answer.get_future().get();
  }

  std::string name_of(const Offer& offer) const { return offer.file.lexically_relative(root_); }

  // The lines that are on offer, after the file's name if it is another. Empty if there are none.
  std::string offered() {
    const std::optional<Offer> offer = ask().offer;
    if (!offer) return "";
    return (offer->file == request.file ? "" : name_of(*offer) + ": ") +
           support::apply_edits(offer->old_lines, std::array{offer->edit});
  }

  void accept(const Offer& offer) {
    std::string text = files.at(name_of(offer));
    const std::size_t begin = support::lines_down(text, 0, offer.first_line);
    const std::size_t end =
        support::line_end(text, support::lines_down(text, begin, std::ranges::count(offer.old_lines, '\n')));
    const support::Edit edit = offer.edit_within(text.substr(begin, end - begin)).value();
    editor.accept(offer.id);
    set(name_of(offer), text.replace(begin + edit.begin, edit.end - edit.begin, edit.text));
  }

  const Files& accept_all() {
    for (int count = 0; const std::optional<Offer> offer = ask().offer; ++count) {
      if (count == 200) throw std::runtime_error("the offers never end");
      accept(*offer);
    }
    return files;
  }

 private:
  support::ScratchFolder scratch_;
  std::filesystem::path root_ = std::filesystem::canonical(scratch_.path());

 public:
  Files files;
  Request request;
  std::shared_ptr<test::ScriptedEngine> engine;
  std::shared_ptr<context_builder::Workspace> workspace =
      std::make_shared<context_builder::Workspace>(context_builder::WorkspaceOptions{{root_}});
  NextEditor editor{workspace};
};
}  // namespace completion::next_edit
