// What is left of a suggestion once some of it has been typed or accepted.

export interface Suggestion {
  text: string;
  /** The end of the cursor's line that the suggestion leaves in place. */
  kept: string;
}

export interface Remainder {
  text: string;
  /** How many UTF-16 units after the cursor the text replaces. */
  covers: number;
}

function isSubsequence(part: string, whole: string): boolean {
  let from = 0;
  for (const character of part) {
    from = whole.indexOf(character, from) + 1;
    if (from === 0) return false;
  }
  return true;
}

/**
 * `typed` runs from the suggestion's start to the cursor, and `after` from there to the line's end. Accepting the
 * remainder gives the same line as accepting the whole would have, even if the editor has added closers meanwhile.
 */
export function remainder({ text, kept }: Suggestion, typed: string, after: string): Remainder | undefined {
  if (!text.startsWith(typed) || !after.endsWith(kept)) return undefined;
  const rest = text.slice(typed.length);
  const covered = after.slice(0, after.length - kept.length);
  if (rest === "" || rest === covered) return undefined;
  // An editor may pad a closer with a blank that the suggestion lacks.
  return isSubsequence(covered.replace(/\s/g, ""), rest) ? { text: rest, covers: covered.length } : undefined;
}
