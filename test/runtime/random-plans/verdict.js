import { deepStrictEqual } from 'node:assert';
import { model } from './model.js';

export async function rowsOf(job) {
  const views = Object.entries(job.views).map(async ([name, view]) => [name, await view.rows()]);
  return Object.fromEntries(await Promise.all(views));
}

export function lateOf(job) {
  const windows = job.stats().operators.filter(({ kind }) => kind === 'window');
  return Object.fromEntries(windows.map(({ name, late }) => [name, late]));
}

export const shortLetters = (letters) => letters.map(({ operator, record }) => ({ operator, record }));

/** Throws unless a job's results are the model's. */
export function expectModel(plan, actual) {
  const expected = model(plan);
  deepStrictEqual(actual.ports, expected.ports);
  // A `take` may stop the source, and how much had been read by then is not promised.
  if (plan.steps.some(({ kind }) => kind === 'take') && !plan.outputs.includes(0)) return;
  deepStrictEqual(actual.late, expected.late);
  const sorted = (letters) => letters.map((letter) => JSON.stringify(letter)).sort();
  deepStrictEqual(sorted(actual.deadLetters), sorted(expected.deadLetters));
}
