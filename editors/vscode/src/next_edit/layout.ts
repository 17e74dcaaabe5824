// Fits new text into decorations, which hold one line each and cannot push the document's lines apart.
import type { WordDiff } from "./word_diff";

/** No API tells an editor's width, so the box of new lines tries to end by this column. */
const rightMargin = 76;
/** This much of the document's own lines stays left of the box in any case. */
const leastColumnsKept = 16;

/** A row of that box. It stands `gap` columns after `character`, which is the line's end unless the line is too long. */
export interface Row {
  line: number;
  character: number;
  text: string;
  gap: number;
  width: number;
}

/**
 * Text as a decoration can show it. VS Code puts it in a CSS string, and escapes quotes and backslashes but not the form
 * feed, which would end that string. Spaces would collapse, and bidirectional controls would reorder what is read.
 */
export function printable(text: string, tabSize: number): string {
  return text
    .split("\t")
    .reduce((done, piece) => done + " ".repeat(tabSize - (done.length % tabSize)) + piece)
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "\ufffd")
    .replaceAll(" ", "\u00a0");
}

function columns(text: string): number {
  const wide = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uff01-\uff60]/gu;
  return text.replace(wide, "ww").replace(/\p{M}/gu, "").length;
}

/** Gives each added line a line on the screen to stand beside, as near to its place as there is room. */
export function rowsOf({ added }: WordDiff, screen: { line: number; text: string }[], tabSize: number): Row[] {
  if (!added || screen.length === 0) return [];
  const texts = added.lines.map((text) => `+\u00a0${printable(text, tabSize)}`);
  if (texts.length > screen.length) texts.push(texts.splice(screen.length - 1).join("\u00a0"));
  const width = Math.max(...texts.map(columns)) + 1;
  const room = Math.max(leastColumnsKept, rightMargin - width);

  const first = Math.min(screen.filter(({ line }) => line < added.above).length, screen.length - texts.length);
  const beside = screen.slice(first, first + texts.length).map(({ line, text }) => {
    const kept = Array.from(text.slice(0, 2 * room));
    const end = (): number => columns(printable(kept.join(""), tabSize));
    while (end() > room) kept.pop();
    return { line, character: kept.join("").length, end: end() };
  });
  const start = Math.max(...beside.map(({ end }) => end && end + 2));
  return beside.map(({ end, ...place }, row) => ({ ...place, text: texts[row] ?? "", gap: start - end, width }));
}
