// When a model is tried for its best order, and what is kept.
#include "completion/warm/pack_store.h"
#include "tests/completion/editor.h"

namespace completion::test {
namespace {
TEST(OrderTrial, TheFirstOrderWinsATie) {
  using enum Order;
  EXPECT_EQ(best_order({{tail, 0}, {left_to_right, 0}, {psm, 0}}), tail);
  EXPECT_EQ(best_order({{tail, 9}, {left_to_right, 5}, {psm, 10}}), tail);
  EXPECT_EQ(best_order({{tail, 8}, {left_to_right, 5}, {psm, 10}}), psm);
  EXPECT_EQ(best_order({{tail, 1}, {left_to_right, 5}, {psm, 0}, {chat, 5}}), left_to_right);
}

TEST(OrderTrial, IsHeldOnceForEachModel) {
  ScriptedEngine engine;
  engine.model.name = "tried once, base";
  EXPECT_FALSE(known_order(engine, {}));
  engine.says("return 2\n");
  const OrderChoice choice = choose_order(engine, {}).value();
  ASSERT_EQ(choice.scores.size(), 3);
  for (const OrderScore& score : choice.scores) EXPECT_EQ(score.right, 1);
  EXPECT_EQ(engine.take_seen().size(), 3 * trial_holes());
  EXPECT_EQ(choose_order(engine, {}).value().scores.size(), 3);
  EXPECT_THAT(engine.take_seen(), testing::IsEmpty());
  engine.model.name = "another";
  EXPECT_FALSE(known_order(engine, {}));
}

TEST(OrderTrial, IsNotHeldIfTheUserOrTheCatalogueKnows) {
  ScriptedEngine engine("granite");
  EXPECT_EQ(known_order(engine, {.order = Order::psm}).value().order, Order::psm);
  for (const char* name : {"Granite 4.0 350m", "granite-4.0-350m", "ibm-granite/granite-4.0-350m"}) {
    engine.model.name = name;
    EXPECT_EQ(known_order(engine, {}).value().order, Order::tail) << name;
  }
}

TEST(OrderTrial, LeavesNoResultIfItIsStoppedOrFails) {
  ScriptedEngine engine;
  engine.model.name = "interrupted";
  std::stop_source stop;
  stop.request_stop();
  EXPECT_FALSE(choose_order(engine, {}, stop.get_token()));
  engine.fails_with("out of memory");
  EXPECT_THAT([&] { return choose_order(engine, {}); }, engine::test::is_refused("out of memory"));
  EXPECT_FALSE(known_order(engine, {}));
}
}  // namespace
}  // namespace completion::test
