/** Checks the connector of a CREATE SOURCE or a CREATE SINK, and gives the options to store. */
import { SqlError, unsupported } from '../errors.js';
import type { ConnectorOptions, RelationColumn, Traits } from '../plan/catalog.js';
import type { CreateSink, CreateTable } from '../syntax/statement-tree.js';
import { suggestion } from '../syntax/suggest.js';
import type { Field } from '../values/types.js';
import type { CheckedSource, Connector, FileAccess } from './connector.js';
import { CONNECTORS } from './connectors.js';
import { GivenOptions } from './given-options.js';
import { WEIGHT } from './open.js';

function connectorOf(given: GivenOptions): Connector {
  const name = given.get('connector');
  const connector = CONNECTORS.get(name?.toLowerCase() ?? '');
  if (connector) return connector;
  const hint = `The connectors are: ${[...CONNECTORS.keys()].join(', ')}. For example, WITH (connector = 'file', path = 'a.jsonl').`;
  if (name === undefined) throw given.refusal('connector', 'the option "connector" is needed', hint);
  throw unsupported(
    `the connector '${name}'`,
    given.placeOf('connector'),
    suggestion(name, CONNECTORS.keys()) ?? hint,
  );
}

/** With no `columns`, it infers them from the data. */
export async function checkSource(
  statement: Pick<CreateTable, 'name' | 'options'>,
  columns: readonly RelationColumn[],
  files: FileAccess,
): Promise<CheckedSource> {
  const given = new GivenOptions(statement.options, statement.name.name.at);
  return connectorOf(given).checkSource(given, columns, files);
}

export async function checkSink(
  statement: CreateSink,
  made: { readonly columns: readonly Field[] } & Traits,
  files: FileAccess,
): Promise<ConnectorOptions> {
  const { at } = statement.name.name;
  const given = new GivenOptions(statement.options, at);
  const connector = connectorOf(given);
  if (!made.isAppendOnly && made.columns.some(({ name }) => name === WEIGHT.name)) {
    const reason = `the rows of this query can change, so the sink adds a column "${WEIGHT.name}", and the query has one too`;
    throw new SqlError('duplicate_column', reason, { at, hint: 'Give it another name with AS.' });
  }
  return connector.checkSink(given, files);
}
