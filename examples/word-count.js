// The ten most common words in some text files, or else in the README.
//   node examples/word-count.js 'docs/*.md'
import { fileURLToPath } from 'node:url';
import { count, pipeline } from 'millrace';
import { lines } from 'millrace/files';

const wordCount = pipeline(import.meta.url, (flow, { paths }) => ({
  words: flow
    .from(lines(paths))
    .flatMap((line) => line.toLowerCase().match(/\p{L}+(?:['’]\p{L}+)*/gu) ?? [])
    .keyBy((word) => word)
    .aggregate({ n: count() }),
}));

const given = process.argv.slice(2);
const paths = given.length > 0 ? given : fileURLToPath(new URL('../README.md', import.meta.url));

const { words } = await wordCount.collect({ paths });
for (const { key, n } of words.sort((a, b) => b.n - a.n).slice(0, 10)) {
  console.log(`${String(n).padStart(7)}  ${key}`);
}
