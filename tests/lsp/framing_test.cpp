// Frames are read alike however they are split, and a bad one costs one error.
#include "lsp/rpc/framing.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "lsp/rpc/rpc_error.h"

namespace lsp {
namespace {
using testing::ElementsAre;
using testing::HasSubstr;

// The bodies and the errors' messages, in order.
std::vector<std::string> read_all(std::string_view stream, std::size_t piece_bytes = 1 << 20) {
  FrameReader reader;
  std::vector<std::string> results;
  for (std::size_t start = 0; start < stream.size(); start += piece_bytes) {
    reader.feed(stream.substr(start, piece_bytes));
    for (bool more = true; more;) {
      try {
        const std::optional<std::string> body = reader.next();
        more = body.has_value();
        if (more) results.push_back(*body);
      } catch (const RpcError& error) {
        results.emplace_back(error.what());
      }
    }
  }
  return results;
}

TEST(Framing, CountsBytes) { EXPECT_EQ(frame("\"é\""), "Content-Length: 4\r\n\r\n\"é\""); }

TEST(Framing, TakesOtherHeadersAnyCaseAndBareLineFeeds) {
  EXPECT_THAT(read_all("Content-Type: application/vscode-jsonrpc; charset=utf-8\r\ncontent-LENGTH:2\r\n\r\n{}"
                       "\r\nContent-Length: 1\n\n7Content-Length: 0\r\n\r\n"),
              ElementsAre("{}", "7", ""));
}

TEST(Framing, ABadFrameCostsOneErrorAndTheNextIsRead) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"Content-Type: json\r\n\r\n{}", "no Content-Length"},
      {"Content-Length: two\r\n\r\n{}", "not a whole number"},
      {"Content-Length: -2\r\n\r\n{}", "not a whole number"},
      {"Content-Length:\r\n\r\n{}", "not a whole number"},
      {"Content-Length: 67108865\r\n\r\n", "limit of 64 MiB"},
      {"Content-Length: 99999999999999999999999\r\n\r\n{\"text\": \"Content-Length: 3\\r\\n\"}", "limit of 64 MiB"},
      {"{\"method\": \"exit\"}\n", "not a header"},
      {"{\"method\": \"exit\"}", "not a header"},
      {std::string(100'000, 'x'), "limit of 8 KiB"},
  };
  for (const auto& [bad, cause] : cases) {
    for (const std::size_t piece_bytes : {1, 7, 1 << 20}) {
      EXPECT_THAT(read_all(bad + frame("[1]"), piece_bytes), ElementsAre(HasSubstr(cause), "[1]")) << cause;
    }
  }
}

TEST(Framing, AHugeLengthIsRefusedBeforeItsBodyArrives) {
  EXPECT_THAT(read_all("Content-Length: 67108865\r\n"), ElementsAre(HasSubstr("limit of 64 MiB")));
  EXPECT_THAT(read_all("Content-Length: 67108864\r\n\r\n"), ElementsAre());
}

TEST(Framing, AnyBodiesSurviveAnySplit) {
  EXPECT_TRUE(rc::check([](const std::vector<std::string>& bodies) {
    std::string stream;
    for (const std::string& body : bodies) stream += frame(body);
    RC_ASSERT(read_all(stream, *rc::gen::inRange<std::size_t>(1, 60)) == bodies);
  }));
}

TEST(Framing, NonsenseReadsTheSameHoweverItIsSplit) {
  EXPECT_TRUE(rc::check([] {
    const auto pieces = *rc::gen::container<std::vector<std::string>>(
        rc::gen::element<std::string>("Content-Length:", "Content-Length: 3\r\n", " ", "2", "\r\n", "\n", "{}", "X: y",
                                      "\xFF", std::string(70, 'z')));
    std::string stream;
    for (const std::string& piece : pieces) stream += piece;
    RC_ASSERT(read_all(stream, *rc::gen::inRange<std::size_t>(1, 20)) == read_all(stream));
  }));
}
}  // namespace
}  // namespace lsp
