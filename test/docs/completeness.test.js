import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../package/project.js';
import { pages } from './pages.js';

const captured = (text, pattern) => Array.from(text.matchAll(pattern), (match) => match[1]);

test('docs/errors.md has a row for every error code, and for no other', () => {
  const codes = captured(readFileSync(join(ROOT, 'src/core/errors.ts'), 'utf8'), /\| '([A-Z_]+)'/g);
  expect(codes).toContain('BAD_RECORD');
  expect(new Set(captured(pages['docs/errors.md'], /^\| `([A-Z_]+)`/gm))).toEqual(new Set(codes));
});

test('the README links to every docs page', () => {
  const linked = captured(pages['README.md'], /\]\((docs\/[\w-]+\.md)\)/g);
  expect(Object.keys(pages).filter((page) => !linked.includes(page))).toEqual(['README.md']);
});
