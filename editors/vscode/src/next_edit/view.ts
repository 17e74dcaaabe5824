// Draws a next edit with decorations: its diff in place, and a label that says what Tab will do.
import * as vscode from "vscode";

import { printable, rowsOf } from "./layout";
import type { WordDiff } from "./word_diff";

export interface Label {
  line: number;
  text: string;
}

const color = (name: string): vscode.ThemeColor => new vscode.ThemeColor(name);

function rule(borderWidth: string): vscode.DecorationRenderOptions {
  return { isWholeLine: true, borderWidth, borderStyle: "solid", borderColor: color("editorGutter.addedBackground") };
}

function linesOnScreen({ document, visibleRanges }: vscode.TextEditor): { line: number; text: string }[] {
  return visibleRanges.flatMap(({ start, end }) => {
    const length = Math.min(end.line + 1, document.lineCount) - start.line;
    return Array.from({ length }, (_, index) => start.line + index).map((line) => ({
      line,
      text: document.lineAt(line).text,
    }));
  });
}

function textAt(position: vscode.Position, after: vscode.ThemableDecorationAttachmentRenderOptions) {
  return { range: new vscode.Range(position, position), renderOptions: { after } };
}

export class View implements vscode.Disposable {
  private editor: vscode.TextEditor | undefined;
  private readonly styles = {
    removed: vscode.window.createTextEditorDecorationType({
      backgroundColor: color("diffEditor.removedTextBackground"),
      textDecoration: "line-through",
    }),
    removedLine: vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: color("diffEditor.removedTextBackground"),
      textDecoration: "line-through",
    }),
    pushedAside: vscode.window.createTextEditorDecorationType({ opacity: "0.3" }),
    ruleAbove: vscode.window.createTextEditorDecorationType(rule("1px 0 0 0")),
    ruleBelow: vscode.window.createTextEditorDecorationType(rule("0 0 1px 0")),
    inserted: vscode.window.createTextEditorDecorationType({
      after: { color: color("editor.foreground"), backgroundColor: color("diffEditor.insertedTextBackground") },
    }),
    row: vscode.window.createTextEditorDecorationType({
      after: { color: color("editor.foreground"), backgroundColor: color("diffEditor.insertedTextBackground") },
    }),
    label: vscode.window.createTextEditorDecorationType({
      after: { color: color("badge.foreground"), backgroundColor: color("badge.background"), margin: "0 0 0 2ch" },
    }),
  };

  dispose(): void {
    vscode.Disposable.from(...Object.values(this.styles)).dispose();
  }

  clear(): void {
    for (const style of Object.values(this.styles)) this.editor?.setDecorations(style, []);
    this.editor = undefined;
  }

  draw(editor: vscode.TextEditor, diff: WordDiff = { words: [], removedLines: [] }, label?: Label): void {
    if (editor !== this.editor) this.clear();
    this.editor = editor;
    const { document } = editor;
    const tabSize = Number(editor.options.tabSize);
    const whole = (line: number): vscode.Range => document.lineAt(line).range;
    const rows = rowsOf(diff, linesOnScreen(editor), tabSize);
    const above = diff.added?.above ?? Infinity;
    const drawn: Record<keyof View["styles"], vscode.Range[] | vscode.DecorationOptions[]> = {
      removed: diff.words
        .filter(({ start, end }) => start < end)
        .map(({ line, start, end }) => new vscode.Range(line, start, line, end)),
      removedLine: diff.removedLines.map(whole),
      pushedAside: rows
        .map(({ line, character }) => whole(line).with(new vscode.Position(line, character)))
        .filter(({ isEmpty }) => !isEmpty),
      ruleAbove: above < document.lineCount ? [whole(above)] : [],
      ruleBelow: above === document.lineCount ? [whole(above - 1)] : [],
      inserted: diff.words
        .filter(({ text }) => text !== "")
        .map(({ line, end, text }) =>
          textAt(new vscode.Position(line, end), { contentText: printable(text, tabSize) }),
        ),
      row: rows.map(({ line, character, text, gap, width }) =>
        textAt(new vscode.Position(line, character), {
          contentText: text,
          margin: `0 0 0 ${gap}ch`,
          width: `${width}ch`,
        }),
      ),
      label: label ? [textAt(whole(label.line).end, { contentText: printable(` ${label.text} `, tabSize) })] : [],
    };
    for (const [name, style] of Object.entries(this.styles)) {
      editor.setDecorations(style, drawn[name as keyof typeof drawn]);
    }
  }
}
