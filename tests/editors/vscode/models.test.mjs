// The first download and the choice of models, in a real VS Code. The hub answers every name with a stand-in.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { after, before } from "node:test";

import {
  code,
  previewTab,
  prices,
  refactor,
  rewritten,
  say,
  scenario,
  SCRIPTED_SERVER,
  small,
  STARTER_MODEL,
} from "./steps.mjs";
import { eventually } from "./workbench.mjs";

const settings = {
  ...small,
  path: SCRIPTED_SERVER,
  "chat.contextTokens": 4096,
};
const base = readFileSync("tests/goldens/qwen2/model.gguf");
const chat = readFileSync(STARTER_MODEL);
const environment = { HOME: code.home, XDG_RUNTIME_DIR: code.home };
const foretype = (...words) => execFileSync(SCRIPTED_SERVER, words, { env: environment }).toString();
const read = (file) => readFileSync(path.join(code.home, file), "utf8");

async function expectModel(file) {
  await eventually(async () => assert.ok((await code.status.getAttribute("aria-label")).includes(`Model: ${file}`)));
}

before(async () => {
  const hub = createServer(({ url }, response) => {
    const weights = url.includes("Coder") ? base : chat;
    if (!url.startsWith("/api/")) return response.end(weights);
    const quants = ["Q8_0", "Q4_K_M", "UD-Q4_K_M", "UD-Q3_K_XL", "UD-IQ3_XXS"];
    const name = weights === base ? "base" : "chat";
    response.end(
      JSON.stringify(
        quants.map((quant) => ({
          type: "file",
          path: `${name}-${quant}.gguf`,
          size: weights.length,
        })),
      ),
    );
  });
  await once(hub.listen(0, "127.0.0.1").unref(), "listening");
  const variables = { HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}` };
  await code.start({ files: { "prices.py": prices }, settings, variables });
});
after(() => code.stop());

scenario("one click fetches all that suggestions and refactors need", async () => {
  const { default: usual, chat_offer: offer } = JSON.parse(foretype("models", "--json"));
  // With a large GPU the default can chat, and nothing else is offered.
  await code.answerMessage(offer ? `for suggestions, and ${offer.name} (` : `Download ${usual} (`, "Download");
  if (offer) await code.expectMessage(/Refactors and questions now use/);
  await code.expectStatus(/512 · CPU/);
  say(rewritten(0));
  await code.open("prices.py");
  await refactor("Simplify");
  await previewTab().waitFor();
  const loaded = JSON.parse(foretype("status", "--json")).models.filter(({ state }) => state === "loaded");
  assert.deepEqual(
    loaded.map(({ name }) => name),
    offer ? [usual, offer.name] : [usual],
  );
});

scenario("a model that is chosen goes in config.toml, and VS Code's own setting gives way", async () => {
  code.configure({ ...settings, model: STARTER_MODEL });
  await expectModel(path.basename(STARTER_MODEL));
  await code.command("foretype: Choose Model…");
  await code.page
    .locator(".quick-input-list .monaco-list-row", { hasText: "in use" })
    .getByText(STARTER_MODEL)
    .waitFor();
  await code.fill("qwen2.5-coder-1.5b", { submit: true });
  await expectModel("base-Q8_0.gguf");
  assert.equal(read(".config/foretype/config.toml"), 'model = "qwen2.5-coder-1.5b"\n');
  assert.ok(!read("data/Machine/settings.json").includes('"foretype.model"'));
});

scenario("the window follows the command line", async () => {
  foretype("use", STARTER_MODEL);
  await expectModel(path.basename(STARTER_MODEL));
});

scenario("a server's model is asked for by name", async () => {
  const url = 'chat.url = "http://127.0.0.1:9"\n';
  writeFileSync(path.join(code.home, ".config/foretype/config.toml"), url);
  await code.command("foretype: Choose Chat Model…");
  await code.page.getByText("The model to ask http://127.0.0.1:9 for").waitFor();
  await code.fill("acme/big", { submit: true });
  await eventually(() => assert.match(read(".config/foretype/config.toml"), /model = "acme\/big"/));

  code.configure({ ...settings, "chat.url": "http://127.0.0.1:9/own" });
  await eventually(() => assert.ok(foretype("status", "--json").includes("127.0.0.1:9/own")));
  await code.command("foretype: Choose Chat Model…");
  await code.expectMessage(/names a server for this editor alone/);
});
