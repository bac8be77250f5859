import { started } from '../../durability/fixtures/runs.js';

/** A record is `[key, number]`, or `[key]` for a deletion. */
export const tableOf = (input, options) =>
  input.keyBy(([key]) => key).latest({ deleteWhen: (record) => record.length === 1, ...options });
export const number = (row) => row.value[1];
export const pair = (left, right) => ({ left, right });

export const withTable = (build) => (flow) => {
  const input = flow.input();
  return { input, ...build(tableOf(input, { name: 'rows' }), flow) };
};

/** A job, and a function that sends it records and gives the rows of its view `view`. */
export async function viewOf(build, options) {
  const job = await started(
    withTable((table) => ({ view: build(table) })),
    options,
  );
  const after = async (...records) => {
    await job.inputs.input.sendAll(records);
    await job.flush();
    return job.views.view.rows();
  };
  return { job, after };
}
