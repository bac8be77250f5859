import { checkOptions } from '../../../core/options.js';
import type { Sink } from '../../../core/sink.js';
import { type FileSinkOptions, fileSink, fileSinkRules } from './file-sink.js';
import { toJsonValue } from './json-value.js';

/** The options of `toJsonl()`. */
export type ToJsonlOptions = FileSinkOptions;

/**
 * Writes each record as one line of JSON, exactly once. A value that JSON would lose is a bad record.
 *
 * @example
 * orders.to(toJsonl('out/orders.jsonl', { roll: { every: '1h' } }));
 */
export function toJsonl<T = unknown>(path: string | URL, options: ToJsonlOptions = {}): Sink<T> {
  checkOptions('toJsonl', options, fileSinkRules);
  return fileSink(path, options, {
    name: 'toJsonl',
    encode: (record) => `${JSON.stringify(toJsonValue(record))}\n`,
    header: '',
    quotesLineBreaks: false,
  });
}
