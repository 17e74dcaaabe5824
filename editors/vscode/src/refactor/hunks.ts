// A refactor's hunks: how they move when the user types, and how they are laid out as a diff.
import type { Range, TextEdit } from "vscode-languageclient";

export interface Hunk {
  id: number;
  edit: TextEdit;
  accepted: boolean;
}

/** One of the user's changes, as VS Code reports it. */
export interface Change {
  range: Range;
  text: string;
}

function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

/** Whether a replacement that ends in column 0 leaves the line there as it was. */
function sparesLastLine({ start, end }: Range, text: string): boolean {
  return end.character === 0 && (text.endsWith("\n") || (text === "" && start.character === 0));
}

/** The same edit after the user's change, or nothing if both touch a line. */
export function follow(edit: TextEdit, change: Change): TextEdit | undefined {
  const { start, end } = edit.range;
  const isBelow = (line: number, range: Range, text: string): boolean =>
    line > range.end.line || (line === range.end.line && sparesLastLine(range, text));

  if (isBelow(change.range.start.line, edit.range, edit.newText)) return edit;
  if (!isBelow(start.line, change.range, change.text)) return undefined;
  const shift = linesOf(change.text).length - 1 - (change.range.end.line - change.range.start.line);
  const range = { start: { ...start, line: start.line + shift }, end: { ...end, line: end.line + shift } };
  return { range, newText: edit.newText };
}

/** The hunks that survive the changes, which come in the order in which they were made. */
export function followAll(hunks: Hunk[], changes: readonly Change[]): Hunk[] {
  return hunks.flatMap((hunk) => {
    const edit = changes.reduce<TextEdit | undefined>((moved, change) => moved && follow(moved, change), hunk.edit);
    return edit ? { ...hunk, edit } : [];
  });
}

export interface Diff {
  lines: string[];
  /** Indexes into `lines`. */
  removed: number[];
  added: number[];
  /** Where each undecided hunk is; `end` is the line after it. */
  places: { id: number; start: number; end: number }[];
  /** Where the original's line `reached` is. */
  reached: number;
}

/** The whole lines that an edit replaces, and those that take their place. */
function widen({ range: { start, end }, newText }: TextEdit, original: string[]) {
  const head = (original[start.line] ?? "").slice(0, start.character);
  const added = linesOf(head + newText + (original[end.line] ?? "").slice(end.character));
  const removed = original.slice(start.line, end.line + 1);
  let first = start.line;
  while (removed.length > 0 && removed.at(-1) === added.at(-1)) {
    removed.pop();
    added.pop();
  }
  while (removed.length > 0 && removed[0] === added[0]) {
    removed.shift();
    added.shift();
    first += 1;
  }
  return { first, removed, added };
}

/** The text with each undecided hunk's old lines above its new ones, and each accepted hunk as if it were applied. */
export function layOut(text: string, hunks: Hunk[], reached = Infinity): Diff {
  const original = linesOf(text);
  const diff: Diff = { lines: [], removed: [], added: [], places: [], reached: 0 };
  let next = 0;
  const copyUpTo = (line: number): void => {
    for (; next < line; next += 1) {
      diff.lines.push(original[next] ?? "");
      if (next < reached) diff.reached = diff.lines.length;
    }
  };
  for (const { id, edit, accepted } of hunks) {
    const { first, removed, added } = widen(edit, original);
    copyUpTo(first);
    next = first + removed.length;
    const start = diff.lines.length;
    if (accepted) {
      for (const line of added) diff.lines.push(line);
    } else {
      for (const line of removed) diff.removed.push(diff.lines.push(line) - 1);
      for (const line of added) diff.added.push(diff.lines.push(line) - 1);
      diff.places.push({ id, start, end: diff.lines.length });
    }
    diff.reached = diff.lines.length;
  }
  copyUpTo(original.length);
  return diff;
}
