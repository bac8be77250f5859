import { spawn } from 'node:child_process';
import { onTestFinished } from 'vitest';

/** A child is a user's own process, so it must not learn from its environment that vitest started it. */
const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(VITEST|NODE_OPTIONS|NODE_V8_COVERAGE|FORCE_COLOR)/.test(name),
  ),
);

/** Runs Node until it exits by itself. One that never does is killed when its test times out. */
export function runNode(args, { cwd, node = process.execPath, env } = {}) {
  const child = spawn(node, args, { cwd, env: { ...CLEAN_ENV, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code) => resolve({ code, ...output }));
  });
}

/** The result of a run that printed these lines and had nothing to complain of. */
export function printed(...lines) {
  return { code: 0, stdout: lines.map((line) => `${line}\n`).join(''), stderr: '' };
}
