import { checkOptions } from '../../core/options.js';
import type { ParseOutput, Source } from '../../core/source.js';
import { type FileOptions, fileRules, fileSource } from './file-source.js';
import { noHeader } from './format.js';
import { parseJsonLines } from './json-lines.js';
import { ShapeLearner } from './json-shape-learner.js';
import type { Paths } from './paths.js';
import { aSchema, parseAndValidate, type StandardSchema } from './schema.js';

/** The options of `jsonl()`. */
export interface JsonlOptions<T = unknown> extends FileOptions {
  /** A Standard Schema validator, such as one from zod or valibot. Its output becomes the record. */
  readonly schema?: StandardSchema<T>;
}

/**
 * Reads files that hold one JSON value on each line. Without a `schema`, `T` is not checked.
 *
 * @example
 * flow.from(jsonl('orders/*.jsonl', { schema: z.object({ id: z.string(), amount: z.number() }) }));
 * flow.from(jsonl<Quake>('quakes.jsonl.gz'));
 */
export function jsonl<T = unknown>(paths: Paths, options: JsonlOptions<T> = {}): Source<T> {
  checkOptions('jsonl', options, { schema: aSchema, ...fileRules });
  const { schema } = options;
  // Each thread builds its own source, and so learns for itself. That changes speed, never a result.
  const learner = new ShapeLearner();
  const parse = (bytes: Buffer, out: ParseOutput<unknown>) => parseJsonLines(bytes, out, learner);
  return fileSource<T, undefined>(paths, options, {
    name: 'jsonl',
    begin: noHeader,
    parse: schema ? (bytes, out) => parseAndValidate(bytes, out, parse, schema) : parse,
  });
}
