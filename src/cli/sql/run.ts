/** Runs statements, and prints what they give. */
import type { Outcome, Parsed, RowStream, Session } from '../../sql/database/session-contract.js';
import type { Field, Row } from '../../sql/values/types.js';
import { complain, print } from '../terminal.js';
import { type Format, type LineFormat, lineFormat } from './formats.js';

export interface Client {
  readonly session: Session;
  readonly format: Format;
  /** Whether a statement that gives no rows says what it has done. */
  readonly isTalkative?: boolean;
}

const CHARACTERS_TO_A_WRITE = 64 * 1024;

/** It stops at the first statement that fails. */
export async function runText(text: string, client: Client, signal: AbortSignal): Promise<void> {
  for (const parsed of client.session.parse(text)) await runStatement(parsed, client, signal);
}

export async function runStatement(parsed: Parsed, client: Client, signal: AbortSignal): Promise<void> {
  const { session, format, isTalkative } = client;
  const stream = format === 'table' ? undefined : lineStream(format, signal);
  const outcome = await session.execute(parsed, [], signal, stream);
  const { columns, rows, notices } = outcome;
  for (const notice of notices) complain('notice', notice);
  if (columns) await (stream ? stream(rows, columns) : printTable(columns, rows, signal));
  else if (isTalkative) await print(`${tagOf(outcome)}\n`, signal);
}

function tagOf({ command, count }: Outcome): string {
  return count === undefined ? command : `${command} ${count}`;
}

function lineStream(format: 'jsonl' | 'csv', signal: AbortSignal): RowStream {
  let lines: LineFormat | undefined;
  return async (rows, columns) => {
    if (!lines) {
      lines = lineFormat(format, columns);
      await print(lines.header, signal);
    }
    await printEach(rows, lines.line, signal);
  };
}

async function printTable(
  columns: readonly Field[],
  rows: readonly Row[],
  signal: AbortSignal,
): Promise<void> {
  const { rowCount, tableLines } = await import('./table.js');
  await printEach(tableLines(columns, rows), (line) => `${line}\n`, signal);
  await print(`${rowCount(rows.length)}\n`, signal);
}

async function printEach<T>(
  items: Iterable<T>,
  textOf: (item: T) => string,
  signal: AbortSignal,
): Promise<void> {
  let text = '';
  for (const item of items) {
    text += textOf(item);
    if (text.length < CHARACTERS_TO_A_WRITE) continue;
    await print(text, signal);
    text = '';
  }
  await print(text, signal);
}
