// Turns a next edit into what is to be drawn: words that change within lines, and whole lines that come or go.
import type { NextEdit } from "../protocol";
import { align } from "./align";

/** `text` takes the place of the columns from `start` up to `end`. */
export interface WordChange {
  line: number;
  start: number;
  end: number;
  text: string;
}

/** Line numbers are those of the document as it is now. */
export interface WordDiff {
  words: WordChange[];
  removedLines: number[];
  /** One block, which comes after all the other changes. */
  added?: { above: number; lines: string[] };
}

function wordsOf(line: string): string[] {
  // Indentation goes by the character, so that a deeper one is a plain insertion.
  return line.match(/[\p{L}\p{N}\p{M}_]+|\s(?<=^\s+)|\s+|./gsu) ?? [];
}

function changedWords(line: number, before: string[], after: string[]): WordChange[] {
  const changes: WordChange[] = [];
  const kept = align(before, after, (a, b) => (a === b ? a.length : 0));
  let [nextOld, nextNew, column] = [0, 0, 0];
  let lastKept = "";
  for (const [i, j] of [...kept, [before.length, after.length] as const]) {
    const end = column + before.slice(nextOld, i).join("").length;
    const text = after.slice(nextNew, j).join("");
    if (end > column || text !== "") {
      const previous = changes.at(-1);
      // Two changes with only a space between them are easier to read as one.
      if (previous?.end === column - 1 && lastKept === " ") {
        Object.assign(previous, { end, text: `${previous.text} ${text}` });
      } else {
        changes.push({ line, start: column, end, text });
      }
    }
    lastKept = before[i] ?? "";
    [nextOld, nextNew, column] = [i + 1, j + 1, end + lastKept.length];
  }
  return changes;
}

/** Any two lines may be paired, but those that share more go first, and equal ones before all. */
function likeness(before: string[], after: string[]): number {
  const shared = [...new Set(before)].filter((word) => word.trim() !== "" && after.includes(word)).join("").length;
  return 1 + shared + (before.join("") === after.join("") ? 2 + shared : 0);
}

/** All the lines from the first difference to the last go, and their new form follows. */
function asBlocks(first: number, oldLines: string[], newLines: string[]): WordDiff {
  const shorter = Math.min(oldLines.length, newLines.length);
  let [head, tail] = [0, 0];
  while (head < shorter && oldLines[head] === newLines[head]) head += 1;
  while (head + tail < shorter && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail += 1;
  const removedLines = oldLines.slice(head, oldLines.length - tail).map((_, index) => first + head + index);
  const lines = newLines.slice(head, newLines.length - tail);
  return { words: [], removedLines, added: { above: first + oldLines.length - tail, lines } };
}

export function wordDiff({ range: { start, end }, text, oldLines }: NextEdit): WordDiff {
  const rewritten = (oldLines[0] ?? "").slice(0, start.character) + text + (oldLines.at(-1) ?? "").slice(end.character);
  const newLines = rewritten.split("\n");
  const [before, after] = [oldLines.map(wordsOf), newLines.map(wordsOf)];
  const diff: WordDiff = { words: [], removedLines: [] };
  let [nextOld, nextNew] = [0, 0];
  for (const [i, j] of [...align(before, after, likeness), [before.length, after.length] as const]) {
    const line = start.line + i;
    const hadAdded = diff.added !== undefined;
    const words = changedWords(line, before[i] ?? [], after[j] ?? []);
    if (nextNew < j) diff.added = { above: line, lines: newLines.slice(nextNew, j) };
    // New lines cannot be drawn between old ones, so anything that follows them would be read out of order.
    if ((hadAdded && (nextOld < i || nextNew < j)) || (diff.added && words.length > 0)) {
      return asBlocks(start.line, oldLines, newLines);
    }
    for (; nextOld < i; nextOld += 1) diff.removedLines.push(start.line + nextOld);
    diff.words.push(...words);
    [nextOld, nextNew] = [i + 1, j + 1];
  }
  return diff;
}
