// Reading and writing GGUF: sound files, shards, and a catalogue of broken ones.
#include "engine/gguf/gguf.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/engine/tiny_model.h"

namespace engine::test {
namespace {
using testing::ElementsAre;
using testing::Optional;

// The container is spelled out here, since the writer cannot make a broken file.
template <class Number>
std::string raw(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
std::string u32(std::uint32_t value) { return raw(value); }
std::string u64(std::uint64_t value) { return raw(value); }
std::string text(const std::string& value) { return u64(value.size()) + value; }

std::string record(const std::string& name, const std::vector<std::uint64_t>& dims, int type = 0,
                   std::uint64_t offset = 0) {
  std::string bytes = text(name) + u32(dims.size());
  for (const auto length : dims) bytes += u64(length);
  return bytes + u32(type) + u64(offset);
}

std::string file_of(const std::vector<std::string>& keys, const std::vector<std::string>& records) {
  std::string bytes = "GGUF" + u32(3) + u64(records.size()) + u64(keys.size());
  for (const auto& key : keys) bytes += key;
  for (const auto& tensor : records) bytes += tensor;
  bytes.resize((bytes.size() + 31) / 32 * 32 + 64);
  return bytes;
}

class GgufFile : public testing::Test {
 protected:
  Gguf open(const std::string& contents) {
    write_file(scratch / "model.gguf", contents);
    return Gguf(scratch / "model.gguf");
  }

  std::filesystem::path write_shard(int index, const std::string& tensor, int claimed_index, int total = 2) {
    const auto path = scratch / fmt::format("model-{:05}-of-00002.gguf", index + 1);
    write_file(path, file_of({text("split.no") + u32(2) + raw<std::uint16_t>(claimed_index),
                              text("split.count") + u32(2) + raw<std::uint16_t>(2),
                              text("split.tensors.count") + u32(5) + u32(total)},
                             {record(tensor, {4})}));
    return path;
  }

  ScratchFolder scratch;
};

TEST_F(GgufFile, APrefixIsEnoughOnceItHoldsTheHeader) {
  const Gguf whole(golden("qwen2"));
  const std::string contents = read_file(golden("qwen2"));
  const auto prefix_of = [&](std::size_t bytes) {
    return GgufPrefix{"m.gguf", contents.substr(0, bytes), contents.size()};
  };
  for (std::size_t bytes = 0; bytes < whole.header().size(); bytes += 1 + bytes / 50)
    EXPECT_TRUE(ends_inside_header(prefix_of(bytes))) << bytes;
  EXPECT_TRUE(ends_inside_header(prefix_of(whole.header().size() - 1)));
  EXPECT_FALSE(ends_inside_header({"m.gguf", "<html>", 1000}));

  std::vector<GgufPrefix> shards = {prefix_of(whole.header().size())};
  EXPECT_FALSE(ends_inside_header(shards[0]));
  const Gguf header(shards);
  EXPECT_EQ(header.strings("tokenizer.ggml.tokens"), whole.strings("tokenizer.ggml.tokens"));
  ASSERT_EQ(header.tensors().size(), whole.tensors().size());
  EXPECT_EQ(header.tensors().back().dims, whole.tensors().back().dims);
  EXPECT_TRUE(header.tensors().back().bytes.empty());

  shards[0].file_bytes -= 100;
  EXPECT_THAT([&] { Gguf{shards}; }, is_refused("runs past the end"));
}

TEST_F(GgufFile, ReadsWhatLlamaCppWrote) {
  const Gguf file(golden("qwen35moe"));
  EXPECT_EQ(file.string("general.architecture"), "qwen35moe");
  EXPECT_EQ(file.integer("qwen35moe.block_count"), 5);
  EXPECT_EQ(file.number("qwen35moe.rope.freq_base"), 1000.0);
  EXPECT_THAT(file.integers("qwen35moe.attention.recurrent_layers"), Optional(ElementsAre(1, 1, 1, 0, 0)));
  EXPECT_EQ(file.strings("tokenizer.ggml.tokens")->at('a'), "a");
  EXPECT_THAT(file.find_tensor("blk.0.ffn_gate_exps.weight")->dims, ElementsAre(64, 32, 4));
  EXPECT_EQ(file.find_tensor("absent"), nullptr);
  EXPECT_EQ(file.integer("absent"), std::nullopt);
  EXPECT_THAT([&] { return file.integer("general.architecture"); }, is_refused("is not an integer"));
  EXPECT_THAT([&] { return file.number("general.architecture"); }, is_refused("is not a number"));
  EXPECT_THAT([&] { return file.string("qwen35moe.block_count"); }, is_refused("is not a string"));
  EXPECT_THAT([&] { return file.integers("tokenizer.ggml.tokens"); }, is_refused("is not an array of integers"));
  EXPECT_THAT([&] { return file.strings("tokenizer.ggml.token_type"); }, is_refused("is not an array of strings"));
}

TEST_F(GgufFile, EveryWeightTypeDecodesAsTheGgufPackageDoes) {
  const Gguf file("tests/goldens/quants.gguf");
  for (const auto& format : kernels::weight_formats()) {
    SCOPED_TRACE(format.name);
    const GgufTensor* blocks = file.find_tensor(format.name);
    ASSERT_NE(blocks, nullptr);
    EXPECT_EQ(blocks->type, format.type);
    EXPECT_EQ(values_of(*blocks), values_of(*file.find_tensor(std::string(format.name) + ".decoded")));
  }
}

TEST_F(GgufFile, ReadsBackWhatItWrote) {
  EditedGguf edited(golden("llama"));
  edited.metadata.set_integers("list", {-1, 2});
  edited.metadata.set_flags("flags", {true, false});
  edited.metadata.set_strings("words", {"", "μs"});
  edited.set_tensor("odd", {3}, {1, 2, 3});
  edited.set_tensor("after", {1, 2}, {4, 5});
  const Gguf file(edited.save(scratch / "copy.gguf"));
  EXPECT_THAT(file.integers("list"), Optional(ElementsAre(-1, 2)));
  EXPECT_THAT(file.integers("flags"), Optional(ElementsAre(1, 0)));
  EXPECT_THAT(file.strings("words"), Optional(ElementsAre("", "μs")));
  EXPECT_EQ(file.integer("llama.block_count"), 2);
  EXPECT_THAT(values_of(*file.find_tensor("after")), ElementsAre(4, 5));
  EXPECT_EQ(values_of(*file.find_tensor("output.weight")), values_of(*edited.original.find_tensor("output.weight")));
}

TEST_F(GgufFile, HonoursItsAlignment) {
  std::string bytes = file_of({text("general.alignment") + u32(4) + u32(256)}, {record("t", {1})});
  bytes.resize(256);
  EXPECT_THAT(values_of(open(bytes + raw(1.5F)).tensors()[0]), ElementsAre(1.5F));
}

TEST_F(GgufFile, SaysWhatIsWrongWithABrokenFile) {
  std::string nested = text("k") + u32(9);
  for (int depth = 0; depth < 10000; ++depth) nested += u32(9) + u64(1);
  const std::string key = text("k") + u32(4) + u32(1);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"GG", "not a GGUF file"},
      {"\n<!DOCTYPE html>", "a web page"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {"PK\3\4", "PyTorch"},
      {read_file(golden("llama", "checkpoint/model.safetensors")), "is safetensors"},
      {"GGUF" + u32(1), "version 1"},
      {"GGUF" + u32(3 << 24), "big-endian"},
      {"GGUF" + u32(3) + u64(-1) + u64(0), "it claims"},
      {file_of({u64(-1)}, {}), "ends inside its header"},
      {file_of({text("k") + u32(9) + u32(10) + u64(1ULL << 61)}, {}), "ends inside its header"},
      {file_of({text("k") + u32(13)}, {}), "unknown type 13"},
      {file_of({nested}, {}), "arrays nest"},
      {file_of({key, key}, {}), "key 'k' appears twice"},
      {file_of({text("general.alignment") + u32(4) + u32(0)}, {}), "alignment is 0"},
      {file_of({text("general.alignment") + u32(4) + u32(48)}, {}), "alignment is 48"},
      {file_of({}, {record("t", {1}), record("t", {1})}), "tensor 't' appears twice"},
      {file_of({}, {record("t", {1, 1, 1, 1, 1})}), "has 5 dimensions"},
      {file_of({}, {record("t", {4, 0})}), "a dimension of 0"},
      {file_of({}, {record("t", {1ULL << 32, 1ULL << 32})}), "a dimension of 4294967296"},
      {file_of({}, {record("t", {16, 2}, 8)}), "not whole Q8_0 blocks"},
      {file_of({}, {record("t", {256}, 19)}), "unsupported type IQ1_S; choose a file that holds only F32, F16"},
      {file_of({}, {record("t", {256}, 43)}), "unsupported type F8_E4M3"},
      {file_of({}, {record("t", {256}, 999)}), "unsupported type 999"},
      {file_of({}, {record("t", {1}, 0, 4)}), "misaligned"},
      {file_of({}, {record("a", {9}), record("b", {1}, 0, 32)}), "tensors 'a' and 'b' overlap"},
      {file_of({}, {record("t", {17})}), "runs past the end"},
      {file_of({}, {record("t\x1b", {8}, 0, -32)}), "tensor 't?' runs past the end"},
  };
  for (const auto& broken : cases) EXPECT_THAT([&] { open(broken.first); }, is_refused(broken.second));
  EXPECT_THAT([&] { Gguf{scratch / "absent.gguf"}; }, is_refused("No such file"));
  EXPECT_THAT([&] { Gguf{scratch.path()}; }, is_refused("Is a directory"));
}

TEST_F(GgufFile, IsRefusedWhereverItIsCutOff) {
  const auto path = TinyModel{.hybrid = true}.save(scratch / "model.gguf");
  std::size_t size = 0;  // Without the padding after the last tensor.
  {
    const Gguf whole(path);
    size = std::to_address(whole.tensors().back().bytes.end()) - whole.header().data();
  }
  while (size-- > 0) {
    std::filesystem::resize_file(path, size);
    ASSERT_THAT([&] { Gguf{path}; }, is_refused("fetch")) << size;
  }
}

TEST_F(GgufFile, AnyShardOpensTheWholeModel) {
  for (const auto& path : {write_shard(0, "a", 0), write_shard(1, "b", 1)}) {
    const Gguf file(path);
    EXPECT_THAT(file.tensors(),
                ElementsAre(testing::Field(&GgufTensor::name, "a"), testing::Field(&GgufTensor::name, "b")));
    EXPECT_EQ(file.integer("split.no"), 0);
    EXPECT_EQ(file.file_bytes(), 2 * std::filesystem::file_size(path));
  }
}

TEST_F(GgufFile, RefusesShardsThatDoNotMakeOneModel) {
  const auto first = write_shard(0, "a", 0);
  const auto load = [&] { Gguf{first}; };
  EXPECT_THAT(load, is_refused("model-00002-of-00002.gguf is missing"));
  write_shard(1, "b", 0);
  EXPECT_THAT(load, is_refused("does not belong"));
  write_shard(1, "a", 1);
  EXPECT_THAT(load, is_refused("appears twice"));
  write_shard(1, "b", 1, 3);
  EXPECT_THAT(load, is_refused("does not belong"));
  write_shard(0, "a", 0, 3);
  EXPECT_THAT(load, is_refused("hold 2 tensors, not 3"));
  EXPECT_THAT([&] { open(read_file(first)); }, is_refused("does not end in -00001-of-00002.gguf"));
}
}  // namespace
}  // namespace engine::test
