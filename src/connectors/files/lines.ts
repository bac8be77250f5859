import { aBoolean, checkOptions } from '../../core/options.js';
import type { Source } from '../../core/source.js';
import { type FileOptions, fileRules, fileSource } from './file-source.js';
import { noHeader } from './format.js';
import type { Paths } from './paths.js';
import { RecordScanner } from './scanner.js';
import { decode, rejectUndecodable } from './text.js';

/** The options of `lines()`. */
export interface LinesOptions extends FileOptions {
  /** Also gives the lines that are empty or only white space. The default is false. */
  readonly keepBlank?: boolean;
}

/**
 * Reads the lines of UTF-8 text files, without their line breaks.
 *
 * @example
 * flow.from(lines('logs/*.log.gz')).filter((line) => line.includes('ERROR'));
 */
export function lines(paths: Paths, options: LinesOptions = {}): Source<string> {
  checkOptions('lines', options, { keepBlank: aBoolean, ...fileRules });
  const { keepBlank = false } = options;
  return fileSource<string, undefined>(paths, options, {
    name: 'lines',
    begin: noHeader,
    parse(bytes, out) {
      const scanner = new RecordScanner(bytes);
      for (let start = 0, index = 0; scanner.scan(start); start = scanner.end, index++) {
        const text = decode(bytes, start, scanner.textEnd);
        if (text === undefined) rejectUndecodable(bytes.subarray(start, scanner.textEnd), out, index);
        else if (keepBlank || text.trim() !== '') out.emit(text, index);
      }
    },
  });
}
