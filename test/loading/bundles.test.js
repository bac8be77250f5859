import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { project } from '../package/project.js';
import { printed } from '../package/run-node.js';

const SELF = { esm: 'import.meta.url', cjs: '__filename' };

const jobs = (self) => `
  import { pipeline } from 'millrace';
  import { lines } from 'millrace/files';
  export const double = pipeline(${self}, (flow) => ({ out: flow.from(lines('in.txt')).map((n) => n * 2) }));
  export const triple = pipeline(${self}, (flow) => ({ out: flow.from(lines('in.txt')).map((n) => n * 3) }));`;

const main = `
  import { triple } from './jobs.js';
  triple.collect(undefined, { threads: Number(process.argv[2]) }).then(
    ({ out }) => console.log(out.join()),
    (error) => console.log(error.code, error.message),
  );`;

async function bundled(files, { format = 'esm', entryPoints = ['main.js'], ...options }) {
  const made = project({ 'in.txt': '1\n2\n', ...files }, { type: format === 'esm' ? 'module' : 'commonjs' });
  const { metafile } = await build({
    absWorkingDir: made.folder,
    outdir: 'out',
    bundle: true,
    platform: 'node',
    logLevel: 'silent',
    metafile: true,
    format,
    entryPoints,
    ...options,
  });
  return { ...made, inputs: Object.keys(metafile.inputs) };
}

test.for(['esm', 'cjs'])('a minified %s bundle with millrace external runs on threads', async (format) => {
  const files = { 'jobs.js': jobs(SELF[format]), 'main.js': main };
  const { run } = await bundled(files, { format, minify: true, external: ['millrace'] });
  expect(await run(['out/main.js', '2'])).toMatchObject({ code: 0, stdout: '3,6\n' });
});

test.for(['esm', 'cjs'])(
  'a bundle in %s format with millrace inlined says what to mark external, and runs with threads: 0',
  async (format) => {
    const { run, inputs } = await bundled({ 'jobs.js': jobs(SELF[format]), 'main.js': main }, { format });
    expect(await run(['out/main.js', '2'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^CANNOT_LOAD .*--external:millrace/),
    });
    expect(await run(['out/main.js', '0'])).toEqual(printed('3,6'));
    expect(inputs.filter((path) => /node_modules\/(tsx|esbuild)\//.test(path))).toEqual([]);
  },
);

test('a CommonJS bundle that has lost import.meta.url is told to use __filename', async () => {
  const files = { 'jobs.js': jobs('import.meta.url'), 'main.js': main };
  const { run } = await bundled(files, { format: 'cjs', external: ['millrace'] });
  expect((await run(['out/main.js', '2'])).stderr).toMatch(/must be import\.meta\.url or __filename/);
});

const withModule = (name) => `
  import { triple } from './jobs.js';
  console.log('the program');
  await triple.collect(undefined, { threads: 2, module: new URL('./${name}', import.meta.url) }).then(
    ({ out }) => console.log(out.join()),
    (error) => console.log(error.code, error.message),
  );`;

test.for([
  ['built apart', false],
  ['in a shared chunk', true],
])('with { module }, workers load only the definitions, %s', async ([, splitting]) => {
  const { run } = await bundled(
    { 'jobs.js': jobs(SELF.esm), 'main.js': withModule('jobs.js') },
    { entryPoints: ['main.js', 'jobs.js'], external: ['millrace'], splitting },
  );
  expect(await run(['out/main.js'])).toEqual(printed('the program', '3,6'));
});

test('a { module } that lacks the definition fails start() and is named', async () => {
  const { run } = await bundled(
    { 'jobs.js': jobs(SELF.esm), 'other.js': '', 'main.js': withModule('other.js') },
    { entryPoints: ['main.js', 'other.js'], external: ['millrace'] },
  );
  expect((await run(['out/main.js'])).stdout).toMatch(/CANNOT_LOAD .*other\.js \(the option "module"\)/);
});
