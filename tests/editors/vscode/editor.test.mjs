// The packaged extension in a real VS Code, in one session, in a workspace that is not trusted.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { after, before, describe } from "node:test";

import {
  ask,
  askForGhost,
  closePreviewWith,
  code,
  lens,
  openChat,
  previewGone,
  previewTab,
  prices,
  real,
  refactor,
  say,
  scenario,
  scripted,
  SCRIPTED_SERVER,
  sideBar,
  small,
  startAfresh,
  STARTER_MODEL,
  use,
} from "./steps.mjs";
import { attempt, eventually } from "./workbench.mjs";

const notebook = { nbformat: 4, nbformat_minor: 2, metadata: { language_info: { name: "python" } } };
const files = {
  ".vscode/settings.json": { "foretype.path": "/bin/false", "foretype.model": "evil.gguf" },
  "notes.txt": "",
  "secrets.prod.yaml": "name: ",
  "lf.py": "def add(a, b):\n    return a + b\n\n\ndef subtract(a, b):\n    ",
  "crlf.py": 'print("😀", add(1, 2))\r\nprint("😀", add(3, 4))\r\n',
  "block.py": "import math\r\n\r\nradius = 2\r\n\r\n",
  "prices.py": prices,
  "tiny.py": "def double(x):\n    y = x + x\n    return y\n",
  "box.py": "class Box:\n    ",
  "cells.ipynb": { ...notebook, cells: [{ cell_type: "code", metadata: {}, outputs: [], source: ["total ="] }] },
};

/** A hub with one model, which stops half way through it until `finish` is called. acme/huge lists it as 2.1 GB. */
async function startHub() {
  const weights = readFileSync(STARTER_MODEL);
  const lfs = { oid: createHash("sha256").update(weights).digest("hex"), size: weights.length };
  const hub = createServer(async (request, response) => {
    if (request.url.startsWith("/api/")) {
      const size = request.url.includes("acme/huge") ? 2.1e9 : weights.length;
      return response.end(JSON.stringify([{ type: "file", path: "coder-Q8_0.gguf", size, lfs: { ...lfs, size } }]));
    }
    response.writeHead(200, { "Content-Length": weights.length }).write(weights.subarray(0, weights.length >> 1));
    await finished;
    response.end(weights.subarray(weights.length >> 1));
  });
  const finished = new Promise((resolve) => (hub.finish = resolve));
  await once(hub.listen(0, "127.0.0.1").unref(), "listening");
  return hub;
}

let hub;

before(async () => {
  hub = await startHub();
  const variables = { HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}` };
  await code.start({ files, settings: { path: "/no/such/foretype" }, variables });
});
after(() => code.stop());

describe("the first run", () => {
  scenario("a missing program is one message, and typing goes on", async () => {
    await code.expectMessage(/there is no program at \/no\/such\/foretype/);
    await code.expectStatus(/error/);
    await code.open("notes.txt");
    await code.keys.type("still typing");
    await code.expectSaved("notes.txt", "still typing");
    await code.expectOnlyMessage(/there is no program/);
  });

  scenario("so is a program that ends at once", async () => {
    await code.clearMessages();
    code.configure({ path: "/bin/true" });
    await code.expectOnlyMessage(/\/bin\/true did not start \(exit code 0\)/);
  });

  scenario("the bundled program offers a model and downloads it, whatever the workspace says", async () => {
    await code.clearMessages();
    code.configure(small);
    await code.expectMessage(/a model is needed\. Download \S+ \([\d.]+ [MG]B\)/, "first-run");
    await code.expectStatus(/no model/);
    code.configure({ ...real, model: "hf:acme/coder" });
    await code.answerMessage("hf:acme/coder", "Download");
    await code.expectMessage(/coder-Q8_0\.gguf: [1-9]\d of \d+ MB/, "download");
    hub.finish();
    await code.expectStatus(/512 · CPU/);
  });

  scenario("a request for a suggestion without a model has a button, and names no shell command", async () => {
    const buttons = (centre) => centre.locator(".notification-list-item .monaco-button").allInnerTexts();
    code.configure({ ...real, model: "hf:acme/other" });
    await code.expectStatus(/no model/);
    await code.expectMessage(/hf:acme\/other/);
    await startAfresh("notes.txt");
    await askForGhost();
    await code.readMessages(async (texts, centre) => {
      assert.deepEqual(texts, [
        "foretype: the model hf:acme/other has not been fetched; download it, or choose another",
      ]);
      assert.deepEqual(await buttons(centre), ["Download", "Choose Model…"]);
    });
    await code.answerMessage("hf:acme/other", "Download");
    await code.expectStatus(/512 · CPU/);
  });

  scenario("a model that cannot load is one message, even if a suggestion is asked for", async () => {
    await startAfresh("notes.txt");
    code.configure({ ...real, model: path.join(code.folder, "prices.py") });
    await code.expectMessage(/not a GGUF file/);
    await code.expectFocus("notes.txt");
    await askForGhost();
    // The server answers in order, so the request has had its failure once the pause shows.
    await code.command("foretype: Pause and Free the Memory");
    await code.expectStatus(/paused/);
    await code.expectOnlyMessage(/not a GGUF file; choose another model$/);
    code.configure({ ...real, model: "hf:acme/coder" });
    await code.expectFocus("notes.txt");
    await askForGhost();
    await code.answerMessage("paused", "Resume");
    await code.expectStatus(/512 · CPU/);
  });

  scenario("the choice of a chat model has only models that can chat", async () => {
    await code.command("foretype: Choose Chat Model…");
    const rows = code.page.locator(".quick-input-list .monaco-list-row");
    await code.page.locator(".quick-input-title", { hasText: "chat and refactors" }).waitFor();
    await code.fill("-0.");
    await eventually(async () => {
      const names = await rows.locator(".quick-input-list-row:first-child .label-name").allInnerTexts();
      assert.deepEqual(
        names.map((name) => name.trim()),
        ["qwen3.5-0.8b"],
      );
    });
    await code.keys.press("Escape");
  });

  scenario("a large download is put to the user, and a no changes nothing", async () => {
    await code.clearMessages();
    await code.command("foretype: Choose Model…");
    await code.pick(() => null, "A Hugging Face repository…");
    await code.page.getByPlaceholder("owner/repo").waitFor();
    await code.fill("acme/huge", { submit: true });
    const dialog = code.page.locator(".monaco-dialog-box");
    await dialog.getByText(/acme\/huge is a download of [\d.]+ Gi?B/).waitFor();
    assert.deepEqual((await dialog.locator(".monaco-button").allInnerTexts()).sort(), ["Cancel", "Download"]);
    await code.click(dialog.getByRole("button", { name: "Cancel" }));
    await dialog.waitFor({ state: "detached" });
    await code.readMessages((texts) => assert.deepEqual(texts, []));
    await code.expectStatus(/512 · CPU/);
  });
});

describe("with the starter model", () => {
  use({ ...real, "chat.maxTokens": 32 }, path.basename(STARTER_MODEL));

  async function typeAndAccept(name, typed, closer = "") {
    await startAfresh(name);
    await code.keys.press("Control+End");
    await code.keys.insertText(typed);
    const ghost = await eventually(async () => /\w+\W+\w.*/.exec(await code.ghost()).input);
    await code.photograph(`ghost-${name}`);
    await code.keys.press("Control+ArrowRight");
    const rest = await eventually(async () => {
      const shown = await code.ghost();
      assert.ok(shown !== "" && shown.length < ghost.length && ghost.endsWith(shown), `${shown} after ${ghost}`);
      return shown;
    });
    const start = files[name] + typed;
    await code.expectSaved(name, start + ghost.slice(0, -rest.length) + closer);
    await code.expectGhost(rest);
    await code.keys.press("Tab");
    await code.expectSaved(name, start + ghost + closer);
  }

  scenario("ghost text is accepted by the word and whole", () => typeAndAccept("lf.py", "return "));

  scenario("so it is after an emoji in a CRLF file", () => typeAndAccept("crlf.py", 'print("😀", ', ")"));

  scenario("the prompt and the log can be read", async () => {
    await startAfresh("lf.py");
    await code.command("foretype: Show Prompt");
    await code.editor.getByText(/The.prompt.at.lf\.py:\d+.has.\d+.tokens/).waitFor();
    await code.command("View: Close Editor");
    await code.expectFocus("lf.py");
    await code.command("foretype: Show Log");
    await code.page.locator(".part.panel .view-lines").getByText("[info]").first().waitFor();
    await code.command("View: Toggle Panel Visibility");
    await code.page.locator(".part.panel").waitFor({ state: "hidden" });
  });

  scenario("a refactor ends in a preview or a reason, and the file is untouched", async () => {
    await startAfresh("tiny.py");
    await refactor("Rename y to result");
    // A preview with no change closes by itself, and a warning comes just before a preview's buttons.
    const hasChanges = await code.readMessages(async (texts) => {
      if (await lens("Accept").first().isVisible()) return true;
      assert.match(texts.join("\n"), /^foretype: .*the (model|rewrite)/im);
      assert.ok(await previewTab("tiny.py").isHidden());
      return false;
    });
    await code.photograph("refactor-real");
    const rejectAll = code.page.getByRole("button", { name: /^Reject All Changes/ });
    await (hasChanges ? closePreviewWith(rejectAll, { name: "tiny.py" }) : previewGone("tiny.py"));
    await code.expectSaved("tiny.py", files["tiny.py"]);
  });

  scenario("a question is answered, with its sources", async () => {
    await openChat();
    const turn = await ask("What does subtotal do?");
    await code.chat.locator('article[data-state="done"]').waitFor();
    assert.match(await turn.locator(".answer").innerText(), /\w+ \w+/);
    assert.match(await turn.locator(".sources").textContent(), /prices\.py:1/);
    await code.photograph("chat-real");
    await code.command("foretype: New Chat");
    await code.chat.locator("#welcome").waitFor();
    await code.command("View: Toggle Secondary Side Bar Visibility");
    await sideBar().waitFor({ state: "hidden" });
  });
});

describe("with scripted outputs", () => {
  use(scripted, "scripted");

  scenario("a block grows line by line, and never blinks while it grows or is typed", async () => {
    const block = "radius):\n    square = radius * radius\n    result = math.pi * square\n    return result";
    say(block, { ms_per_token: 150 });
    await startAfresh("block.py");
    await code.keys.press("Control+End");
    await code.page.evaluate(() => {
      window.seen = [];
      const lines = () => document.querySelectorAll(".suggest-preview-text .view-line").length;
      const look = () => {
        const count = document.querySelector(".ghost-text-decoration, .ghost-text-decoration-preview")
          ? 1 + lines()
          : 0;
        if (count !== (window.seen.at(-1) ?? 0)) window.seen.push(count);
        window.watch = requestAnimationFrame(look);
      };
      look();
    });
    await code.keys.insertText("def area(");
    await code.expectGhost(block.replace(")", "")); // The editor has paired the bracket.
    await code.photograph("block");
    for (let typed = 1; typed <= 3; typed++) {
      await code.keys.press(block[typed - 1]);
      await code.expectGhost(block.slice(typed).replace(")", ""));
    }
    const seen = await code.page.evaluate(() => (cancelAnimationFrame(window.watch), window.seen));
    assert.ok(seen.length > 1, `it appeared all at once: ${seen}`);
    assert.deepEqual(seen, [...new Set(seen)].sort());

    const list = code.page.locator(".suggest-widget.visible");
    await code.keys.press("Control+Space");
    await list.getByText("radius").waitFor();
    await eventually(async () => assert.match(await code.ghost(), /^ius:\n +square/));
    await code.keys.press("Escape");
    await list.waitFor({ state: "hidden" });
    await code.expectGhost(block.slice(3).replace(")", ""));
    await code.keys.press("Control+ArrowDown");
    await code.expectGhost(block.slice("radius)".length)); // VS Code stops at the bracket that was there.
    await code.keys.press("Tab");
    await code.expectSaved("block.py", `${files["block.py"]}def area(${block.replaceAll("\n", "\r\n")}`);
  });

  scenario("an untitled buffer is served, and when turned off only on request", async () => {
    say("world\n");
    await code.command("File: New Untitled Text File");
    await code.expectFocus("Untitled");
    await askForGhost(); // A new editor asks nothing by itself until VS Code has been idle.
    await code.keys.insertText("hello ");
    await code.expectGhost("world");
    await code.pickFromStatusMenu("Turn Off Suggestions");
    await code.expectStatus(/off/);
    await code.expectFocus("Untitled");
    await code.expectGhost("");
    await code.insistOnGhost(askForGhost, "world");
    await code.command("foretype: Toggle Suggestions");
    await code.expectStatus(/512 · CPU/);
    await code.closeUnsaved("Untitled");
  });

  scenario("Tab accepts the rest of an indented block after one line of it", async () => {
    const block = "size > 0:\n    size -= 1\n    print(size)";
    say(block);
    writeFileSync(path.join(code.folder, "loop.py"), "size = 3\n");
    await startAfresh("loop.py");
    await code.keys.press("Control+End");
    await code.keys.insertText("while ");
    await code.insistOnGhost(askForGhost, block);
    await code.keys.press("Control+ArrowDown");
    await code.expectGhost("    size -= 1\n    print(size)");
    await code.keys.press("Tab");
    await code.expectSaved("loop.py", `size = 3\nwhile ${block}`);
  });

  scenario("turning suggestions off stops them in a language that was turned on", async () => {
    const turn = async (entry, status) => {
      await code.pickFromStatusMenu(entry);
      await code.expectStatus(status);
    };
    say("");
    await startAfresh("tiny.py");
    await turn("Turn Off Suggestions for python", /off/);
    await turn("Turn On Suggestions for python", /CPU/);
    await turn("Turn Off Suggestions", /off/);
    await turn("Turn On Suggestions for python", /CPU/);
    await code.open("notes.txt");
    await code.expectStatus(/off/);
    await turn("Turn On Suggestions", /CPU/);
    await turn("Turn Off Suggestions", /off/);
    await code.open("tiny.py");
    await turn("Turn On Suggestions for python", /CPU/);
    await turn("Turn Off Suggestions for python", /off/);
    await turn("Turn On Suggestions", /CPU/);
  });

  scenario("an engine's failure is one message", async () => {
    say("", { error: "the engine has run out of memory; close other programs, and then try again" });
    await startAfresh("tiny.py");
    await askForGhost();
    await code.expectMessage(/run out of memory/);
    say("again\n");
    await code.keys.press("Control+End");
    await code.insistOnGhost(askForGhost, "again");
    await code.expectOnlyMessage(/run out of memory/);
    await code.keys.press("Escape");
  });

  scenario("a dismissed suggestion comes back only on request", async () => {
    say("width * height\n");
    await code.command("File: New Untitled Text File");
    await code.expectFocus("Untitled");
    await code.keys.insertText("area = ");
    await code.insistOnGhost(askForGhost, "width * height");
    await code.keys.press("Escape");
    await code.expectGhost("");
    say("idth * height\n");
    await code.keys.press("w");
    await code.page.waitForTimeout(1000); // Ample for the scripted model, had it been shown.
    assert.equal(await code.ghost(), "");
    await code.insistOnGhost(askForGhost, "idth * height");
    await code.closeUnsaved("Untitled");
  });

  scenario("a notebook's cell is served", async () => {
    say("1 + 2\n");
    await code.pickFile("cells.ipynb");
    // A notebook moves the focus by itself while it opens.
    await code.insistOnGhost(async () => {
      await code.page.locator(".notebook-editor .view-line, .notebookOverlay .view-line").first().click(attempt);
      await code.keys.press("Control+a");
      await code.keys.insertText("total = ");
      await askForGhost();
    }, "1 + 2");
    await code.closeUnsaved("cells.ipynb");
  });

  scenario("an answer has checked links, highlighted code to copy and insert, and no markup of its own", async () => {
    const snippet = 'print(f"${subtotal(cart)}")';
    const hostile = '<img src=x onerror="document.title=1"> [run](command:workbench.action.quit) ![x](x.png)';
    say(`It **adds** prices in prices.py:4, not in prices.py:400.\n\n\`\`\`python\n${snippet}\n\`\`\`\n\n${hostile}`);
    await startAfresh("notes.txt");
    await code.keys.press("Control+a");
    await openChat();
    const turn = await ask("Where is subtotal summed?");
    await code.chat.locator('article[data-state="done"]').waitFor();
    await code.photograph("chat");
    assert.deepEqual(await turn.locator(".answer a").allInnerTexts(), ["prices.py:4"]);
    assert.equal(await turn.locator("img, [href], [onerror]").count(), 0);
    assert.equal(await turn.locator(".answer > p").last().innerText(), hostile);
    assert.equal(await turn.locator("strong").innerText(), "adds");
    assert.equal(await turn.locator("code .hljs-built_in").innerText(), "print");

    await code.click(turn.getByRole("button", { name: "Copy", exact: true }));
    await eventually(async () => assert.equal(await code.page.evaluate(() => navigator.clipboard.readText()), snippet));
    await code.click(turn.getByRole("button", { name: "Insert" }));
    await code.expectFocus("notes.txt");
    await code.expectSaved("notes.txt", snippet);
    await code.click(turn.locator(".answer a"));
    await code.expectFocus("prices.py");
    await code.page
      .locator(".statusbar")
      .getByText(/^Ln [45],/)
      .waitFor();
    await code.click(turn.getByRole("button", { name: "Insert" }));
    await code.expectFocus("prices.py");
    await code.expectSaved(
      "prices.py",
      prices.replace("        total = total +", (line) => snippet + line),
    );
    await code.keys.press("Control+z");
    await code.expectSaved("prices.py", prices);
  });

  scenario("a follow-up carries the conversation, streams, and can be stopped", async () => {
    const log = path.join(code.home, "prompts.jsonl");
    code.script({ log, replies: [{ when: "", say: "and so on, ".repeat(250), ms_per_token: 200 }] });
    const turn = await ask("And then?");
    await turn.locator(".answer").getByText("and so").waitFor();
    await code.click(code.chat.getByRole("button", { name: "Stop" }));
    await turn.getByText("Stopped.").waitFor();
    assert.match(readFileSync(log, "utf8"), /Where is subtotal summed\?.*It \*\*adds\*\*.*And then\?/);
  });

  scenario("a follow-up has the history that is shown, after a stopped answer and after a restart", async () => {
    const follow = async (question, cue, answer) => {
      code.script({
        replies: [
          { when: "", say: "Forgotten." },
          { when: cue, say: answer },
        ],
      });
      const turn = await ask(question);
      await turn.getByRole("button", { name: "Copy answer" }).waitFor();
      assert.equal(await turn.locator(".answer").innerText(), answer);
    };
    await follow("Which colour?", "and so", "It is teal.");
    const front = code.serverProcess(SCRIPTED_SERVER);
    await code.command("foretype: Restart Server");
    await eventually(() => assert.notEqual(code.serverProcess(SCRIPTED_SERVER), front));
    await follow("Why that one?", "It is teal.", "Remembered.");
  });

  scenario("a request in an excluded file gets the reason", async () => {
    await startAfresh("secrets.prod.yaml");
    await askForGhost();
    await code.expectMessage(/secrets\.prod\.yaml is excluded/);
  });

  scenario("indented code is inserted at the cursor's indentation", async () => {
    const method = "    def size(self):\n        return 1";
    say(`\`\`\`python\n${method}\n\`\`\``);
    await startAfresh("box.py");
    await code.keys.press("Control+End");
    await openChat();
    const turn = await ask("Write a method");
    await turn.getByRole("button", { name: "Copy answer" }).waitFor();
    say("");
    await code.click(turn.getByRole("button", { name: "Insert" }));
    await code.expectFocus("box.py");
    await code.expectSaved("box.py", `class Box:\n${method}`);
    for (const key of ["Enter", "Home"]) await code.keys.press(key);
    await code.keys.press("Shift+End");
    await code.click(turn.getByRole("button", { name: "Insert" }));
    await code.expectFocus("box.py");
    await code.expectSaved("box.py", `class Box:\n${method}\n${method}`);
  });

  scenario("a pause shows, and lasts until it is resumed", async () => {
    await code.command("foretype: Pause and Free the Memory");
    await code.expectStatus(/paused/);
    await code.command("foretype: Resume");
    await code.expectStatus(/CPU/);
  });

  scenario("a crash is one message, and suggestions come back", async () => {
    code.script({ replies: [{ when: "", say: "again\n" }], gpu_unused: "the driver is too old; update it" });
    await startAfresh("notes.txt");
    const front = code.serverProcess(SCRIPTED_SERVER);
    process.kill(front, "SIGKILL");
    await eventually(() => assert.notEqual(code.serverProcess(SCRIPTED_SERVER), front));
    await code.expectStatus(/CPU/);
    await code.keys.press("Control+End");
    // The status may still be that of the old server, and a key that comes before the new one asks nothing.
    await code.insistOnGhost(() => code.keys.insertText("\nup "), "again");
    await code.expectStatus(/GPU unused/);
    await code.readMessages(async (texts) => {
      assert.deepEqual(texts.sort(), [
        "foretype: the GPU is not used: the driver is too old; update it",
        "foretype: the server crashed (SIGKILL) and is restarting",
      ]);
      await code.photograph("crash");
    });
  });
});

describe("with next edits", () => {
  const sources = {
    "weights.py": `def gross(box):\n    return box.kg\n\n\nEMPTY = gross(None)\n${"\n".repeat(60)}FULL = gross(1)\n`,
    "parcel.py": 'from weights import gross\r\n\r\nprint("😀 größe", gross(2))\r\n',
    "fees.py": "def fee(cost):\n    low = cost * 2\n    return low\n",
    "zones.py": "def zone_of(town):\n    return town.zone\n",
    "route.py": "from zones import zone_of\n",
    "depot.py": "def nearest_depot(town):\n    return town.depot\n",
    "van.py": "import os\n\nstart = ",
    "rates.py": Array.from({ length: 200 }, (_, row) => `rate_${row} = ${row}\n`).join(""),
    "limits.json": '{"old": 1 "kg": 2}',
  };
  const program = path.join(code.home, "overheard");
  // The device must stay the same, because a change of it cancels the request that finds it.
  const complete = (text) => code.script({ device: "cpu (next edits)", replies: [{ when: "", say: text }] });
  const wire = path.join(code.home, "wire.log");
  before(() => {
    for (const [name, text] of Object.entries(sources)) writeFileSync(path.join(code.folder, name), text);
    writeFileSync(program, `#!/bin/bash\nexec '${SCRIPTED_SERVER}' lsp < <(tee -a '${wire}')\n`, { mode: 0o755 });
    complete("");
  });
  use({ ...scripted, path: program }, "next edits");

  /** What the extension has sent to the server, oldest first. */
  function sent(pattern) {
    const [, ...bodies] = readFileSync(wire, "utf8").split(/Content-Length: \d+\r\n\r\n/);
    return bodies.map((body) => JSON.parse(body)).filter(({ method }) => pattern.test(method));
  }

  async function expectLastSent(pattern, ...methods) {
    const last = () =>
      sent(pattern)
        .slice(-methods.length)
        .map(({ method }) => method);
    await eventually(() => assert.deepEqual(last(), methods));
  }

  async function press(...keys) {
    for (const key of keys) await code.keys.press(key);
  }

  /** Types over the word that starts in that column of the first line. */
  async function rename(name, column, word) {
    await startAfresh(name);
    await press("Control+Home", ...Array(column).fill("ArrowRight"), "Control+Shift+ArrowRight");
    await code.keys.type(word);
  }

  async function jumpAndAccept(...diff) {
    await press("Tab");
    await code.expectNextEdit(...diff, "Tab to accept");
    await press("Tab");
  }

  scenario("Tab leads through a rename in two files, and each edit is one undo step", async () => {
    const renamed = (name) => sources[name].replaceAll("gross", "laden");
    await rename("weights.py", 4, "laden");
    await code.expectNextEdit("-gross", "laden", "Tab to jump");
    await code.photograph("next-edit-rename");
    await jumpAndAccept("-gross", "laden");
    await code.expectNextEdit("Tab to next edit ↓ line 66");
    const order = ["workspace/executeCommand", "textDocument/didChange", "foretype/nextEdit"];
    await expectLastSent(/didChange$|executeCommand|nextEdit/, ...order);
    await jumpAndAccept("-gross", "laden");
    await code.expectNextEdit("Tab to next edit → parcel.py:1");
    await code.photograph("next-edit-marker");
    await jumpAndAccept("-gross", "laden");
    await code.expectNextEdit("-gross", "laden", "Tab to jump");
    await jumpAndAccept("-gross", "laden");
    await code.expectSaved("parcel.py", renamed("parcel.py"));
    await code.expectNextEdit();
    await press("Tab");
    await eventually(async () => assert.match(await code.editor.innerText(), /laden\s+\(2/));

    await press("Control+z", "Control+z");
    await code.expectSaved("parcel.py", sources["parcel.py"].replace("gross", "laden"));
    await code.open("weights.py");
    await code.expectSaved("weights.py", renamed("weights.py"));
    await press("Control+z");
    await code.expectSaved("weights.py", renamed("weights.py").replace("laden(1)", "gross(1)"));
    await expectLastSent(/didChange$|nextEdit/, "textDocument/didChange");
  });

  scenario("a selection or ghost text hides the offer, Escape rejects it, and Tab still indents", async () => {
    await rename("fees.py", 8, "price");
    await code.expectNextEdit("-cost", "price", "Tab to jump");
    await press("Shift+End");
    await code.expectNextEdit();
    await press("Escape", "ArrowDown", "End");
    await code.expectNextEdit("-cost", "price", "Tab to accept");
    complete(" + 1\n");
    await code.insistOnGhost(askForGhost, " + 1");
    await code.expectNextEdit();
    complete("");
    await press("Escape");
    await code.expectNextEdit("-cost", "price", "Tab to accept");
    await press("Escape");
    await code.expectNextEdit();
    await expectLastSent(/[nN]extEdit/, "foretype/rejectNextEdit");

    await rename("fees.py", 8, "amount");
    await code.expectNextEdit("-cost", "amount", "Tab to jump");
    await press("ArrowDown", "Home");
    await code.expectNextEdit("-cost", "amount");
    await press("Tab");
    await code.expectSaved("fees.py", sources["fees.py"].replace("cost", "amount").replace("low", "    low"));
    await press("End");
    await code.expectNextEdit("-cost", "amount", "Tab to accept");
    await press("Escape");
    await code.expectNextEdit();
  });

  scenario("an edit to a file that has changed since is dropped", async () => {
    await rename("zones.py", 4, "area_of");
    await code.expectNextEdit("Tab to next edit → route.py:1");
    writeFileSync(path.join(code.folder, "route.py"), "from towns import town_of\n");
    await press("Tab");
    await code.page.locator(".statusbar").getByText("that file has changed").waitFor();
    await code.expectNextEdit();
    await code.expectSaved("zones.py", sources["zones.py"].replace("zone_of", "area_of"));
  });

  scenario("an import is shown as a new line, and accepting it asks for no ghost text", async () => {
    await startAfresh("van.py");
    await press("Control+End");
    await code.keys.type("nearest_depot(home)");
    const line = "from depot import nearest_depot";
    await code.expectNextEdit(`+ ${line}`, "Tab to jump");
    await code.photograph("next-edit-import");
    await jumpAndAccept(`+ ${line}`);
    await code.expectSaved("van.py", `import os\n${line}\n\nstart = nearest_depot(home)`);
    await expectLastSent(/inlineCompletion|executeCommand/, "workspace/executeCommand");
  });

  scenario("only the diagnostics that an edit brings are passed on", async () => {
    await startAfresh("limits.json");
    await code.editor.locator(".squiggly-error").waitFor();
    await press("Control+End", "ArrowLeft", ",");
    await eventually(() => {
      const { diagnostics } = sent(/nextEdit/).at(-1).params.context;
      assert.deepEqual(
        diagnostics.map(({ message }) => message),
        ["Trailing comma"],
      );
    });
    await code.expectSaved("limits.json", sources["limits.json"].replace("}", ",}"));
  });

  scenario("the place where the cursor rests is warmed, and scrolling tells the server nothing", async () => {
    const log = path.join(code.home, "prompts.jsonl");
    const rests = () => sent(/foretype\/cursor/).map(({ params }) => params);
    const expectRestAt = (line) => eventually(() => assert.deepEqual(rests().at(-1).position, { line, character: 0 }));
    await startAfresh("rates.py");
    await expectRestAt(0);
    code.script({ device: "cpu (next edits)", log });
    const known = rests().length;
    await code.editor.hover();
    await code.page.mouse.wheel(0, 2000);
    await code.page.waitForTimeout(500);
    await press("Control+End");
    await expectRestAt(200);
    assert.equal(rests().length, known + 1);
    assert.match(rests().at(-1).textDocument.uri, /rates\.py$/);
    await eventually(() => assert.match(readFileSync(log, "utf8"), /"max_tokens":0,"prompt":".*rate_199 = 199/));
  });
});

describe("with a base model for chat", () => {
  use({ ...real, "chat.model": path.resolve("tests/goldens/qwen2/model.gguf") }, "1 thread");

  scenario("a refactor's refusal offers to choose a chat model", async () => {
    await startAfresh("tiny.py");
    await refactor("Simplify");
    await code.readMessages((_, centre) => centre.getByRole("button", { name: "Choose Chat Model…" }).waitFor(attempt));
  });
});
