// Whether a next edit still fits its document.
import type { NextEdit } from "../protocol";

interface Lines {
  version: number;
  lineCount: number;
  lineAt(line: number): { text: string };
}

/** An edit to a file that was not open has no version, so its lines alone decide. */
export function fits(
  { textDocument: { version }, range: { start, end }, oldLines }: NextEdit,
  document: Lines,
): boolean {
  if (version !== null && version !== document.version) return false;
  if (end.line >= document.lineCount || oldLines.length !== end.line - start.line + 1) return false;
  return oldLines.every((text, index) => document.lineAt(start.line + index).text === text);
}
