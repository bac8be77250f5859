import { deepStrictEqual } from 'node:assert';
import { model } from './model.js';
import { randomPlan } from './pipeline.js';

export async function rowsOf(job) {
  const views = Object.entries(job.views).map(async ([name, view]) => [name, await view.rows()]);
  return Object.fromEntries(await Promise.all(views));
}

export function lateOf(job) {
  const windows = job.stats().operators.filter(({ kind }) => kind === 'window');
  return Object.fromEntries(windows.map(({ name, late }) => [name, late]));
}

export const shortLetters = (letters) => letters.map(({ operator, record }) => ({ operator, record }));

/** What a plan gives on the calling thread, from an array, with no faults, and no step that heeds the clock. */
export async function calmRun(plan) {
  const [from, ...steps] = plan.steps.map((step) => ({ ...step, isCalm: true }));
  const job = await randomPlan.start(
    { plan: { ...plan, steps: [{ ...from, from: 'array' }, ...steps] } },
    { threads: 0 },
  );
  job.on('warning', () => {});
  const read = Object.entries(job.outputs).map(async ([name, output]) => [
    name,
    await output.readable().toArray(),
  ]);
  const { deadLetters, ...outputs } = Object.fromEntries(await Promise.all(read));
  await job.done;
  return {
    ports: { ...outputs, ...(await rowsOf(job)) },
    late: lateOf(job),
    deadLetters: shortLetters(deadLetters),
  };
}

/** Throws unless a job's results are the model's, or those given. */
export function expectModel(plan, actual, expected = model(plan)) {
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
