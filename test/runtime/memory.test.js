import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('the heap does not grow with the number of epochs', async () => {
  const script = fileURLToPath(new URL('./fixtures/many-epochs.js', import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, ['--expose-gc', script]);
  // Compiled code accounts for some growth. One promise and its closure, kept each epoch, would be more.
  expect(Number.parseInt(stdout, 10)).toBeLessThan(100);
});
