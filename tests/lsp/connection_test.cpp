// A whole connection on a tiny real model, with the test in charge of when the loop and the loader run.
#include "lsp/connection.h"

#include <gmock/gmock.h>

#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "host/model_host.h"
#include "lsp/rpc/framing.h"
#include "support/os/atomic_file.h"
#include "tests/support/scratch_user.h"

namespace lsp {
namespace {
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string tiny_model = "tests/goldens/qwen35moe/model.gguf";
const json document{{"uri", "untitled:a.py"}};

class TaskQueue {
 public:
  support::Post post() {
    return [this](std::function<void()> task) {
      const std::scoped_lock lock(mutex_);
      tasks_.push_back(std::move(task));
    };
  }

  void run() {
    std::unique_lock lock(mutex_);
    std::deque<std::function<void()>> tasks = std::exchange(tasks_, {});
    lock.unlock();
    for (; !tasks.empty(); tasks.pop_front()) tasks.front()();
  }

 private:
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
};

class ConnectionTest : public support::ScratchUser {
 protected:
  ConnectionTest() {
    host.emplace(loop.post(), loader.post(), [this](const engine::EngineOptions& options, const auto& progress) {
      ++loads;
      return engine::load_engine(options, progress);
    });
    connection.emplace(*host, loop.post(), Transport{.write = [this](const std::string& bytes) { record(bytes); }},
                       settings::Invocation{.flags = {"threads=1", "engine.device=cpu", "log.level=off"}});
  }

  ~ConnectionTest() override {
    connection.reset();
    host.reset();
    loader.run();
  }

  void record(const std::string& bytes) {
    json message = json::parse(bytes.substr(bytes.find('{')));
    if (message.contains("method")) return shown.push_back(message["params"]["message"]);
    replies[message["id"]].push_back(message);
  }

  void notify(const char* method, const json& params) {
    connection->receive(frame(json{{"method", method}, {"params", params}}.dump()));
  }

  int start(const char* method, const json& params = {}) {
    connection->receive(frame(json{{"id", ++last_id}, {"method", method}, {"params", params}}.dump()));
    return last_id;
  }

  void run_tasks() {
    loader.run();
    loop.run();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }

  json wait_for(int id) {
    while (!replies.contains(id)) run_tasks();
    return replies[id].front();
  }

  json settled_status() {
    while (true) {
      json status = wait_for(start("foretype/status"))["result"];
      if (status["state"] == "ready" || status["state"] == "error") return status;
      run_tasks();
    }
  }

  void initialize(const std::string& model) {
    start("initialize",
          {{"initializationOptions", {{"model", model}, {"completion.max_tokens", 3}, {"context.tokens", 128}}}});
    notify("initialized", {});
    open();
  }

  void open() { notify("textDocument/didOpen", {{"textDocument", {{"uri", document["uri"]}, {"text", "x = "}}}}); }
  void edit(const std::string& text) {
    notify("textDocument/didChange", {{"textDocument", document}, {"contentChanges", {{{"text", text}}}}});
  }
  void configure(const json& settings) { notify("workspace/didChangeConfiguration", {{"settings", settings}}); }
  int suggest(int trigger = 1) {
    return start("textDocument/inlineCompletion", {{"textDocument", document},
                                                   {"position", {{"line", 0}, {"character", 99}}},
                                                   {"context", {{"triggerKind", trigger}}}});
  }
  [[nodiscard]] bool was_answered_with_nothing(int id) const {
    return replies.contains(id) && replies.at(id).front().at("result").at("items").empty();
  }

  TaskQueue loop;
  TaskQueue loader;
  std::optional<host::ModelHost> host;
  std::optional<Connection> connection;
  std::map<int, std::vector<json>> replies;
  std::vector<std::string> shown;
  int last_id = 0;
  int loads = 0;
};

TEST_F(ConnectionTest, AnswersAtOnceWhileTheLoaderIsBusy) {
  initialize(tiny_model);
  EXPECT_TRUE(was_answered_with_nothing(suggest()));
  EXPECT_EQ(replies.at(start("foretype/status")).front()["result"]["state"], "loading");
  EXPECT_EQ(loads, 0);
}

TEST_F(ConnectionTest, ANewerRequestOrAnEditSupersedes) {
  initialize(tiny_model);
  ASSERT_EQ(settled_status()["state"], "ready");
  const int first = suggest();
  const int second = suggest();
  EXPECT_TRUE(was_answered_with_nothing(first));
  EXPECT_FALSE(replies.contains(second));
  edit("x = 1");
  EXPECT_TRUE(was_answered_with_nothing(second));
}

TEST_F(ConnectionTest, ReloadsOnlyWhenTheEnginesOptionsChange) {
  initialize(tiny_model);
  settled_status();
  configure({{"completion.max_tokens", 2}, {"engine.kv", "q8_0"}, {"context.tokens", 256}});
  settled_status();
  EXPECT_EQ(loads, 1);

  configure({{"engine.kv", "f16"}});
  EXPECT_EQ(settled_status()["state"], "ready");
  EXPECT_EQ(loads, 2);
  wait_for(suggest());
  EXPECT_GT(settled_status()["last"]["promptTokens"], 0);
}

TEST_F(ConnectionTest, ABadModelIsReportedOnceAndTriedAgainOnlyWhenItChanges) {
  const std::filesystem::path model = home / "models/model.gguf";
  support::write_file_atomically(model, "not a model");
  initialize(model);
  for (int key = 0; key < 3; ++key) {
    EXPECT_EQ(settled_status()["state"], "error");
    EXPECT_TRUE(was_answered_with_nothing(suggest(2)));
    EXPECT_EQ(wait_for(suggest(1))["error"]["code"], -32803);
  }
  EXPECT_THAT(shown, ElementsAre(HasSubstr("model.gguf")));
  EXPECT_EQ(loads, 1);

  settled_status();
  std::filesystem::copy_file(tiny_model, model, std::filesystem::copy_options::overwrite_existing);
  EXPECT_EQ(settled_status()["state"], "ready");
}

TEST_F(ConnectionTest, EveryRequestGetsExactlyOneReply) {
  initialize(tiny_model);
  std::mt19937 random(1);
  for (int step = 0; step < 3000; ++step) {
    const auto roll = random() % 100;
    if (roll < 25) {
      suggest();
    } else if (roll < 45) {
      edit("x = " + std::to_string(random() % 1000));
    } else if (roll < 55) {
      notify("$/cancelRequest", {{"id", last_id - static_cast<int>(random() % 3)}});
    } else if (roll < 60) {
      start("foretype/status");
    } else if (roll < 62) {
      notify("textDocument/didClose", {{"textDocument", document}});
    } else if (roll < 70) {
      open();
    } else if (roll < 71) {
      configure(
          {{"engine.kv", random() % 2 == 0 ? "f16" : "q8_0"}, {"model", random() % 4 == 0 ? "missing" : tiny_model}});
    } else if (roll < 75) {
      wait_for(last_id);
    } else {
      run_tasks();
    }
  }
  wait_for(start("shutdown"));
  run_tasks();

  EXPECT_GT(loads, 2);
  for (int id = 1; id <= last_id; ++id) {
    ASSERT_EQ(replies[id].size(), 1) << id;
    EXPECT_NE(replies[id].front()["error"]["code"], -32603) << replies[id].front();
  }
}
}  // namespace
}  // namespace lsp
