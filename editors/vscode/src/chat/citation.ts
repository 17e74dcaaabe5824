// Shows the lines that an answer cites.
import * as vscode from "vscode";

import { fromServerUri, toRange } from "../client";
import type { Citation } from "../protocol";

/** Highlights them until the cursor moves. They are not selected, since Insert or a key would then replace them. */
export async function showCitation(place: Citation): Promise<void> {
  const { start, end } = toRange(place.range);
  const editor = await vscode.window.showTextDocument(fromServerUri(place.uri), {
    selection: new vscode.Range(start, start),
  });
  const lastLine = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  const lines = new vscode.Range(start.line, 0, lastLine, 0);
  editor.revealRange(lines, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.inactiveSelectionBackground"),
  });
  editor.setDecorations(highlight, [lines]);
  const listener = vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections }) => {
    if (textEditor === editor && selections[0]?.active.isEqual(start)) return;
    vscode.Disposable.from(highlight, listener).dispose();
  });
}
