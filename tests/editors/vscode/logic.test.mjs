// The parts of the extension that need no editor.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { createMessageConnection } from "vscode-jsonrpc/node";
import { TextDocument } from "vscode-languageserver-textdocument";

import manifest from "../../../editors/vscode/package.json";
import { findBinary } from "../../../editors/vscode/src/binary";
import { dedent } from "../../../editors/vscode/src/chat/indentation";
import { mentionAt } from "../../../editors/vscode/src/chat/mentions";
import { listModels, suits, useModel } from "../../../editors/vscode/src/hub";
import { printable, rowsOf } from "../../../editors/vscode/src/next_edit/layout";
import { newDiagnostics } from "../../../editors/vscode/src/next_edit/new_diagnostics";
import { fits } from "../../../editors/vscode/src/next_edit/staleness";
import { wordDiff } from "../../../editors/vscode/src/next_edit/word_diff";
import { editsByFile } from "../../../editors/vscode/src/refactor/files";
import { layOut } from "../../../editors/vscode/src/refactor/hunks";
import { Proposal } from "../../../editors/vscode/src/refactor/proposal";
import { changedSettings, serverKeys, serverName, serverSettings } from "../../../editors/vscode/src/settings";
import { withoutOvertakenChanges } from "../../../editors/vscode/src/sync_order";
import { remainder } from "../../../editors/vscode/src/type_along";
import { byteSize, describeStatus, withEditorHint, withoutLinks } from "../../../editors/vscode/src/wording";
import { renderAnswer } from "../../../editors/vscode/webview/markdown";

const properties = Object.assign({}, ...manifest.contributes.configuration.map((group) => group.properties));

/** Whole numbers below a bound, by Park and Miller's generator. */
function seeded(seed) {
  return (bound) => (seed = (seed * 48271) % 2147483647) % bound;
}

/** Asks a fresh server for a download. */
async function pull(binary, params) {
  const server = spawn(binary, ["lsp", "--standalone"], { stdio: ["pipe", "pipe", "ignore"] });
  const closed = once(server, "close");
  const connection = createMessageConnection(server.stdout, server.stdin);
  connection.listen();
  try {
    await connection.sendRequest("initialize", { processId: null, rootUri: null, capabilities: {} });
    await connection.sendNotification("initialized", {});
    return await connection.sendRequest("foretype/pull", params);
  } finally {
    connection.dispose();
    server.stdin.end();
    await closed;
  }
}

test("the Settings UI holds the settings of docs/reference/settings.md, with their values and defaults", () => {
  const table = readFileSync("docs/reference/settings.md", "utf8").split("## Keys")[1].split("\n## ")[0];
  const rows = [...table.matchAll(/^\| `(.+?)` \| (.+?) \| (.+?) \| (.+?) \|/gm)];
  assert.deepEqual(serverKeys.map(serverName).sort(), rows.map((row) => row[1]).sort());
  for (const [, name, values, usual, repositoryMay] of rows) {
    const ours = properties[`foretype.${serverKeys.find((key) => serverName(key) === name)}`];
    assert.equal(String(ours.default ?? "") || "unset", usual, name);
    assert.equal(ours.scope, repositoryMay === "no" ? "machine" : "window", name);
    const [, least, most] = /from (\d+) to (\d+)/.exec(values) ?? [];
    assert.deepEqual([ours.minimum, ours.maximum], [least && Number(least), most && Number(most)], name);
    if (ours.enum) assert.equal(`one of ${ours.enum.join(", ")}`, values, name);
  }
  assert.equal(properties["foretype.path"].scope, "machine");
});

test("only what was set is sent, and a workspace can only lengthen a list", () => {
  const set = {
    model: { globalValue: "" },
    "completion.inComments": { globalValue: true, workspaceValue: false },
    "engine.gpuLayers": { globalValue: 0 },
    "context.exclude": { globalValue: ["keys/"], workspaceValue: ["!keys/", "vendor/"] },
  };
  assert.deepEqual(
    serverSettings((key) => set[key]),
    { "completion.in_comments": false, "engine.gpu_layers": 0, "context.exclude": ["keys/", "vendor/"] },
  );
  const changes = changedSettings({ model: "a", threads: 2, list: ["x"] }, { threads: 4, list: ["x"] });
  assert.deepEqual(changes, { model: null, threads: 4 });
});

test("a workspace can turn next edits off, but not back on", () => {
  const sent = (globalValue, workspaceValue) =>
    serverSettings((key) => (key === "nextEdit.enabled" ? { globalValue, workspaceValue } : {}))["next_edit.enabled"];
  assert.deepEqual([sent(true, false), sent(false, true), sent(undefined, true)], [false, false, undefined]);
});

test("the program is found by the setting, then in the extension, then on PATH", (t) => {
  const home = mkdtempSync(path.join(tmpdir(), "foretype-"));
  t.after(() => rmSync(home, { recursive: true }));
  const [own, bundled, onPath, plain] = ["own", "bundled", "on path", "plain"].map((folder) => {
    mkdirSync(path.join(home, folder));
    writeFileSync(path.join(home, folder, "foretype"), "", { mode: folder === "plain" ? 0o644 : 0o755 });
    return path.join(home, folder, "foretype");
  });
  const relative = path.relative(".", own);
  const searchPath = [relative, plain, onPath].map((file) => path.dirname(file)).join(":");
  const find = (places) => findBinary({ setting: "", bundled, searchPath, home, ...places });
  assert.equal(find({ setting: "~/own/foretype" }), own);
  assert.equal(find({ setting: "foretype" }), onPath);
  assert.equal(find({}), bundled);
  assert.equal(find({ bundled: "/missing" }), onPath);
  assert.throws(() => find({ bundled: "/missing", searchPath: "" }), /not on PATH; build it/);
  assert.throws(() => find({ setting: home }), /no program at/);
  assert.throws(() => find({ setting: relative }), /relative path/);
});

test("the program's list of models and its refusals are understood", async (t) => {
  const home = mkdtempSync(path.join(tmpdir(), "foretype-"));
  const { env } = process;
  t.after(() => (rmSync(home, { recursive: true }), (process.env = env)));
  process.env = { HOME: home };
  const file = path.join(home, ".lmstudio/models/acme/my coder/模型  v2.gguf");
  cpSync("tests/goldens/qwen2/model.gguf", file);

  const [here, usual, ...others] = await listModels(env.FORETYPE_BINARY);
  assert.deepEqual([here.name, here.isHere, here.from], [file, true, "LM Studio"]);
  assert.deepEqual([usual.isDefault, usual.isHere], [true, false]);
  assert.ok(others.length > 0 && others.every((model) => !model.isHere && !model.isDefault));
  const offered = (setting) => [usual, ...others].filter((model) => suits(model, setting)).map(({ name }) => name);
  const large = ["qwen3.6-35b-a3b", "qwen3.6-35b-a3b-iq3", "qwen3.6-35b-a3b-q3"];
  assert.deepEqual(offered("chat.model").sort(), [
    "granite-4.0-350m",
    "qwen3.5-0.8b",
    "qwen3.5-4b",
    ...large,
    "starter",
  ]);
  assert.ok(offered("model").includes("qwen2.5-coder-0.5b") && !offered("model").includes("zeta-2"));
  assert.ok(suits(here, "chat.model"));
  const beside = await listModels(env.FORETYPE_BINARY, { model: "qwen2.5-coder-0.5b", threads: 2 });
  assert.ok(
    suits(
      beside.find((model) => model.isChatOffer),
      "chat.model",
    ),
  );
  await assert.rejects(useModel(env.FORETYPE_BINARY, "chat.model", file), { message: /^\/.* is a base model.*; / });
  assert.equal((await useModel(env.FORETYPE_BINARY, "model", file)).message, `Suggestions now use ${file}.`);
  assert.deepEqual((await listModels(env.FORETYPE_BINARY))[0].usedAs, ["model"]);
  assert.deepEqual([531e6, 999.6e6, 22.66e9].map(byteSize), ["531 MB", "1.0 GB", "22.7 GB"]);
  await assert.rejects(pull(env.FORETYPE_BINARY, { name: "--help" }), { message: /^(?!foretype).*--help.*; / });
});

test("a change that a close or an open has overtaken is not sent", async () => {
  const sent = [];
  const filter = withoutOvertakenChanges();
  for (const step of ["Open 1", "Change 2", "Close", "Change 3", "Open 4", "Change 4", "Change 5"]) {
    const [event, version] = step.split(" ");
    const params = { textDocument: { uri: "file:///a", version: Number(version) } };
    await filter({ method: `textDocument/did${event}` }, () => sent.push(step), params);
  }
  assert.deepEqual(sent, ["Open 1", "Change 2", "Close", "Open 4", "Change 5"]);
});

test("typing along leaves the rest, whatever closers the editor adds", () => {
  const call = { text: "area(width, 😀)", kept: " # note" };
  assert.deepEqual(remainder(call, "ar", " # note"), { text: "ea(width, 😀)", covers: 0 });
  assert.deepEqual(remainder(call, "area(", ") # note"), { text: "width, 😀)", covers: 1 });
  assert.equal(remainder(call, "area(width, 😀", ") # note"), undefined);
  assert.equal(remainder(call, "area(width, 😀)", " # note"), undefined);
  assert.equal(remainder(call, "arc", " # note"), undefined);
  assert.equal(remainder(call, "ar", "] # note"), undefined);
  assert.equal(remainder(call, "ar", ""), undefined);
});

test("typing along agrees with the cases that the server and Neovim share", () => {
  const { cases } = JSON.parse(readFileSync("tests/type_along.json", "utf8"));
  assert.ok(cases.length > 0);
  for (const example of cases) {
    const { text, kept, typed, after, left, covers } = example;
    const rest = remainder({ text, kept }, typed, after);
    // The cases count characters, and the extension counts UTF-16 units.
    const found = rest && { left: rest.text, covers: [...after.slice(0, rest.covers)].length };
    assert.deepEqual(found, left === null ? undefined : { left, covers }, JSON.stringify(example));
  }
});

test("the status bar says what is going on", () => {
  const ready = { state: "ready", message: "", model: "/m/a.gguf", contextTokens: 32768, percent: null };
  const look = (status, enabled = true) =>
    describeStatus({ ...ready, device: "cpu (AVX2, 2 threads)", ...status }, { enabled, busy: false });
  assert.equal(look({}).text, "$(sparkle) foretype: 32k · CPU");
  assert.equal(look({ state: "warming", percent: 41.7 }).text, "$(sync~spin) foretype: warming 41%");
  assert.equal(look({ state: "loading" }).text, "$(sync~spin) foretype: loading");
  assert.equal(look({}, false).text, "$(circle-slash) foretype: off");
  assert.equal(look({ state: "error" }, false).tone, "error");
  assert.equal(look({ state: "paused" }, false).text, "$(debug-pause) foretype: paused");
  assert.equal(look({ state: "idle" }).text, "$(sparkle) foretype: idle");
  const remote = look({ state: "loading", remote: "http://gpu:8000" });
  assert.equal(remote.text, "$(sync~spin) foretype: loading $(cloud-upload)");
  assert.ok(remote.details.includes("Code is sent to http://gpu:8000"));
  const unused = look({ gpuUnused: "no driver; install one" });
  assert.equal(unused.text, "$(warning) foretype: 32k · CPU (GPU unused)");
  assert.equal(unused.details.at(-1), "The GPU is not used: no driver; install one");
  assert.equal(withoutLinks("[a](command:x) [b](y)"), "[a] (command:x) [b] (y)");
});

test("a hint that names a shell command gives way to one for the editor", () => {
  const message = "no model has been fetched yet; run `foretype pull` to fetch one";
  const shown = "no model has been fetched yet; download one, or choose one that you have";
  assert.equal(withEditorHint(message, "no_model"), shown);
  assert.equal(withEditorHint("a is no model; use `foretype pull`", "other"), "a is no model; choose another model");
  assert.equal(withEditorHint("the disk is full; free some", "other"), "the disk is full; free some");
  const status = { state: "error", message, errorKind: "no_model", needsModel: true };
  assert.deepEqual(describeStatus(status, { enabled: true, busy: false }).details, [shown]);
});

test("inserted code loses only the indentation that all its lines share", () => {
  assert.equal(dedent("    def f():\n\n  \n        pass"), "def f():\n\n\n    pass");
  assert.equal(dedent("\t\tgo()\n\t}"), "\tgo()\n}");
  for (const code of ["a\n  b", "\ta\n  b", ""]) assert.equal(dedent(code), code);
});

test("the @word at the caret is found whole, and an address has none", () => {
  const found = (marked) => {
    const text = marked.replace("▮", "");
    const place = mentionAt(text, marked.indexOf("▮"));
    return place && [place.prefix, text.slice(place.start, place.end)];
  };
  assert.deepEqual(found("@▮"), ["", "@"]);
  assert.deepEqual(found("why (@src/a▮b.py)?"), ["src/a", "@src/ab.py"]);
  assert.deepEqual(found('see @"my f▮ile.py" too'), ['"my f', '@"my file.py"']);
  assert.deepEqual(found('@"my▮ and @"b c"'), ['"my', '@"my']);
  for (const text of ["me@ho▮", "@a ▮", '@"a b" c▮']) assert.equal(found(text), undefined);
});

test("every file of a refactor's result is kept, or the whole is refused", () => {
  const edits = [{ newText: "x\n" }];
  const change = (uri, version, given = edits) => ({ textDocument: { uri, version }, edits: given });
  const create = (uri) => ({ kind: "create", uri });
  const files = (...documentChanges) => editsByFile({ documentChanges });
  assert.deepEqual(files(create("a"), change("b", 3), change("a", null), change("c", 1, []), create("d")), [
    { uri: "a", version: null, isNew: true, edits },
    { uri: "b", version: 3, isNew: false, edits },
    { uri: "d", version: null, isNew: true, edits: [] },
  ]);
  assert.throws(() => files(change("a", 1), { kind: "delete", uri: "b" }), /cannot be previewed/);
  assert.throws(() => files(change("a", 1), change("a", 1)), /cannot be previewed/);
});

test("the diff of random hunks shows just their lines", () => {
  const random = seeded(7);
  for (let round = 0; round < 3000; round++) {
    // Every line is unique, so the right result can be had by search and replace.
    const eol = ["\n", "\r\n"][random(2)];
    const lines = Array.from({ length: 12 }, (_, line) => `<😀${line}>`);
    const document = TextDocument.create("file:///a", "", 1, lines.join(eol) + [eol, ""][random(2)]);
    const hunks = [random(3), 4 + random(3), 9 + random(3)].map((line, id) => {
      const isWhole = line < 11 && random(2) === 0;
      const old = isWhole ? lines[line] + eol : `😀${line}>`;
      const newText = [`new${id}`, `new${id}${eol}more`, ""][random(3)].replace(/.$/, isWhole ? `$&${eol}` : "$&");
      const at = document.getText().indexOf(old);
      const range = { start: document.positionAt(at), end: document.positionAt(at + old.length) };
      return { id, old, edit: { range, newText }, accepted: false };
    });
    const original = document.getText();
    const expected = hunks.reduceRight((text, { old, edit }) => text.replace(old, edit.newText), original);
    const edits = hunks.map((hunk) => hunk.edit);
    assert.equal(TextDocument.applyEdits(document, edits), expected);

    const diff = layOut(original, hunks);
    const without = (indexes) => diff.lines.filter((_, index) => !indexes.includes(index)).join(eol);
    assert.equal(without(diff.added), original);
    assert.equal(without(diff.removed), expected);
    const allAccepted = hunks.map((hunk) => ({ ...hunk, accepted: true }));
    assert.equal(layOut(original, allAccepted).lines.join(eol), expected);
  }
});

test("a proposal takes the server's answer only for the version that it asked about", async () => {
  const at = (line) => ({
    range: { start: { line, character: 0 }, end: { line: line + 1, character: 0 } },
    newText: "",
  });
  const file = { version: 2, text: "second", getText: () => file.text };
  const proposal = new Proposal("first", [0, 2, 4, 6].map(at));
  const answers = [
    () => Promise.reject(new Error("no server")),
    () => ({ version: 1, edits: [0, 2, 4, 6].map(at) }), // The server has not heard of the change yet.
    () => {
      // Meanwhile the user rejects the last hunk, accepts the first, and types.
      proposal.hunks = proposal.hunks.slice(0, 3).map((hunk) => ({ ...hunk, accepted: hunk.id === 0 }));
      Object.assign(file, { version: 3, text: "third" });
      return { version: 2, edits: [at(1), "applied", "conflict", "conflict"] };
    },
    () => ({ version: 3, edits: [at(5)] }),
  ];
  const [asked, conflicts] = [[], []];
  const rebaser = {
    rebase: async (baseText, edits) => (asked.push(`${baseText} ${edits.length}`), answers.shift()()),
    onMoved: (count) => conflicts.push(count),
  };
  await assert.rejects(proposal.catchUp(file, rebaser), /no server/);
  assert.ok(!proposal.fits(file));
  await Promise.all([proposal.catchUp(file, rebaser), proposal.catchUp(file, rebaser)]);
  assert.deepEqual(asked, ["first 4", "first 4", "first 4", "second 1"]);
  assert.deepEqual(conflicts, [1, 0]);
  assert.deepEqual([proposal.text, proposal.hunks], ["third", [{ id: 0, edit: at(5), accepted: true }]]);
});

/** The next edit that puts `text` in the place of what stands between « and ». */
function nextEditOf(marked, text, version = null) {
  const document = TextDocument.create("", "", 0, marked.replace(/[«»]/g, ""));
  const [start, end] = [marked.indexOf("«"), marked.indexOf("»") - 1].map((offset) => document.positionAt(offset));
  const oldLines = document
    .getText()
    .split("\n")
    .slice(start.line, end.line + 1);
  return { textDocument: { version }, range: { start, end }, text, oldLines };
}

/** A line with its changed words as [old|new], or after a - or a + if all of it goes or comes. */
function drawn(marked, text) {
  const { words, removedLines, added } = wordDiff(nextEditOf(marked, text));
  const lines = marked.replace(/[«»]/g, "").split("\n");
  for (const { line, start, end, text } of words.toReversed()) {
    lines[line] = `${lines[line].slice(0, start)}[${lines[line].slice(start, end)}|${text}]${lines[line].slice(end)}`;
  }
  for (const line of removedLines) lines[line] = `-${lines[line]}`;
  if (added) lines.splice(added.above, 0, ...added.lines.map((line) => `+${line}`));
  return lines.join("\n");
}

test("a next edit is drawn by the word, and by the line where lines come or go", () => {
  assert.equal(drawn("\n😀 = «größe(a) + größe»(b)", "höhe(a) + höhe"), "\n😀 = [größe|höhe](a) + [größe|höhe](b)");
  assert.equal(drawn("f(a«»)", ", b"), "f(a[|, b])");
  assert.equal(drawn("# «the old» sum", "a new"), "# [the old|a new] sum");
  assert.equal(drawn("«  »x", "    "), "  [|  ]x");
  assert.equal(drawn("import os\n«»\nx", "import re\n"), "import os\n+import re\n\nx");
  assert.equal(drawn("import os«»", "\nimport re"), "import os\n+import re");
  assert.equal(drawn("a\n«b\n»c", ""), "a\n-b\nc");
  assert.equal(drawn("x = f(«a)»\ny", "b)\ncheck(x)"), "x = f([a|b])\n+check(x)\ny");
  assert.equal(drawn("«run(a)»\ny", "if a:\n  run(a)"), "-run(a)\n+if a:\n+  run(a)\ny");
});

test("what is drawn of any next edit is what accepting it gives", () => {
  const random = seeded(5);
  const some = (most) =>
    Array.from({ length: random(most) }, () => ["a", "bé", " ", "\n", "😀", "("][random(6)]).join("");
  for (let round = 0; round < 3000; round++) {
    const [head, old, tail, text] = [some(5), some(12), some(5), some(12)];
    const lines = drawn(`${head}«${old}»${tail}`, text).split("\n");
    const kept = lines.filter((line) => !line.startsWith("-")).map((line) => line.replace(/^\+|\[.*?\||\]/g, ""));
    assert.equal(kept.join("\n"), head + text + tail, JSON.stringify([head, old, tail, text]));
  }
});

test("new lines form a box beside the lines on the screen, however long or few those are", () => {
  const boxed = (texts, above, lines) => {
    const screen = texts.map((text, line) => ({ line, text }));
    const shown = [...texts];
    for (const { line, character, gap, text } of rowsOf({ added: { above, lines } }, screen, 4)) {
      shown[line] = texts[line].slice(0, character) + " ".repeat(gap) + text.replaceAll("\u00a0", " ");
    }
    return shown;
  };
  assert.deepEqual(boxed(["a", "\tb", "名", "d"], 1, ["x", "\ty"]), ["a", "\tb  + x", "名     +     y", "d"]);
  assert.deepEqual(boxed(["a", "", "c"], 1, ["x"]), ["a", "+ x", "c"]);
  assert.deepEqual(boxed(["a", "b", "c"], 3, ["x", "y"]), ["a", "b  + x", "c  + y"]);
  assert.deepEqual(boxed(["a", "b"], 1, ["x", "y", "z"]), ["a  + x", "b  + y + z"]);
  assert.deepEqual(boxed(["😀".repeat(500)], 0, ["x".repeat(99)]), [`${"😀".repeat(8)}  + ${"x".repeat(99)}`]);
});

test("no character of a next edit can end a decoration's CSS string or reorder its text", () => {
  assert.equal(printable("a\f}\r\0\u2028\u202e<b> \tc", 4), "a\ufffd}\ufffd\ufffd\ufffd\ufffd<b>\u00a0\u00a0c");
});

test("a next edit fits only its own version and lines", () => {
  const document = (version, ...lines) => ({ version, lineCount: lines.length, lineAt: (at) => ({ text: lines[at] }) });
  const [open, closed] = [3, null].map((version) => nextEditOf("a\n«b\nc»d", "x", version));
  assert.ok(fits(open, document(3, "a", "b", "cd")));
  assert.ok(!fits(open, document(4, "a", "b", "cd")));
  assert.ok(fits(closed, document(1, "other", "b", "cd")));
  assert.ok(!fits(closed, document(1, "a", "b", "cd ")));
  assert.ok(!fits(closed, document(1, "a", "b")));
});

test("a diagnostic that has only moved is not new, but one more of its kind is", () => {
  const at = (line, message, uri = "a") => ({ uri, message, range: { start: { line } } });
  const before = [at(1, "unused"), at(5, "undefined")];
  const fresh = [at(3, "undefined"), at(4, "too few arguments"), at(1, "unused", "b")];
  assert.deepEqual(newDiagnostics(before, [at(2, "unused"), ...fresh, at(5, "undefined")]), fresh);
});

const linksIn = (html) => [...html.matchAll(/<a [^>]*>(.*?)<\/a>/g)].map((link) => link[1]);

test("only checked citations are links, and only where they are whole", () => {
  const answer = "**a.py:1**, `a.py:1-3`, pkg/__init__.py:2; not a.py:12, data.py:1, b/a.py:1 or a.py:1-9. 见a.py:1";
  const labels = ["a.py:1", "a.py:1-3", "pkg/__init__.py:2"];
  assert.deepEqual(linksIn(renderAnswer(answer, labels)), [...labels, "a.py:1"]);
  assert.deepEqual(linksIn(renderAnswer("[slug]/<b>.py:1", ["[slug]/<b>.py:1"])), ["[slug]/&lt;b&gt;.py:1"]);
  assert.match(renderAnswer("```\n# a.py:1\n```", labels), /<code># a\.py:1<\/code>/);
});

test("no mix of Markdown and HTML gives a tag or an attribute of the model's own", () => {
  const pieces = ["<script>", "<img src=x onerror=go()>", "[a](command:x)", "![a](x.png)", "<mailto:a@a.invalid>"];
  pieces.push("[r]: x", "[r]", "```", '```py"><b x="', "```html\n", "`", "\n", "\n\n", "    ", "> ", "| a |\n|---|\n");
  pieces.push("a.py:1", "\uE0000\uE001", "&#xE000;0&#xE001;", "&lt;b&gt;", "**", '"', " ");
  const ours = [
    /<a class="citation" role="link" tabindex="0" data-action="open">a\.py:1<\/a>/g,
    /<\/?(p|pre|code|strong|em|blockquote|table|thead|tbody|tr|th|td|span|div|button|hr|br|ul|li)>/g,
    /<(div|span) class="[\w -]+">|<button data-action="(copy|insert|apply)">/g,
  ];
  const random = seeded(11);
  for (let round = 0; round < 2000; round++) {
    const answer = Array.from({ length: 8 }, () => pieces[random(pieces.length)]).join("");
    const rest = ours.reduce((html, tags) => html.replace(tags, ""), renderAnswer(answer, ["a.py:1"]));
    assert.doesNotMatch(rest, /[<>]/, JSON.stringify(answer));
  }
});
