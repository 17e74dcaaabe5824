// What a request tells each kind of server.
#include <gmock/gmock.h>

#include "engine/remote/request.h"
#include "support/json.h"

namespace engine::remote {
namespace {
support::Json body_for(Kind kind, const Job& job) {
  return support::Json::parse(request_body({.kind = kind}, job, {.prompt = {1, 2}, .max_tokens = job.max_tokens}));
}

TEST(RemoteRequest, AnotherForetypeIsToldAPriorityThatItKnows) {
  const auto told = [](Priority priority) {
    return body_for(Kind::foretype, {.priority = priority})["foretype"]["priority"];
  };
  EXPECT_EQ(told(Priority::typing), "typing");
  EXPECT_EQ(told(Priority::chat), "chat");
  EXPECT_EQ(told(Priority::expected), "background");
  EXPECT_EQ(told(Priority::background), "background");
}

TEST(RemoteRequest, LeavesNoSamplingFieldToTheServer) {
  struct Dialect {
    Kind kind;
    const char* repetition;
    int all_tokens;
  };
  const Sampling sampling{
      .min_p = 0.25F, .presence_penalty = 1.5F, .frequency_penalty = 0.5F, .repetition_penalty = 1.25F};
  for (const auto& [kind, repetition, all_tokens] :
       {Dialect{Kind::foretype, "repetition_penalty", 0}, Dialect{Kind::llama_server, "repeat_penalty", 0},
        Dialect{Kind::vllm, "repetition_penalty", -1}, Dialect{Kind::sglang, "repetition_penalty", -1},
        Dialect{Kind::ollama, "repeat_penalty", 0}, Dialect{Kind::lm_studio, "repeat_penalty", 0},
        Dialect{Kind::other, "repetition_penalty", -1}}) {
    support::Json fields = body_for(kind, {.max_tokens = 8, .sampling = sampling});
    if (kind == Kind::ollama) fields = fields["options"];
    const support::Json wanted{
        {"temperature", 0},        {"top_p", 1},       {"top_k", all_tokens},     {"min_p", 0.25},
        {"presence_penalty", 1.5}, {repetition, 1.25}, {"frequency_penalty", 0.5}};
    for (const auto& field : wanted.items())
      EXPECT_EQ(fields[field.key()], field.value()) << name_of(kind) << ' ' << field.key();
  }
}

TEST(RemoteRequest, NextEditsGetProbabilitiesAndNoEcho) {
  for (const Kind kind : {Kind::vllm, Kind::sglang, Kind::other}) {
    support::Json body = body_for(kind, {.priority = Priority::chat, .max_tokens = 100});
    EXPECT_EQ(body["logprobs"], 1);
    EXPECT_EQ(body["return_token_ids"], false);
  }
}
}  // namespace
}  // namespace engine::remote
