// Next edits: holds the one that is on offer, and decides what is shown of it and what Tab and Escape do.
import * as path from "node:path";
import * as vscode from "vscode";

import { fromServerUri, isServedUri, toRange } from "../client";
import type { GhostText } from "../ghost_text";
import { type NextEdit, rejectNextEdit } from "../protocol";
import type { Refactors } from "../refactor/refactors";
import type { Server } from "../server";
import { Requests } from "./requests";
import { fits } from "./staleness";
import { View } from "./view";
import { type WordDiff, wordDiff } from "./word_diff";

interface Offer {
  edit: NextEdit;
  diff: WordDiff;
  uri: vscode.Uri;
  /** The document whose change led to it. */
  source: vscode.TextDocument;
}

/** The values of the context key `foretype.nextEdit`. With "shown", Escape is ours but Tab indents. */
type State = "hidden" | "shown" | "jump" | "accept";

function isIn({ uri }: Offer, document: vscode.TextDocument): boolean {
  return uri.toString() === document.uri.toString();
}

export class NextEdits implements vscode.Disposable {
  private offer: Offer | undefined;
  private state: State = "hidden";
  /** Where Tab has put the cursor. There the next Tab goes on, even in the indentation. */
  private landing: vscode.Position | undefined;
  private isBusy = false;
  private readonly view = new View();
  private readonly requests: Requests;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly ghostText: GhostText,
    private readonly refactors: Refactors,
  ) {
    this.requests = new Requests(server, (edit, source) => {
      this.receive(edit, source);
    });
    const draw = (): void => {
      this.draw();
    };
    this.listeners = [
      vscode.workspace.onDidChangeTextDocument((event) => {
        if (event.contentChanges.length > 0) this.follow(event);
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const { offer } = this;
        if (offer && (!editor || editor.document === offer.source || isIn(offer, editor.document))) this.draw();
        else this.drop();
      }),
      vscode.window.onDidChangeTextEditorSelection(draw),
      vscode.window.onDidChangeTextEditorVisibleRanges(draw),
      ghostText.onDidChange(draw),
      vscode.workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration("foretype")) this.drop();
      }),
      server.onStatus(() => {
        if (!server.client || server.status.state === "paused") this.drop();
      }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.requests, ...this.listeners).dispose();
  }

  /** Tab: goes to the edit, or accepts it if the cursor is there. */
  async advance(): Promise<void> {
    if (this.isBusy) return; // The user cannot have seen yet what this key would accept.
    const { offer, state } = this;
    const editor = vscode.window.activeTextEditor;
    if (!offer || !editor || state === "hidden" || state === "shown") {
      // The key just before this one ended the offer, and the context key had not heard of it yet.
      await vscode.commands.executeCommand("tab");
      return;
    }
    this.isBusy = true;
    try {
      await (state === "accept" ? this.accept(offer, editor) : this.jump(offer, editor));
    } finally {
      this.isBusy = false;
      this.draw();
    }
  }

  reject(): void {
    const id = this.offer?.edit.command.arguments[0];
    if (id !== undefined) this.server.client?.sendNotification(rejectNextEdit, { id }).catch(() => null);
    this.drop();
  }

  private follow({ document, reason }: vscode.TextDocumentChangeEvent): void {
    const { offer } = this;
    const isActive = document === vscode.window.activeTextEditor?.document;
    if (isActive || (offer && (document === offer.source || isIn(offer, document)))) this.drop();
    const isUndoOrRedo = reason !== undefined;
    if (isActive && !isUndoOrRedo && !this.isBusy && !this.refactors.isReviewing) this.requests.afterTyping(document);
  }

  private receive(edit: NextEdit, source: vscode.TextDocument): void {
    const uri = fromServerUri(edit.textDocument.uri);
    if (!isServedUri(uri)) return;
    const offer = { edit, diff: wordDiff(edit), uri, source };
    const target = vscode.workspace.textDocuments.find((document) => isIn(offer, document));
    if (target && !fits(edit, target)) return;
    this.offer = offer;
    this.draw();
  }

  private drop(): void {
    this.requests.stop();
    this.offer = this.landing = undefined;
    this.draw();
  }

  private async jump(offer: Offer, from: vscode.TextEditor): Promise<void> {
    const document = await vscode.workspace.openTextDocument(offer.uri).then(undefined, () => undefined);
    if (offer !== this.offer) return;
    if (!document || !fits(offer.edit, document)) {
      this.drop();
      vscode.window.setStatusBarMessage("foretype: that file has changed, so the edit was dropped", 5000);
      return;
    }
    const range = toRange(offer.edit.range);
    const selection = new vscode.Selection(range.start, range.start);
    const { viewColumn } = vscode.window.visibleTextEditors.find((editor) => editor.document === document) ?? from;
    // Not as a preview, which would take the place of the tab that the user came from.
    const options = { viewColumn, selection, preview: false };
    const editor = from.document === document ? from : await vscode.window.showTextDocument(document, options);
    if (offer !== this.offer) return;
    this.landing = range.start;
    editor.selection = selection;
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }

  private async accept({ edit }: Offer, editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const { command, arguments: values } = edit.command;
    // First, so that the server knows the change that follows for its own.
    this.server.request("workspace/executeCommand", { command, arguments: values }).catch(() => null);
    const range = toRange(edit.range);
    const { version } = document;
    this.ghostText.skipNextChange(document); // Or it would take the Tab that is meant for the edit after this one.
    // VS Code refuses the edit if a key got there first, and otherwise makes it an undo step of its own.
    const applied = await editor.edit((builder) => {
      builder.replace(range, edit.text);
    });
    this.drop();
    if (applied && document.version === version + 1) {
      const lines = edit.text.split("\n");
      const column = (lines.length > 1 ? 0 : range.start.character) + (lines.at(-1)?.length ?? 0);
      this.landing = new vscode.Position(range.start.line + lines.length - 1, column);
      editor.selection = new vscode.Selection(this.landing, this.landing);
      this.requests.afterAcceptance(document);
    } else if (document.version !== version) {
      this.requests.afterTyping(document);
    }
  }

  private draw(): void {
    const { offer } = this;
    const editor = vscode.window.activeTextEditor;
    const state = offer && editor && !this.mustYield(offer, editor) ? this.show(offer, editor) : "hidden";
    if (state === "hidden") this.view.clear();
    // Tab stays ours during a step, or one pressed as a file opens would be typed into it.
    if (state === this.state || this.isBusy) return;
    this.state = state;
    void vscode.commands.executeCommand("setContext", "foretype.nextEdit", state);
  }

  private mustYield(offer: Offer, { document, selection, selections }: vscode.TextEditor): boolean {
    if (isIn(offer, document) && !fits(offer.edit, document)) return true;
    return !selection.isEmpty || selections.length > 1 || this.ghostText.isShowing || this.refactors.isReviewing;
  }

  private show(offer: Offer, editor: vscode.TextEditor): State {
    const { start, end } = offer.edit.range;
    const cursor = editor.selection.active;
    const isOnScreen = (line: number): boolean =>
      editor.visibleRanges.some((range) => range.start.line <= line && line <= range.end.line);
    const isHere = isIn(offer, editor.document);
    const indents =
      cursor.character <= editor.document.lineAt(cursor).firstNonWhitespaceCharacterIndex &&
      !this.landing?.isEqual(cursor);

    if (isHere && isOnScreen(start.line)) {
      const step = start.line <= cursor.line && cursor.line <= end.line ? "accept" : "jump";
      this.view.draw(editor, offer.diff, indents ? undefined : { line: start.line, text: `Tab to ${step}` });
      return indents ? "shown" : step;
    }
    if (indents || !isOnScreen(cursor.line)) return "hidden";
    const place = isHere
      ? `${start.line < cursor.line ? "↑" : "↓"} line ${start.line + 1}`
      : `→ ${path.posix.basename(offer.uri.path)}:${start.line + 1}`;
    this.view.draw(editor, undefined, { line: cursor.line, text: `Tab to next edit ${place}` });
    return "jump";
  }
}
