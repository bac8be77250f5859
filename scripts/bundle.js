// Bundles the entry points into a few shared chunks, because every worker thread loads the
// package again and Node takes about half a millisecond for each file.
import { readdirSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const { metafile } = await build({
  entryPoints: ['src/entry/*.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
  metafile: true,
});

for (const file of readdirSync('dist')) {
  if (file.endsWith('.js') && !metafile.outputs[`dist/${file}`]) rmSync(`dist/${file}`);
}
