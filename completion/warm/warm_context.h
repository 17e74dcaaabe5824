// Keeps one model's prompt for one workspace computed, and hands it to the jobs that must answer within a key.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "completion/prompt/builder.h"
#include "completion/warm/background.h"
#include "completion/warm/chains.h"
#include "completion/warm/mailbox.h"
#include "completion/warm/pack_store.h"
#include "completion/warm/packs.h"
#include "completion/warm/project.h"
#include "completion/warm/rests.h"
#include "completion/warm/status.h"

namespace completion {
// Belongs to the thread that `post` leads to. A request (warm_context.cpp) uses what is warm and waits for nothing
// else. Idle work (idle_work.cpp) scans, packs and builds wider chains in the background, and resting.cpp
// warms the spots at which a request is expected.
class WarmContext {
 public:
  WarmContext(engine::Engine& engine, const support::Post& post,
              std::shared_ptr<context_builder::Repository> repository, std::shared_ptr<Project> project,
              Options options);
  WarmContext(WarmContext&&) = delete;
  ~WarmContext();

  [[nodiscard]] engine::Engine& engine() const { return engine_; }
  [[nodiscard]] context_builder::Repository& repository() const { return *repository_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Builder& builder() const { return *builder_; }
  // Drops the tasks that come up once this context is gone.
  [[nodiscard]] const support::Post& post() const { return post_; }

  // Events of the workspace, of which the repository has heard already.
  void note_edit();
  void note_closed(const std::filesystem::path& path);
  void note_changed_on_disk(const std::filesystem::path& path, bool is_open);

  // Requests may soon come at these spots, whose texts are masked and included. They replace the earlier ones of their
  // kind, and hold until the next edit or request. Nothing is warmed on battery, or on a remote engine.
  void note_rest(Rests::Kind kind, std::vector<Spot> spots);
  // Whether the cursor has stayed at the spot of the latest request.
  [[nodiscard]] bool was_last_asked_at(const Spot& spot) const;

  // A job calls these two around each request.
  void begin_request();
  void end_request(const Answer& answer);
  // The cheapest prompt for a request at this spot. Idle work then widens it.
  [[nodiscard]] Fit prompt_for(const Spot& spot);
  // For text that the user may never accept: it reuses a cached chain, and never builds one.
  [[nodiscard]] std::optional<Fit> cached_prompt_for(const Spot& spot);
  // What `prompt_for` would give, without disturbing anything. Throws support::Error for an excluded file.
  [[nodiscard]] PromptReport describe_prompt(const Document& document, std::size_t offset);
  // The first layer alone, as far as it is warm.
  [[nodiscard]] engine::Prompt warm_pack();
  // Compares the exclusion rules with the disk, and drops whatever they now forbid.
  void recheck_rules();
  // Rises whenever what the model wrote from earlier prompts should be forgotten.
  [[nodiscard]] std::uint64_t invalidations() const { return invalidations_; }

  // Starts the next piece of idle work, if it is time. Call it after every event, and at the `alarm`.
  void advance(bool has_busy_job);
  [[nodiscard]] std::optional<Clock::time_point> alarm() const { return idle_.alarm; }
  [[nodiscard]] Clock::time_point idle_from() const { return idle_.from; }
  // Stops idle work, and shows why.
  void fail(std::string error);
  // `warming` only for work that takes long enough to show.
  [[nodiscard]] const Status& status() const { return status_; }
  [[nodiscard]] bool is_busy() const { return !idle_.is_done; }

 private:
  struct Scanning {
    bool has_begun = false;
    bool is_due = true;
    bool is_of_old_branch = false;  // The index is, so it gives no working set.
    std::optional<std::uint64_t> reviewed_revision;
    std::uint64_t rules_version = 0;
  };

  struct Packing {
    std::optional<PackFile> file;                     // Set once the budget and the order are known.
    std::shared_ptr<const Project::Edition> edition;  // The latest that was adopted.
    std::optional<context_builder::Focus> focus;      // What the latest candidate for a pack was made from.
    std::optional<std::uint64_t> revision;
    std::optional<Clock::time_point> not_before;
    std::optional<PackPart> warmed;  // The end of the latest stretch that was warmed.
  };

  struct Widening {
    std::optional<Spot> spot;      // Of the latest request.
    bool has_cursor_left = false;  // It has rested elsewhere since.
    bool is_due = false;
    std::optional<PackPart> pack;  // What the latest wide chain was built on.
  };

  struct LibraryReading {
    bool is_due = false;
    std::optional<std::string> sought;  // The latest signature for which the chain was widened.
  };

  struct Idle {
    Clock::time_point from;
    std::optional<Clock::time_point> alarm;
    bool is_done = false;
    std::optional<std::string> failure;  // Work rests until a file is saved, or a server answers again.
  };

  [[nodiscard]] std::size_t first_frame_tokens() const;
  // Nobody waits at a rest, so its chain is never reduced.
  [[nodiscard]] Fit find_or_build(const Spot& spot, bool is_rest = false);
  void follow_rules();
  void follow_disk();
  void follow_project();
  void review_packs();
  void drop_chains_if(const std::function<bool(const Chain&)>& spoiled);
  void note_activity();

  void restart_resting();
  void stop_resting();
  // Says whether other idle work must wait.
  [[nodiscard]] bool start_resting();
  void keep_published_chain();

  // Each `start_` says whether it started something.
  [[nodiscard]] bool start_preparing();
  [[nodiscard]] bool start_scanning();
  [[nodiscard]] bool start_packing();
  [[nodiscard]] bool start_remembering();
  [[nodiscard]] bool start_reading_libraries();
  [[nodiscard]] bool start_widening();
  [[nodiscard]] bool start_warming_pack();
  [[nodiscard]] bool start_warming_spot(const Spot& spot);
  [[nodiscard]] bool has_reduced_chain() const;
  void warm_chain(const std::shared_ptr<const Chain>& chain, const std::optional<Tail>& warmed);
  void rest();
  void show(std::string message);

  engine::Engine& engine_;
  const Options options_;
  const std::shared_ptr<context_builder::Repository> repository_;
  const std::shared_ptr<Project> project_;
  std::stop_source lifetime_;
  const support::Post post_;

  std::shared_ptr<const Builder> builder_;  // Has a modest budget until `packing_.file` is set.
  Packs packs_;
  Chains chains_;
  Rests rests_;
  FirstFrame first_frame_;
  std::uint64_t invalidations_ = 0;

  Scanning scanning_;
  Packing packing_;
  Widening widening_;
  LibraryReading libraries_;
  Idle idle_;
  Status status_;
  Background resting_;     // Its job goes before that of `background_`, which loses nothing by it.
  Background background_;  // Last, so that its thread is joined before anything that it uses is destroyed.
};
}  // namespace completion
