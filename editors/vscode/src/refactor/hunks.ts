// Lays out a refactor's hunks as a diff.
import type { TextEdit } from "vscode-languageclient";

export interface Hunk {
  id: number;
  edit: TextEdit;
  accepted: boolean;
}

function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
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
