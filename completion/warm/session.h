// All that the completer does for one workspace and one set of options.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "completion/prompt/builder.h"
#include "completion/suggest/completer.h"
#include "completion/suggest/suggester.h"
#include "completion/suggest/switches.h"
#include "completion/warm/chains.h"
#include "completion/warm/mailbox.h"
#include "completion/warm/pack_store.h"
#include "completion/warm/packs.h"
#include "completion/warm/project.h"

namespace completion {
// Used only by the thread that takes from the mailbox. Requests (session.cpp) use what is warm and wait for nothing
// else. Idle work (idle_work.cpp) makes better chains: slow steps run as a chore on a second thread, or as a
// background job of the engine, and report back through the mailbox.
class Session {
 public:
  using Reply = std::function<void(Answer)>;

  Session(engine::Engine& engine, std::shared_ptr<Mailbox> mailbox, std::shared_ptr<Project> project,
          std::vector<std::filesystem::path> folders, Options options);
  // Stops all work and answers the pending request.
  ~Session();

  void update(const Document& document);
  void close(const std::filesystem::path& path);
  void file_changed(const std::filesystem::path& path, bool is_open);
  void suggest(const Document& document, const Request& request, const std::stop_token& cancelled, const Reply& reply);
  void dismiss() { suggester_.dismiss(); }
  // Throws support::Error for an excluded file.
  [[nodiscard]] PromptReport describe_prompt(const Document& document, std::size_t offset);
  [[nodiscard]] const std::shared_ptr<context_builder::Repository>& repository() const { return repository_; }

  // Starts the next piece of idle work, if it is time. Call it after every event, and at the `alarm`.
  void advance();
  [[nodiscard]] std::optional<Clock::time_point> alarm() const { return alarm_; }
  // Stops idle work, and shows why.
  void fail(std::string error);

  // `warming` only for work that takes long enough to show.
  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] bool is_busy() const { return !rested_ || suggester_.is_busy(); }

 private:
  struct BackgroundJob {
    std::stop_source stop;
    PackPart pack;
    std::shared_ptr<const Chain> chain;  // Null while only the pack is warmed.
  };

  // Requests.
  [[nodiscard]] Fit find_or_build(const Spot& spot);
  [[nodiscard]] Fit fit_for(const Spot& spot);
  [[nodiscard]] Suggester::Writer writer_for(const Spot& spot, Fit found, Trigger trigger) const;
  void write_ahead();
  void follow_options(const Options& options);
  void follow_rules();
  void follow_disk();
  void follow_project();
  void review_packs();
  void drop_chains_if(const std::function<bool(const Chain&)>& spoiled);
  void note_activity();
  void follow_server(const Answer& answer);

  // Idle work. Each `start_` says whether it started something.
  [[nodiscard]] bool start_preparing();
  [[nodiscard]] bool start_scanning();
  [[nodiscard]] bool start_packing();
  [[nodiscard]] bool start_remembering();
  [[nodiscard]] bool start_widening();
  [[nodiscard]] bool start_warming_pack();
  void warm_chain(const std::shared_ptr<const Chain>& chain, const std::optional<Tail>& warmed);
  void rest();

  // `work` runs on the second thread, and what it returns runs on this one.
  void run_chore(std::function<Mailbox::Task(const std::stop_token&)> work);
  void run_job(engine::Job job, BackgroundJob about, Mailbox::Task on_success);
  // Gives a function that any thread may call to run a task here, unless the session has ended by then.
  [[nodiscard]] std::function<void(Mailbox::Task)> poster() const;
  void show(std::string message);

  engine::Engine& engine_;
  const std::shared_ptr<Mailbox> mailbox_;
  const std::vector<std::filesystem::path> folders_;
  const Options options_;
  std::stop_source lifetime_;
  Status status_;
  std::optional<std::string> failure_;  // Idle work rests until a file is saved, or a server answers again.

  const std::shared_ptr<Project> project_;
  const std::shared_ptr<context_builder::Repository> repository_;
  bool has_scanned_ = false;
  bool scan_due_ = true;
  bool index_is_of_old_branch_ = false;
  std::optional<std::uint64_t> reviewed_revision_;
  std::uint64_t rules_version_ = 0;

  std::shared_ptr<const Builder> builder_;  // Has a modest budget until `pack_file_` is set.
  std::optional<PackFile> pack_file_;
  std::shared_ptr<const Project::Edition> edition_;  // The latest that was adopted.
  Packs packs_;
  std::optional<context_builder::Focus> packed_focus_;  // What the latest candidate for a pack was made from.
  std::optional<std::uint64_t> packed_revision_;
  std::optional<Clock::time_point> next_packing_;
  std::optional<PackPart> warmed_;  // The end of the latest stretch that was warmed.

  Chains chains_;
  std::optional<Spot> spot_;  // Of the latest request.
  bool widening_due_ = false;
  std::optional<PackPart> widened_on_;
  std::uint64_t chains_spoiled_ = 0;  // Counts the events after which a chain that is being built cannot be trusted.

  Switches switches_;  // With the options of the latest request.
  Suggester suggester_;
  std::optional<BackgroundJob> job_;
  Clock::time_point idle_from_;
  std::optional<Clock::time_point> alarm_;
  bool rested_ = false;
  bool chore_running_ = false;
  std::jthread chore_;  // Last, so that it is joined before anything that it uses is destroyed.
};
}  // namespace completion
