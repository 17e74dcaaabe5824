// `foretype/pull`: fetches a model, and asks first if it is large.
//
// It runs `foretype pull --json` with the editor's environment, where the user's token and proxy are. A process can be
// stopped in any wait, and its conversion's memory never counts against the server.
#include <thread>

#include "lsp/chat/answer_files.h"
#include "lsp/features/features.h"
#include "lsp/protocol/chat_methods.h"
#include "support/json.h"
#include "support/os/process.h"
#include "support/os/system.h"

namespace lsp {
namespace {
using PullReply = std::shared_ptr<Reply<Pull>>;

// One run of the command, which lasts at most until the request is answered.
class Download {
 public:
  // `on_line` gets nothing at the end.
  Download(const support::CommandLine& command, const support::Environment& environment,
           const std::stop_token& answered, std::function<void(std::optional<std::string>)> on_line)
      : process_(command, environment),
        on_answered_(answered, [this] { process_.terminate(); }),
        reader_([this, on_line = std::move(on_line)] {
          while (std::optional<std::string> line = process_.read_line()) on_line(std::move(line));
          on_line(std::nullopt);
        }) {}
  Download(Download&&) = delete;
  ~Download() { process_.terminate(); }

 private:
  support::Subprocess process_;
  std::stop_callback<std::function<void()>> on_answered_;
  std::jthread reader_;
};

class Puller {
 public:
  Puller(Router& router, Assistant& assistant) : router_(router), assistant_(assistant) {}

  void start(const Pull::Params& params, Reply<Pull> reply) {
    if (reply_ && !reply_->stop_token().stop_requested())
      throw support::Error("a download is under way", "wait for it, or cancel it");
    reply_ = shared(std::move(reply));
    params_ = params;
    run();
  }

 private:
  void run() {
    const settings::Settings settings = assistant_.settings();
    support::CommandLine command{support::own_program_link(), "pull", "--json"};
    if (settings.model) command.push_back("--model=" + *settings.model);
    if (settings.chat_model) command.push_back("--set=chat.model=" + *settings.chat_model);
    if (params_.consent) command.emplace_back("--yes");
    if (params_.name) command.insert(command.end(), {"--", *params_.name});
    result_ = {};
    failure_ = nullptr;
    const support::Post post = support::until_stopped(assistant_.loop(), reply_->stop_token());
    download_.emplace(command, settings.environment, reply_->stop_token(),
                      support::on_thread<std::optional<std::string>>(
                          post, [this](const auto& line) { line ? take_line(*line) : conclude(); }));
  }

  // What is not JSON comes from the command's standard error, and is a sentence for the user.
  void take_line(const std::string& line) {
    const support::Json step = support::Json::parse(line, nullptr, false);
    if (!step.is_object()) return result_.notes.push_back(line);
    if (step.contains("notice")) std::erase(result_.notes, step["notice"].get<std::string>());
    if (step.contains("path")) {
      result_.path = step["path"].get<std::string>();
    } else if (step.contains("error")) {
      failure_ = step["error"];
    } else {
      reply_->send_partial(Verbatim{line});
    }
  }

  void conclude() {
    download_.reset();
    if (result_.path) {
      assistant_.reconfigure();  // It may be the model that is used without a setting.
      return std::move(*reply_).send(result_);
    }
    if (failure_.is_null())
      return std::move(*reply_).fail(ErrorCode::request_failed, "the download stopped; try again");
    if (params_.consent || failure_["kind"] != name_of(support::ErrorKind::needs_consent))
      return std::move(*reply_).fail(ErrorCode::request_failed, failure_["message"].get<std::string>());
    const AskConsent::Params question{without_links(failure_["cause"].get<std::string>()) + '.', "Download"};
    router_.offer<AskConsent>(question,
                              [this, reply = reply_, yes = question.yes](const std::optional<std::string>& choice) {
                                if (choice != yes || reply->stop_token().stop_requested())
                                  return std::move(*reply).send({});
                                params_.consent = true;
                                try {
                                  run();
                                } catch (const support::Error& error) {
                                  std::move(*reply).fail(ErrorCode::request_failed, error.what());
                                }
                              });
  }

  Router& router_;
  Assistant& assistant_;
  PullReply reply_;
  Pull::Params params_;
  Pull::Result result_;
  support::Json failure_;
  std::optional<Download> download_;
};
}  // namespace

void add_pull(Router& router, Assistant& assistant) {
  router.on<Pull>([puller = std::make_shared<Puller>(router, assistant)](
                      const Pull::Params& params, Reply<Pull> reply) { puller->start(params, std::move(reply)); });
}
}  // namespace lsp
