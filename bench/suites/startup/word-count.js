import { pipeline } from 'millrace';

export const wordCount = pipeline(import.meta.url, (flow) => ({
  counts: flow
    .from(['to', 'be', 'or', 'not', 'to', 'be'])
    .keyBy((word) => word)
    .scan(
      () => 0,
      (count) => count + 1,
    ),
}));
