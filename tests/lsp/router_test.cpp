// Whatever a message or a handler does, a request gets one reply.
#include "lsp/rpc/router.h"

#include <gmock/gmock.h>

#include <list>
#include <nlohmann/json.hpp>

#include "lsp/progress.h"
#include "lsp/protocol/methods.h"

namespace lsp {
namespace {
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class RouterTest : public testing::Test {
 protected:
  // What the router has sent since the last call, as "id code message" for errors.
  std::vector<std::string> after(std::string body) {
    router.receive(std::move(body));
    return std::exchange(sent, {});
  }

  void record(const std::string& body) {
    json message = json::parse(body);
    json error = message["error"];
    if (error.is_null()) return sent.push_back(body);
    sent.push_back(message["id"].dump() + " " + error["code"].dump() + " " + error["message"].get<std::string>());
  }

  std::vector<std::string> sent;
  Router router{{.send = [this](const std::string& body) { record(body); },
                 .report = [this](const std::string& message) { sent.push_back(message); }}};
};

const std::string shutdown_request = R"({"id": 1, "method": "shutdown"})";

TEST_F(RouterTest, AnswersForAHandlerThatDoesNot) {
  std::function<void()> work = [] {};
  router.on<Shutdown>([&](const Nothing&, Reply<Shutdown>) { work(); });
  EXPECT_THAT(after(shutdown_request), ElementsAre(HasSubstr("1 -32603 the request was dropped")));
  work = [] { throw support::Error("cause", "mend"); };
  EXPECT_THAT(after(shutdown_request), ElementsAre("1 -32803 cause; mend"));
  work = [] { throw std::logic_error("oops"); };
  EXPECT_THAT(after(shutdown_request), ElementsAre(HasSubstr("1 -32603 shutdown failed (oops)")));
}

TEST_F(RouterTest, ACancellationAnswersAtOnceAndStopsTheWork) {
  std::list<Reply<Shutdown>> replies;
  router.on<Shutdown>([&](const Nothing&, Reply<Shutdown> reply) { replies.push_back(std::move(reply)); });
  router.receive(shutdown_request);
  router.receive(R"({"id": "1", "method": "shutdown"})");

  const std::string cancel = R"({"method": "$/cancelRequest", "params": {"id": "1"}})";
  EXPECT_THAT(after(cancel), ElementsAre(HasSubstr(R"("1" -32800)")));
  EXPECT_FALSE(replies.front().stop_token().stop_requested());
  EXPECT_TRUE(replies.back().stop_token().stop_requested());

  for (auto& reply : replies) std::move(reply).send({});
  replies.clear();
  EXPECT_THAT(after(cancel), ElementsAre(R"({"id":1,"jsonrpc":"2.0","result":null})"));
}

TEST_F(RouterTest, SaysWhatIsWrongWithAMessage) {
  router.on<InlineCompletion>([](const InlineCompletion::Params&, Reply<InlineCompletion>) {});
  router.on<DidClose>([](const DocumentParams&) {});
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "null -32700 a message is not valid JSON"},
      {R"({"id": 1, "method)", "null -32700 a message is not valid JSON at byte 18"},
      {R"(["\)", "null -32700"},
      {"[1e999]", "null -32700 a message holds a number"},
      {std::string(129, '[') + std::string(129, ']'), "null -32700 a message's nesting is over the depth limit of 128"},
      {std::string(128, '[') + std::string(128, ']'), "null -32600"},
      {"\xFF", "null -32700 a message is not valid UTF-8 at byte 0"},
      {"{\"id\": 4, \"method\": \"\xC3\"}", "4 -32700 a message is not valid UTF-8"},
      {R"({"id": 4, "method": 5})", "4 -32600"},
      {R"({"id": {}, "method": "x"})", "null -32600"},
      {R"({"id": 4, "method": "x"})", "4 -32601 foretype has no method 'x'"},
      {R"({"id": 4, "method": "textDocument/inlineCompletion", "params": 3})",
       "4 -32602 params.textDocument.uri is missing; send a string"},
      {R"({"id": 4, "method": "textDocument/inlineCompletion",
           "params": {"textDocument": {"uri": "a"}, "position": {"line": -1}}})",
       "4 -32602 params.position.line has a wrong value"},
      {R"({"method": "textDocument/didClose"})", "textDocument/didClose was ignored: params.textDocument.uri"},
  };
  for (const auto& [body, error] : cases) EXPECT_THAT(after(body), ElementsAre(HasSubstr(error)));
}

TEST_F(RouterTest, PassesOverWhatNeedsNoAnswer) {
  for (const char* body :
       {R"({"method": "$/setTrace"})", R"({"id": 9, "result": null})", R"({"method": "$/cancelRequest"})"}) {
    EXPECT_THAT(after(body), IsEmpty());
  }
}

TEST_F(RouterTest, ADocumentWithBadCharactersKeepsItsColumns) {
  std::string text;
  router.on<DidOpen>([&](const DidOpen::Params& params) { text = params.text; });
  const auto open = [&](const std::string& written) {
    return after(R"({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": "a", "text": ")" + written +
                 "\"}}}");
  };
  EXPECT_THAT(open(R"(\ud83d \ude00\ud83d\ude00\\ud83d\")" + std::string(200, '[')), IsEmpty());
  EXPECT_EQ(text, "\uFFFD \uFFFD😀\\ud83d\"" + std::string(200, '['));
  EXPECT_THAT(open("caf\xE9 é"), ElementsAre(HasSubstr("not valid UTF-8")));
  EXPECT_EQ(text, "caf? é");
}

TEST_F(RouterTest, ProgressWaitsForTheEditorsConsent) {
  Progress progress(router);
  progress.show(Activity{"Loading", "", 0});
  EXPECT_THAT(sent, IsEmpty());

  progress.enable();
  progress.show(Activity{"Loading", "", 10});
  progress.show(Activity{"Warming", "", 50});
  EXPECT_THAT(std::exchange(sent, {}), ElementsAre(HasSubstr("/create"), HasSubstr("/create")));
  EXPECT_THAT(after(R"({"id": 1, "result": null})"), ElementsAre(HasSubstr("Loading"), HasSubstr(R"("end")")));
  EXPECT_THAT(after(R"({"id": 2, "result": null})"), ElementsAre(HasSubstr("Warming")));

  for (const std::size_t percentage : {40, 50, 60}) progress.show(Activity{"Warming", "", percentage});
  progress.show(Activity{"Refused", "", 0});
  EXPECT_THAT(after(R"({"id": 3, "error": {}})"),
              ElementsAre(HasSubstr(":60"), HasSubstr(R"("end")"), HasSubstr("/create")));
  progress.show(std::nullopt);
  EXPECT_THAT(sent, IsEmpty());
}
}  // namespace
}  // namespace lsp
