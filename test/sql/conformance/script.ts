/** Reads files in the sqllogictest format. */
import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** `place` is the file and the line, followed by those of each `include` that led there. */
export type Entry = { readonly sql: string; readonly place: string } & (
  | { readonly kind: 'statement'; readonly fails: boolean }
  | { readonly kind: 'query'; readonly sortsRows: boolean; readonly expected: readonly string[] }
);

/** With its includes written out. */
export function readScript(root: string, path: string, via = ''): Entry[] {
  const lines = readFileSync(join(root, path), 'utf8').split(/\r?\n/);
  const entries: Entry[] = [];
  let next = 0;
  const takeUntil = (isEnd: (line: string) => boolean): string[] => {
    const start = next;
    while (next < lines.length && !isEnd(lines[next].trim())) next++;
    return lines.slice(start, next);
  };

  while (next < lines.length) {
    const [directive, ...words] = lines[next++].trim().split(/\s+/);
    const place = `${path}:${next}${via}`;
    if (directive === '' || directive.startsWith('#')) continue;
    if (directive === 'include') {
      entries.push(
        ...readScript(root, relative(root, join(root, dirname(path), words[0])), ` from ${place}`),
      );
      continue;
    }
    if (directive !== 'statement' && directive !== 'query')
      throw new Error(`${place}: unknown "${directive}"`);
    const sql = takeUntil((line) => line === '' || line === '----').join('\n');
    const hasResult = lines[next]?.trim() === '----';
    if (hasResult) next++;
    if (directive === 'query') {
      const expected = takeUntil((line) => line === '');
      entries.push({ kind: 'query', sql, place, sortsRows: words.includes('rowsort'), expected });
    } else {
      // The text of an error runs to two blank lines.
      if (hasResult) takeUntil((line) => line === '' && !lines[next + 1]?.trim());
      entries.push({ kind: 'statement', sql, place, fails: words[0] === 'error' });
    }
  }
  return entries;
}
