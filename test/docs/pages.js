import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../package/project.js';

const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));

/** The text of the README and of each docs page, by its path. */
export const pages = Object.fromEntries(
  ['README.md', ...docs.map((name) => `docs/${name}`)].map((path) => [
    path,
    readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n'),
  ]),
);

const BLOCK = /^ *```(?:ts|typescript)\n(.*?)^ *```$(?:\n\nIt prints:\n\n```text\n(.*?)^```$)?/gms;

/** Every ts block. One that is followed by "It prints:" and a text block has that text as its `output`. */
export const blocks = Object.entries(pages).flatMap(([page, text]) =>
  Array.from(text.matchAll(BLOCK), ({ 1: code, 2: output, index }) => ({
    place: `${page}:${text.slice(0, index).split('\n').length}`,
    code,
    output,
  })),
);
