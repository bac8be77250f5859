import { join } from 'node:path';
import { transform } from 'esbuild';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT, runScript } from '../package/project.js';
import { blocks } from './pages.js';

const OPTIONS = {
  strict: true,
  noEmit: true,
  skipLibCheck: true,
  target: ts.ScriptTarget.ES2023,
  module: ts.ModuleKind.NodeNext,
  moduleDetection: ts.ModuleDetectionKind.Force,
  lib: ['lib.es2023.d.ts', 'lib.esnext.disposable.d.ts'],
  types: ['node'],
};

/** The files lie in this package, though only in memory, so 'millrace' is the build behind its exports map. */
function typeErrors(snippets) {
  const nameOf = (place) => join(ROOT, `${place.replace(/\W/g, '-')}.ts`).replaceAll('\\', '/');
  const files = new Map(snippets.map(({ place, code }) => [nameOf(place), code]));
  const host = ts.createCompilerHost(OPTIONS);
  host.readFile = (name) => files.get(name) ?? ts.sys.readFile(name);
  const program = ts.createProgram([...files.keys()], OPTIONS, host);
  return ts.getPreEmitDiagnostics(program).map((diagnostic) => ts.formatDiagnostic(diagnostic, host));
}

test('every ts block of the README and the docs type-checks as a module of its own', () => {
  // A block that must fail shows that the check sees the package's real types.
  const wrong = { place: 'wrong', code: "import { tumbling } from 'millrace';\ntumbling('soon');" };
  expect(typeErrors([...blocks, wrong])).toEqual([expect.stringMatching(/wrong\.ts.*"soon"/)]);
});

test("the README's first program states what it prints", () => {
  expect(blocks[0]).toMatchObject({
    place: expect.stringContaining('README.md'),
    output: expect.any(String),
  });
});

test.for(blocks.filter(({ output }) => output !== undefined))(
  'the program at $place prints what the page says',
  async ({ code, output }) => {
    const script = await transform(code, { loader: 'ts', target: 'node20.19' });
    expect(await runScript(script.code)).toEqual({ code: 0, stdout: output, stderr: '' });
  },
);
