import { Returnable } from './ports.js';

/** One row for each key, kept up to date. Returned from a builder, it becomes a view. */
export class Table<K, Row> extends Returnable<'view', Row, K> {}
