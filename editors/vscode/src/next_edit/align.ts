// Pairs the items of two sequences, in order: the longest common subsequence, with weights.

/** Beyond this many comparisons nothing is paired, which reads as "all of it is replaced". */
const mostComparisons = 250_000;

/** The pairs of indexes whose scores have the greatest sum. Items that score 0 are never paired. */
export function align<T>(before: T[], after: T[], score: (a: T, b: T) => number): [number, number][] {
  if (before.length * after.length > mostComparisons) return [];
  const stride = after.length + 1;
  const table = new Uint32Array((before.length + 1) * stride);
  const best = (i: number, j: number): number => table[i * stride + j] ?? 0;
  for (const [i, a] of before.entries()) {
    for (const [j, b] of after.entries()) {
      table[(i + 1) * stride + j + 1] = Math.max(best(i, j) + score(a, b), best(i, j + 1), best(i + 1, j));
    }
  }
  const pairs: [number, number][] = [];
  for (let [i, j] = [before.length, after.length]; best(i, j) > 0;) {
    if (best(i, j) === best(i - 1, j)) i -= 1;
    else if (best(i, j) === best(i, j - 1)) j -= 1;
    else pairs.push([--i, --j]);
  }
  return pairs.reverse();
}
