/** Rows from plain lines. The one column that is not generated holds the line. */
import type { FileOptions } from '../../../connectors/files/file-source.js';
import { lines } from '../../../connectors/files/lines.js';
import { SOURCE, type Source } from '../../../core/source.js';
import type { Row } from '../../values/types.js';
import type { Reading, SourceSchema } from '../connector.js';
import { stringReader } from '../records/read-json.js';
import { fieldNames, rowMaker } from '../records/row-maker.js';
import { spellingOf } from './file-options.js';

export function textSource(schema: SourceSchema, reading: Reading, options: FileOptions): Source<Row> {
  const name = fieldNames(schema)[schema.columns.findIndex(({ generated }) => !generated)];
  const spelling = spellingOf(schema.options);
  const make = rowMaker(schema, reading, {
    readerOf: (type) => stringReader(type, spelling),
    show: JSON.stringify,
  });
  const definition = lines(schema.options.path, options)[SOURCE];
  return {
    [SOURCE]: {
      ...definition,
      // Only `parse` makes records.
      read: definition.read as Source<never>[typeof SOURCE]['read'],
      parse: (data, out) =>
        definition.parse?.(data, {
          reject: out.reject.bind(out),
          emit(line, index) {
            let row: Row | undefined;
            try {
              row = make({ [name]: line });
            } catch (error) {
              out.reject(line, error, index);
            }
            if (row) out.emit(row, index);
          },
        }),
    },
  };
}
