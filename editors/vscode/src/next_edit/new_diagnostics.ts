// Tells the diagnostics that have appeared from those that were there before and may have moved.
import type { Diagnostic } from "../protocol";

/** A message is new as often as its file has it more than before. Of equal ones, those that stayed in place are old. */
export function newDiagnostics(before: Diagnostic[], now: Diagnostic[]): Diagnostic[] {
  const kindOf = ({ uri, message }: Diagnostic): string => `${uri} ${message}`;
  const placeOf = (diagnostic: Diagnostic): string => `${diagnostic.range.start.line} ${kindOf(diagnostic)}`;
  const [oldPlaces, places] = [new Set(before.map(placeOf)), new Set(now.map(placeOf))];
  const moved = new Map<string, number>();
  for (const old of before) {
    if (!places.has(placeOf(old))) moved.set(kindOf(old), (moved.get(kindOf(old)) ?? 0) + 1);
  }
  return now.filter((diagnostic) => {
    if (oldPlaces.has(placeOf(diagnostic))) return false;
    const left = moved.get(kindOf(diagnostic)) ?? 0;
    moved.set(kindOf(diagnostic), left - 1);
    return left <= 0;
  });
}
