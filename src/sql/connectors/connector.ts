/** What SQL needs of a kind of source and sink. */
import type { Sink } from '../../core/sink.js';
import type { Source } from '../../core/source.js';
import type { SessionOptions } from '../database/session-contract.js';
import type { Environment } from '../expressions/environment.js';
import type { ConnectorOptions, RelationColumn } from '../plan/catalog.js';
import type { Field, Row } from '../values/types.js';
import type { GivenOptions } from './given-options.js';

export type FileAccess = SessionOptions['files'];

/** The columns of a source, and the options that it is stored with. */
export interface SourceSchema {
  readonly columns: readonly RelationColumn[];
  readonly options: ConnectorOptions;
}

/** Something about an inferred column that could mislead a query. */
export interface Doubt {
  readonly place: number;
  readonly message: string;
  /** True if it bears even on a query that does not use the column. */
  readonly isGeneral: boolean;
}

export interface CheckedSource extends SourceSchema {
  readonly doubts?: readonly Doubt[];
}

/** How one query reads a source. */
export interface Reading {
  readonly environment: Environment;
  /** It ends with the rows that are there now. */
  readonly isOnce?: boolean;
  /** The places of the columns that are used. The others may be left NULL. */
  readonly wanted?: ReadonlySet<number> | undefined;
}

/** Makes one record for a sink of many rows. */
export interface Run {
  readonly isFull: boolean;
  /** If it throws, it has added nothing. */
  add(row: Row): void;
  /** Empties it. Gives `undefined` if it was empty. */
  take(): unknown;
}

export interface OpenSink {
  readonly sink: Sink<unknown>;
  encode(row: Row): unknown;
  /** If it is there, it takes the place of `encode`. */
  newRun?(): Run;
}

/** The `check` methods run once, for a CREATE. The others run on every thread, on what those gave. */
export interface Connector {
  /** With no `columns`, it finds them out. If there is no data, it finds none. */
  checkSource(
    given: GivenOptions,
    columns: readonly RelationColumn[],
    files: FileAccess,
  ): Promise<CheckedSource>;
  /** All its rows must come from `parse`. */
  source(schema: SourceSchema, reading: Reading): Source<Row>;
  checkSink(given: GivenOptions, files: FileAccess): Promise<ConnectorOptions>;
  sink(columns: readonly Field[], options: ConnectorOptions): OpenSink;
}
