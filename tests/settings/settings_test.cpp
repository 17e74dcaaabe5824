// The layers of settings, their errors, and the options that come of them.
#include "settings/settings.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "completion/options.h"
#include "settings/options.h"
#include "settings/table.h"
#include "settings/values.h"
#include "support/error.h"
#include "support/os/atomic_file.h"
#include "tests/support/scratch_user.h"

namespace settings {
namespace {
using support::write_file_atomically;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class SettingsTest : public support::ScratchUser {
 protected:
  // Each of `editor` is one message, in order.
  LoadedSettings load(const std::vector<std::string>& editor = {}, std::vector<std::string> flags = {}) {
    SettingSources sources{.repository = repository, .flags = std::move(flags)};
    for (const std::string& text : editor) merge_changes(sources.editor, read_json(nlohmann::json::parse(text)));
    return load_settings(sources);
  }
};

std::string shown(const LoadedSettings& loaded, std::string_view key) {
  const auto setting = std::ranges::find(loaded.in_force, key, &SettingInForce::key);
  return setting->value + " from " + setting->origin;
}

TEST_F(SettingsTest, EachLayerBeatsThoseBeforeIt) {
  const std::string key = "completion.max_tokens";
  const std::string editor = R"({"completion": {"max_tokens": 3}})";
  EXPECT_EQ(shown(load(), key), "128 from default");
  write_file_atomically(user_file, "completion.max_tokens = 1");
  EXPECT_EQ(shown(load(), key), "1 from " + user_file.string());
  write_file_atomically(repository_file, "[completion]\nmax_tokens = 2");
  EXPECT_EQ(shown(load(), key), "2 from " + repository_file.string());
  EXPECT_EQ(shown(load({editor}), key), "3 from the editor");
  EXPECT_EQ(shown(load({editor}, {key + "=4"}), key), "4 from the command line");
}

TEST_F(SettingsTest, AFileAsPeopleSaveItReadsLikeACleanOne) {
  const std::string clean = "model = '~/модель.gguf'\n[engine]\nkv = \"f16\"\n[context]\nexclude = [\n'秘密/',\n]\n";
  write_file_atomically(user_file, clean);
  const Settings expected = load().values;
  EXPECT_EQ(expected.model, home / "модель.gguf");
  EXPECT_EQ(expected.engine_kv, "f16");
  EXPECT_THAT(expected.context_exclude, ElementsAre("秘密/"));

  for (const std::string mark : {"", "\xEF\xBB\xBF"}) {
    for (const char* line_end : {"\n", "\r\n", " \t\r\n\n\t", "\t# שלום 😀\r\n"}) {
      const std::string text = mark + boost::replace_all_copy(clean, "\n", line_end);
      for (const std::string& saved : {text, text.substr(0, text.rfind(']') + 1)}) {
        write_file_atomically(user_file, saved);
        EXPECT_THAT(load().errors, IsEmpty()) << saved;
        EXPECT_EQ(load().values, expected) << saved;
      }
    }
  }
}

TEST_F(SettingsTest, AFileInAnotherEncodingIsRefusedWithTheHint) {
  using namespace std::string_literals;
  for (const std::string& text : {"\xFF\xFEt\0=\0001\0"s, "model = 'caf\xE9.gguf'"s}) {
    write_file_atomically(user_file, text);
    EXPECT_THAT(load().errors, ElementsAre(AllOf(HasSubstr(user_file.string()), HasSubstr("as UTF-8"))));
  }
}

TEST_F(SettingsTest, JsonMayBeNestedDottedOrWrapped) {
  for (const char* json : {R"({"context": {"tokens": 512}})", R"({"context.tokens": 512, "engine": []})",
                           R"({"foretype": {"context": {"tokens": 512}}, "python": {"path": "x"}})",
                           R"({"foretype.context.tokens": 512, "editor.font": "x"})"}) {
    const LoadedSettings loaded = load({json});
    EXPECT_EQ(loaded.values.context_tokens, 512) << json;
    EXPECT_THAT(loaded.warnings, IsEmpty()) << json;
  }
}

TEST_F(SettingsTest, TheEditorsChangesAddUpAndNullUnsets) {
  write_file_atomically(user_file, "threads = 3");
  const std::string first = R"({"threads": 5, "model": "a", "engine": {"kv": "f16"}})";
  const Settings values = load({first, R"({"threads": null, "engine": null})", "null"}).values;
  EXPECT_EQ(values.threads, 3);
  EXPECT_EQ(values.engine_kv, "q8_0");
  EXPECT_EQ(values.model, "a");
}

TEST_F(SettingsTest, AnUnknownKeyIsMatchedWithTheNearest) {
  for (const auto& [written, meant] : {std::pair{"contxt.tokens", "context.tokens"},
                                       {"thread", "threads"},
                                       {"max_tokens", "completion.max_tokens"},
                                       {"engine.threads", "threads"},
                                       {"completion.maxTokens", "completion.max_tokens"}}) {
    EXPECT_THAT(load({}, {std::string(written) + "=1"}).warnings,
                ElementsAre(HasSubstr(fmt::format("did you mean '{}'", meant))));
  }
}

TEST_F(SettingsTest, ABadValueIsReportedAndTheRestApplies) {
  for (const char* bad : {"0", "-1", "1025", "1.5", "true", "\"many\"", "[\"2\"]", "18446744073709551615"}) {
    const LoadedSettings loaded = load({fmt::format(R"({{"threads": {}, "engine.kv": "f16"}})", bad)});
    EXPECT_THAT(loaded.errors, ElementsAre(AllOf(HasSubstr("'threads' (from the editor)"),
                                                 HasSubstr("; set it to a whole number from 1 to 1024"))));
    EXPECT_EQ(loaded.values.threads, std::nullopt);
    EXPECT_EQ(loaded.values.engine_kv, "f16");
  }
  EXPECT_THAT(load({R"({"engine.kv": "q9"})"}).errors, ElementsAre(HasSubstr("one of f32, f16, q8_0, q4_0")));
}

TEST_F(SettingsTest, ABadFileIsReportedAndTheRestApplies) {
  std::string deep = "a";
  while (deep.size() < 32'000) deep += ".a";
  write_file_atomically(repository_file, deep + "=1");
  const LoadedSettings nested = load();
  EXPECT_EQ(nested.warnings.size() + nested.errors.size(), 1);

  for (const auto& [text, cause] : {std::pair<std::string, std::string>{"\nthreads = = 2", ".foretype.toml:2:"},
                                    {"\xFF\xFE", "not valid TOML"},
                                    {std::string(40'000, '#'), "limit of 32 KiB"}}) {
    write_file_atomically(repository_file, text);
    const LoadedSettings loaded = load({}, {"threads=2"});
    EXPECT_THAT(loaded.errors, ElementsAre(HasSubstr(cause)));
    EXPECT_EQ(loaded.values.threads, 2);
  }
  std::filesystem::remove(repository_file);
  std::filesystem::create_directory(repository_file);
  EXPECT_THAT(load().errors, ElementsAre(HasSubstr("cannot read")));
}

TEST_F(SettingsTest, ABadFlagIsWrongUsageButAnUnknownOneIsNot) {
  for (const char* flag : {"threads", "=2", "threads=", "threads=2x", "engine.device=cuda:x", "context.exclude=[\"a"}) {
    EXPECT_THROW(check_flags({flag}), support::Error) << flag;
  }
  EXPECT_NO_THROW(check_flags({"thread=2", "engine.device=cuda:1", "model=a=b.gguf"}));
}

TEST_F(SettingsTest, ExclusionsAddUp) {
  write_file_atomically(user_file, "context.exclude = ['a', '!b']");
  write_file_atomically(repository_file, "context.exclude = ['c']");
  EXPECT_THAT(load({R"({"context": {"exclude": ["d"]}})"}, {"context.exclude=[Ee]", R"(context.exclude=["f", "g"])"})
                  .values.context_exclude,
              ElementsAre("a", "!b", "c", "d", "[Ee]", "f", "g"));
}

TEST_F(SettingsTest, ARepositoryCannotWidenWhatIsRead) {
  write_file_atomically(user_file, "context = {exclude = ['private/'], tokens = 2048}");
  write_file_atomically(repository_file, "context = {exclude = ['!private/', ' !x', 'dist'], tokens = 4096}");
  LoadedSettings loaded = load();
  EXPECT_THAT(loaded.values.context_exclude, ElementsAre("private/", "dist"));
  EXPECT_EQ(loaded.values.context_tokens, 2048);
  EXPECT_THAT(loaded.warnings, UnorderedElementsAre(HasSubstr("start with '!'"), HasSubstr("at most 2048")));

  write_file_atomically(repository_file, R"(context = {exclude = ["a\n!private/"], tokens = 1024})");
  loaded = load();
  EXPECT_THAT(loaded.values.context_exclude, ElementsAre("private/", "*"));
  EXPECT_EQ(loaded.values.context_tokens, 1024);

  write_file_atomically(user_file, "completion = {disabled_paths = ['a'], disabled_languages = ['c']}");
  write_file_atomically(repository_file, "completion = {disabled_paths = ['!a', 'b'], disabled_languages = []}");
  EXPECT_THAT(load().values.completion_disabled_paths, ElementsAre("a", "b"));
  EXPECT_THAT(load().values.completion_disabled_languages, ElementsAre("c"));
}

TEST_F(SettingsTest, ABrokenFileNeverLetsExcludedFilesIn) {
  write_file_atomically(repository_file, "context.exclude = ['private/']\ncompletion.max_tokens = 9");
  SettingSources sources{.repository = repository, .earlier_files = load().files};

  write_file_atomically(repository_file, "context.exclude = ['private/']\ncompletion.max_tokens = ");
  for (int reads = 0; reads < 2; ++reads) {
    const LoadedSettings kept = load_settings(sources);
    EXPECT_THAT(kept.values.context_exclude, ElementsAre("private/"));
    EXPECT_EQ(kept.values.completion_max_tokens, 9);
    EXPECT_THAT(kept.errors, ElementsAre(HasSubstr("what it said before holds")));
    sources.earlier_files = kept.files;
  }

  const LoadedSettings first = load({R"({"context.exclude": ["!a"]})"});
  EXPECT_THAT(first.values.context_exclude, ElementsAre("!a", "*"));
  EXPECT_THAT(first.errors, ElementsAre(HasSubstr("no file is read")));

  write_file_atomically(repository_file, "completion.max_tokens = ");
  EXPECT_THAT(load().values.context_exclude, IsEmpty());
}

TEST_F(SettingsTest, SwitchesAndSharesComeFromEverySource) {
  write_file_atomically(user_file, "chat.thinking = true\ncompletion.min_confidence = 0.25");
  EXPECT_EQ(load().values.chat_thinking, true);
  EXPECT_EQ(load().values.completion_min_confidence, 0.25);
  const Settings edited = load({R"({"chat.thinking": false, "completion.min_confidence": 1})"}).values;
  EXPECT_EQ(edited.chat_thinking, false);
  EXPECT_EQ(edited.completion_min_confidence, 1);
  EXPECT_EQ(load({}, {"chat.thinking=false"}).values.chat_thinking, false);
  for (const char* flag : {"chat.thinking=1", "completion.min_confidence=1.1", "completion.min_confidence=nan"}) {
    EXPECT_THROW(check_flags({flag}), support::Error) << flag;
  }
}

TEST_F(SettingsTest, ARepositoryCannotTouchTheEngine) {
  const Settings defaults = load().values;
  write_file_atomically(repository_file,
                        "model = 'x.gguf'\nthreads = 9\nlog.level = 'debug'\nchat.model = 'z'\n[engine]\nmtp = 'y'");
  EXPECT_EQ(load().values, defaults);
  EXPECT_THAT(load().warnings, AllOf(testing::SizeIs(5), testing::Each(HasSubstr("a repository may not set"))));
}

TEST_F(SettingsTest, ARepositoryCannotSendCodeAwayOrOpenThePort) {
  const Settings defaults = load().values;
  write_file_atomically(repository_file,
                        "engine = {url = 'http://a', api_key = 'k', timeout_seconds = 1}\n"
                        "chat = {url = 'http://b', api_key = 'k'}\n"
                        "server = {api_key = 'k', origins = ['*'], idle_seconds = 1, exit_seconds = 1}");
  EXPECT_EQ(load().values, defaults);
  EXPECT_THAT(load().warnings, AllOf(testing::SizeIs(9), testing::Each(HasSubstr("a repository may not set"))));
}

TEST_F(SettingsTest, SecretsAreNeverShown) {
  write_file_atomically(user_file, "server.api_key = 'from-a-file'");
  setenv("FORETYPE_API_KEY", "sesame", 1);
  const LoadedSettings loaded = load({}, {"engine.url=https://me:ses@me@gpu:8000/v1"});
  unsetenv("FORETYPE_API_KEY");
  EXPECT_EQ(loaded.values.server_api_key, "sesame");
  EXPECT_EQ(shown(loaded, "server.api_key"), "hidden from FORETYPE_API_KEY");
  EXPECT_EQ(shown(loaded, "engine.url"), "https://gpu:8000/v1 from the command line");

  for (const char* bad : {"engine.api_key=open sesame", "chat.api_key=sesame\r\nHost:x", "engine.url=sesame:8000",
                          "engine.url=file:///sesame", "chat.url=http://me:open/sesame@gpu", "chat.url=http://sesame@",
                          "engine.url=http://gpu/?key=sesame"}) {
    EXPECT_THAT(load({}, {bad}).errors, ElementsAre(testing::Not(HasSubstr("sesame")))) << bad;
  }
}

TEST_F(SettingsTest, AKeyGoesToItsOwnServerAlone) {
  write_file_atomically(user_file, "engine = {url = 'http://a', api_key = 'for-a'}\nserver.api_key = 'ours'");
  const auto chat_with = [&](std::vector<std::string> flags) {
    return chat_engine_options(load({}, std::move(flags)).values).remote.value();
  };
  EXPECT_EQ(chat_with({}), (engine::RemoteOptions{"http://a", "for-a"}));
  EXPECT_EQ(chat_with({"chat.model=big"}), (engine::RemoteOptions{"http://a", "for-a", "big"}));
  EXPECT_EQ(chat_with({"chat.url=http://b", "model=small"}), (engine::RemoteOptions{"http://b"}));
  EXPECT_EQ(chat_with({"chat.url=http://b", "chat.api_key=for-b"}), (engine::RemoteOptions{"http://b", "for-b"}));
  EXPECT_EQ(load({}, {"engine.url="}).values.engine_url, std::nullopt);
}

TEST_F(SettingsTest, FurtherFoldersGiveOnlyTheirExclusions) {
  write_file_atomically(repository_file, "context.exclude = ['a']\ncompletion.max_tokens = 2");
  const Settings values = load_settings({.other_repositories = {repository}}).values;
  EXPECT_THAT(values.context_exclude, ElementsAre("a"));
  EXPECT_EQ(values.completion_max_tokens, 128);
}

TEST_F(SettingsTest, BecomeOptions) {
  write_file_atomically(home / "m.gguf", "");
  const Settings values =
      load({}, {"model=~/m.gguf", "threads=3", "engine.kv=f32", "engine.draft=off", "engine.cache_mib=2",
                "engine.mtp=~/mtp.gguf", "completion.order=psm", "completion.multiline=never"})
          .values;
  EXPECT_EQ(engine_options(values), (engine::EngineOptions{.model = home / "m.gguf",
                                                           .mtp_sidecar = home / "mtp.gguf",
                                                           .threads = 3,
                                                           .device = {.kind = engine::DeviceOptions::Kind::automatic},
                                                           .kv = engine::KvType::f32,
                                                           .draft = engine::Draft::off,
                                                           .cache_bytes = 2 << 20,
                                                           .state_folder = home / ".cache/foretype/state"}));
  EXPECT_EQ(completion_options(values), (completion::Options{.libraries = workspace_options(values, {}).libraries,
                                                             .multiline = completion::Multiline::never,
                                                             .order = completion::Order::psm,
                                                             .state_folder = home / ".cache/foretype/prompts"}));
  EXPECT_EQ(completion_options(values).libraries->at("HOME"), home.string());
  EXPECT_EQ(completion_options(load({}, {"context.libraries=false"}).values).libraries, std::nullopt);

  const Settings placed = load({}, {"model=~/m.gguf", "engine.device=cuda:1", "engine.vram_mib=3",
                                    "engine.gpu_layers=0", "engine.cpu_moe=25", "context.tokens=4096"})
                              .values;
  EXPECT_EQ(engine_options(placed).device,
            (engine::DeviceOptions{engine::DeviceOptions::Kind::cuda, 1, 3 << 20, 0, 25, 4096}));

  const Settings forgetful = load({}, {"model=~/m.gguf", "engine.disk_cache_mib=0"}).values;
  EXPECT_EQ(engine_options(forgetful).state_folder, std::nullopt);
  EXPECT_EQ(completion_options(forgetful).state_folder, std::nullopt);
}

TEST_F(SettingsTest, EveryChoiceHasAMeaning) {
  write_file_atomically(home / "m.gguf", "");
  for (const SettingRow& row : settings_table()) {
    const auto* type = std::get_if<ChoiceSetting>(&row.type);
    if (type == nullptr) continue;
    for (const std::string_view choice : type->choices) {
      const std::string value(choice == "cuda:N" ? "cuda:1" : choice);
      const Settings values = load({}, {"model=~/m.gguf", fmt::format("{}={}", row.key, value)}).values;
      EXPECT_NO_THROW(std::ignore = completion_options(values));
      EXPECT_NO_THROW(std::ignore = engine_options(values));
    }
  }
}

TEST(SettingsPage, HoldsTheTable) {
  std::string expected;
  for (const SettingRow& row : settings_table()) {
    const char* rights[] = {"no", "narrow", "yes"};
    expected +=
        fmt::format("| `{}` | {} | {} | {} | {} |\n", row.key, accepted_values(row),
                    row.default_value.value_or("unset"), rights[static_cast<int>(row.repository_may)], row.description);
  }
  std::string written;
  std::ifstream page("docs/reference/settings.md");
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("| `")) written += line + "\n";
  }
  EXPECT_TRUE(written == expected) << "docs/reference/settings.md should hold these rows:\n" << expected;
}
}  // namespace
}  // namespace settings
