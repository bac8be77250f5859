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
  const isCertain = (name) => seesAll(plan, Number(name.slice('step'.length)));
  const late = (counts) => Object.entries(counts).filter(([name]) => isCertain(name));
  deepStrictEqual(late(actual.late), late(expected.late));
  const sorted = (letters) =>
    letters
      .filter(({ operator }) => isCertain(operator))
      .map((letter) => JSON.stringify(letter))
      .sort();
  deepStrictEqual(sorted(actual.deadLetters), sorted(expected.deadLetters));
}

/** How much a step sees is not promised if all that it feeds is a `take`. */
function seesAll(plan, index) {
  const { steps, outputs, tables } = plan;
  const feeds = (step, reader) =>
    step.inputs.includes(index) && step.kind !== 'take' && seesAll(plan, reader);
  return outputs.includes(index) || tables.includes(index) || steps.some(feeds);
}
