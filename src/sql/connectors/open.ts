/** Makes the sources and sinks of a job from those of the catalog. */
import type { Source } from '../../core/source.js';
import type * as catalog from '../plan/catalog.js';
import type { Field, Row } from '../values/types.js';
import type { Connector, OpenSink, Reading, SourceSchema } from './connector.js';
import { CONNECTORS } from './connectors.js';

/** The last column of a sink whose rows can change: 1 for a row that enters, and -1 for one that leaves. */
export const WEIGHT: Field = { name: 'weight', type: 'int4' };

function connectorOf({ connector }: catalog.ConnectorOptions): Connector {
  return CONNECTORS.get(connector) as Connector;
}

/** Its records are whole rows, with their defaults and generated columns. What makes no row is a bad record. */
export function sourceOf(schema: SourceSchema, reading: Reading): Source<Row> {
  return connectorOf(schema.options).source(schema, reading);
}

export function sinkOf({ columns, options, isAppendOnly }: catalog.Sink): OpenSink & {
  toRow(row: Row, weight: 1 | -1): Row;
} {
  const open = connectorOf(options).sink(isAppendOnly ? columns : [...columns, WEIGHT], options);
  return { ...open, toRow: isAppendOnly ? (row) => row : (row, weight) => [...row, weight] };
}
