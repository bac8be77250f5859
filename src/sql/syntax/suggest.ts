/** No name of ours is longer, and comparing two names takes the product of their lengths. */
const MAX_LENGTH = 128;

/** A hint such as `Did you mean "price"?`, if one of `candidates` is a slip of the finger away from `name`. */
export function suggestion(name: string, candidates: Iterable<string>): string | undefined {
  const found = nearest(name, candidates);
  if (found === undefined) return undefined;
  const isFolded = found.toLowerCase() === name;
  return `Did you mean "${found}"?${isFolded ? ' A name with capitals needs its double quotes.' : ''}`;
}

/** The first of the closest candidates. Case is no distance, and `name` itself is never the answer. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > MAX_LENGTH) return undefined;
  const wanted = name.toLowerCase();
  let allowed = Math.min(3, Math.floor(name.length / 3));
  let best: string | undefined;
  for (const candidate of candidates) {
    if (candidate === name || Math.abs(candidate.length - name.length) > allowed) continue;
    const edits = editsBetween(wanted, candidate.toLowerCase());
    if (edits > allowed) continue;
    best = candidate;
    allowed = edits - 1;
  }
  return best;
}

/** An edit adds, drops or replaces a letter, or swaps two neighbours. */
function editsBetween(a: string, b: string): number {
  let older: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        row[j] = Math.min(row[j], older[j - 2] + 1);
      }
    }
    older = above;
    above = row;
  }
  return above[b.length];
}
