// The review of one file of a refactor. The file changes only after the last decision, so that is one undo step.
import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";

import { fromRange, fromServerUri, toRange, toServerUri } from "../client";
import { notify, notifyFailure, withProgress } from "../notify";
import type { Server } from "../server";
import { count } from "../wording";
import { editsByFile, type FileEdits } from "./files";
import { type Change, followAll, type Hunk, layOut } from "./hunks";
import { Preview } from "./preview";
import { createFile, nameOf, type Target } from "./target";

const topOfFile = { start: { line: 0, character: 0 }, end: { line: 0, character: 0 } };

export class Review {
  readonly preview: Preview;
  phase: "writing" | "deciding" | "over" = "writing";
  warnings: string[] = [];
  private markEnded = (): void => undefined;
  /** Settles once the preview has closed and the file is written. */
  readonly ended = new Promise<void>((resolve) => (this.markEnded = resolve));
  /** Undecided and accepted hunks, always against the document as it is now. */
  private hunks: Hunk[] = [];
  private reached: number;
  private readonly history: { version: number; changes: readonly Change[] }[] = [];
  private readonly cancellation = new vscode.CancellationTokenSource();
  private readonly listeners: vscode.Disposable[];

  constructor(
    readonly target: Target,
    private readonly range: vscode.Range | undefined,
    private readonly onPhase: () => void,
  ) {
    const { uri, document } = target;
    this.reached = range?.start.line ?? 0;
    this.preview = new Preview(uri, layOut(document?.getText() ?? "", [], this.reached), () => {
      void this.decideRest(false);
    });
    this.listeners = [
      vscode.workspace.onDidChangeTextDocument((event) => {
        if (event.document === document && event.contentChanges.length > 0) this.follow(event);
      }),
      vscode.workspace.onDidCloseTextDocument((closed) => {
        // A change of language is reported as a close too.
        if (closed !== document || !document.isClosed) return;
        notify("Information", "the file was closed, so its refactor is dropped");
        void this.abandon();
      }),
    ];
  }

  /** Asks for the refactor, and offers this file's part of it. Gives the parts for other files. */
  async run(server: Server, instruction: string): Promise<FileEdits[]> {
    const { range } = this;
    const { uri, languageId, document } = this.target;
    const { token } = this.cancellation;
    const params = { textDocument: { uri: toServerUri(uri) }, range: range && fromRange(range), instruction };
    const firstLine = this.reached;
    const lineCount = (range?.end.line ?? document?.lineCount ?? 0) - firstLine + 1;
    const opened = this.preview.open(languageId, firstLine);
    try {
      const { edit, warnings } = await withProgress("foretype is rewriting", (showShare, cancelled) => {
        cancelled.onCancellationRequested(() => void this.abandon());
        return server.request("foretype/refactor", params, token, ({ version, edits, line }) => {
          if (this.phase !== "writing") return;
          const known = this.hunks.length;
          this.place(edits, version);
          this.reached = line;
          this.draw(this.hunks.length > known ? this.hunks.at(-1)?.id : undefined);
          showShare(Math.min(Math.max(line - firstLine, 0) / lineCount, 1), `line ${line + 1}`);
        });
      });
      await opened;
      if (token.isCancellationRequested) throw new vscode.CancellationError(); // The tab may have opened since.
      const files = editsByFile(edit);
      const own = files.find((file) => fromServerUri(file.uri).toString() === uri.toString());
      const others = files.filter((file) => file !== own);
      if (warnings.length > 0) notify("Warning", warnings.join(" ")); // One says so if there are no edits.
      if (others.length > 0)
        notify(
          "Information",
          `the refactor also changes ${others.map(nameOf).join(", ")}. Each file has its own preview.`,
        );
      this.reportOvertaken(this.place(own?.edits ?? [], own?.version ?? 0));
      await this.startDeciding(warnings);
      return others;
    } catch (error) {
      if (!token.isCancellationRequested) notifyFailure(error);
      await Promise.allSettled([opened]);
      await this.abandon();
      return [];
    }
  }

  /** Offers this file's part of a refactor that was asked for in another. The edits are against `baseText`. */
  async offer(file: FileEdits, baseText: string, warnings: string[]): Promise<void> {
    const { languageId, document } = this.target;
    try {
      await this.preview.open(languageId, 0);
      if (this.cancellation.token.isCancellationRequested) throw new vscode.CancellationError();
      if (document && document.getText() !== baseText) {
        throw new Error(`${nameOf(file)} changed meanwhile, so its part of the refactor is dropped; try again`);
      }
      // An empty new file needs a decision too.
      this.place(file.edits.length > 0 ? file.edits : [{ range: topOfFile, newText: "" }], Infinity);
      await this.startDeciding(warnings);
    } catch (error) {
      if (!this.cancellation.token.isCancellationRequested) notifyFailure(error);
      await this.abandon();
    }
  }

  /** The undecided hunk at or after a line of the preview, or else the last. */
  hunkAt(line: number): number | undefined {
    const places = this.preview.shown?.places.filter(({ id }) => this.isUndecided(id)) ?? [];
    return (places.find(({ end }) => line < end) ?? places.at(-1))?.id;
  }

  isLastUndecided(id: number): boolean {
    return this.hunks.every((hunk) => hunk.accepted !== (hunk.id === id));
  }

  async decide(id: number, accepted: boolean): Promise<void> {
    if (this.phase !== "deciding" || !this.isUndecided(id)) return;
    this.hunks = this.hunks.flatMap((hunk) => (hunk.id !== id ? hunk : accepted ? { ...hunk, accepted } : []));
    const undecided = this.hunks.filter((hunk) => !hunk.accepted);
    await this.proceed((undecided.find((hunk) => hunk.id > id) ?? undecided[0])?.id);
  }

  /** Decides all that are undecided. While the model writes, rejecting cancels it. */
  async decideRest(accepted: boolean): Promise<void> {
    if (this.phase === "writing" && !accepted) await this.abandon();
    if (this.phase !== "deciding") return;
    this.hunks = this.hunks.filter((hunk) => accepted || hunk.accepted).map((hunk) => ({ ...hunk, accepted: true }));
    await this.proceed();
  }

  /** Ends it with the file as it is. */
  async abandon(): Promise<void> {
    this.hunks = [];
    this.cancellation.cancel();
    await this.finish();
  }

  private async startDeciding(warnings: string[]): Promise<void> {
    this.warnings = warnings;
    this.phase = "deciding";
    this.preview.shown = undefined; // A streamed diff gets no buttons.
    this.onPhase();
    await this.proceed(this.hunks[0]?.id);
  }

  private isUndecided(id: number): boolean {
    return this.hunks.some((hunk) => hunk.id === id && !hunk.accepted);
  }

  /** Takes edits against an earlier version, and says how many the user's typing has overtaken since. */
  private place(edits: lsp.TextEdit[], version: number): number {
    const since = this.history.filter((entry) => entry.version > version).flatMap((entry) => entry.changes);
    const hunks = edits.map((edit, id) => ({ id, edit, accepted: false }));
    this.hunks = followAll(hunks, since);
    return edits.length - this.hunks.length;
  }

  private follow({ document, contentChanges: changes }: vscode.TextDocumentChangeEvent): void {
    if (this.phase === "writing") this.history.push({ version: document.version, changes });
    const before = this.hunks.length;
    this.hunks = followAll(this.hunks, changes);
    if (this.phase === "writing") this.draw();
    if (this.phase !== "deciding") return;
    this.reportOvertaken(before - this.hunks.length);
    // Accepted hunks wait for a decision of the user's, rather than land in the middle of typing.
    if (this.hunks.length > 0) this.draw();
    else void this.finish();
  }

  private reportOvertaken(hunks: number): void {
    if (hunks > 0) notify("Warning", `you edited the lines of ${count(hunks, "proposed change")}, so your text stays`);
  }

  private draw(visitedId?: number): void {
    const diff = layOut(
      this.target.document?.getText() ?? "",
      this.hunks,
      this.phase === "writing" ? this.reached : Infinity,
    );
    this.preview.draw(diff, diff.places.find(({ id }) => id === visitedId)?.start);
  }

  private async proceed(nextId?: number): Promise<void> {
    if (this.hunks.every((hunk) => hunk.accepted)) await this.finish();
    else this.draw(nextId);
  }

  private async finish(): Promise<void> {
    const { phase } = this;
    this.phase = "over";
    try {
      await this.preview.close();
      if (phase !== "over" && this.hunks.length > 0) await this.apply();
      if (phase === "deciding") this.deselect();
    } finally {
      this.onPhase();
      if (phase !== "over") {
        vscode.Disposable.from(...this.listeners).dispose();
        this.markEnded();
      }
    }
  }

  /** The lines that were selected for the refactor would be replaced by the next key. */
  private deselect(): void {
    const editor = vscode.window.activeTextEditor;
    if (!this.range || !editor || editor.document !== this.target.document) return;
    editor.selection = new vscode.Selection(editor.selection.start, editor.selection.start);
  }

  private async apply(): Promise<void> {
    const { uri, document } = this.target;
    if (!document) return createFile(uri, this.hunks.map(({ edit }) => edit.newText).join(""));
    const editor = await vscode.window.showTextDocument(document);
    // VS Code refuses an edit if a key got there first. By then the hunks have followed that key.
    for (let version = -1; version !== document.version;) {
      version = document.version;
      const edits = this.hunks.map((hunk) => hunk.edit);
      const applied = await editor.edit((builder) => {
        for (const { range, newText } of edits) builder.replace(toRange(range), newText);
      });
      if (applied) return;
    }
    notify("Error", "VS Code did not take the edit; see whether the file is read-only");
  }
}
