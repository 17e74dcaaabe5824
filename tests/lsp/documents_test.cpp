// URIs become paths and names.
#include "lsp/documents/documents.h"

#include <gtest/gtest.h>

#include "lsp/documents/uri.h"
#include "lsp/rpc/rpc_error.h"

namespace lsp {
namespace {
std::string open(Documents& documents, std::string_view uri, std::string_view text = "") {
  return documents.open(uri, "python", {text, PositionEncoding::utf16}).path;
}

TEST(Uri, IsDecodedExactlyOnce) {
  EXPECT_EQ(file_path("file:///my%20app/%5Bslug%5d/a.py"), "/my app/[slug]/a.py");
  EXPECT_EQ(file_path("file:///a%2520b/c+d"), "/a%20b/c+d");
  EXPECT_EQ(file_path("file:///%D0%96/100%/%4"), "/Ж/100%/%4");
}

TEST(Uri, IsEncodedExactlyOnce) {
  EXPECT_EQ(file_uri("/my app/[Ж]/%20#?.py"), "file:///my%20app/%5B%D0%96%5D/%2520%23%3F.py");
}

TEST(Uri, TakesEachSpellingOfALocalFile) {
  for (const char* uri : {"file:///a/b", "file:/a/b", "FILE://localhost/a/b", "file:///a/b/", "file:///a/c/../b"}) {
    EXPECT_EQ(file_path(uri), "/a/b") << uri;
  }
  EXPECT_EQ(file_path("file:///"), "/");
}

TEST(Uri, OthersHaveNoPath) {
  for (const char* uri : {"untitled:Untitled-1", "file://elsewhere/a", "file://", "file:///a%00b", ""}) {
    EXPECT_EQ(file_path(uri), std::nullopt) << uri;
  }
}

TEST(Documents, TwoSpellingsNameOneDocument) {
  Documents documents;
  open(documents, "file:///%5Bslug%5D/a.py", "old");
  open(documents, "file:///[slug]/a.py", "new");
  ASSERT_EQ(documents.in_order().size(), 1);
  EXPECT_EQ(documents.at("file:///%5bslug%5d/a.py").buffer.text(), "new");

  documents.close("file:///[slug]/a.py");
  EXPECT_THROW(std::ignore = documents.at("file:///%5Bslug%5D/a.py"), RpcError);
  EXPECT_TRUE(documents.in_order().empty());
}

TEST(Documents, BuffersWithoutAFileGetRelativeNamesOfTheirOwn) {
  Documents documents;
  EXPECT_EQ(open(documents, "untitled:Untitled%201"), "Untitled 1");
  EXPECT_EQ(open(documents, "file://"), "untitled");
  EXPECT_EQ(open(documents, "git:/app/.env?ref=main"), "app/.env");
  EXPECT_EQ(open(documents, "git:/app/.env?ref=other"), "2/app/.env");
  EXPECT_EQ(open(documents, "git:/app/.env?ref=main"), "app/.env");
}
}  // namespace
}  // namespace lsp
