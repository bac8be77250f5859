/** The extended protocol. Parse makes a statement, Bind gives it values and so makes a portal, and Execute runs that. */
import type { Outcome, Parsed, Session } from '../database/session-contract.js';
import { SqlError } from '../errors.js';
import { MAX_RESULT_ROWS } from '../limits.js';
import { oidOf } from '../pg-catalog/type-oids.js';
import type { Field, Type, TypedValue } from '../values/types.js';
import { type Body, violation } from './body.js';
import { Kept } from './kept.js';
import { MAX_PORTALS, MAX_STATEMENTS } from './limits.js';
import type { Outbox } from './outbox.js';
import { declaredType, readParameter } from './parameters.js';
import { type Formats, sendColumns, sendCompletion, sendRows } from './results.js';

/** What a parameter or a column counts for. A text as short as `SELECT $65535` can have many. */
const FIELD_BYTES = 32;

interface Prepared {
  readonly bytes: number;
  /** Absent for an empty text. */
  readonly parsed: Parsed | undefined;
  readonly parameters: readonly { readonly oid: number; readonly type: Type }[];
  readonly columns: readonly Field[] | undefined;
}

interface Portal {
  readonly bytes: number;
  readonly statement: Prepared;
  readonly values: readonly TypedValue[];
  readonly formats: Formats;
  /** Set by the first Execute. Its rows are let go when the last is sent. */
  outcome?: Outcome;
  sent: number;
}

export class ExtendedProtocol {
  private readonly statements = new Kept<Prepared>({
    noun: 'prepared statement',
    maxCount: MAX_STATEMENTS,
    missing: 'invalid_sql_statement_name',
    duplicate: 'duplicate_prepared_statement',
  });
  private readonly portals = new Kept<Portal>({
    noun: 'portal',
    maxCount: MAX_PORTALS,
    missing: 'invalid_cursor_name',
    duplicate: 'duplicate_cursor',
  });
  /** Of the statement that was last parsed or run. The place of an error counts in it. */
  text: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly out: Outbox,
  ) {}

  async parse(body: Body): Promise<void> {
    const name = body.string();
    // If this one fails, a Bind must not find the one before.
    if (name === '') this.closeUnnamed();
    this.text = body.string();
    const oids = body.list(() => body.int32());
    body.end();
    const declared = oids.map(declaredType);
    const [parsed, second] = this.session.parse(this.text) as (Parsed | undefined)[];
    if (second) {
      const reason = 'a prepared statement must hold just one statement';
      throw new SqlError('syntax_error', reason, { at: second.statement.at });
    }
    const described = parsed && (await this.session.describe(parsed, declared));
    const length = Math.max(oids.length, described?.parameters.length ?? 0);
    const parameters = Array.from({ length }, (_, i) => {
      const type = declared[i] ?? described?.parameters[i] ?? 'varchar';
      return { type, oid: declared[i] ? oids[i] : oidOf(type) };
    });
    const columns = described?.columns;
    const bytes = body.size + FIELD_BYTES * (length + (columns?.length ?? 0));
    this.statements.add(name, { bytes, parsed, parameters, columns });
    this.out.message('1');
  }

  bind(body: Body): void {
    const name = body.string();
    const statement = this.statements.get(body.string());
    const { parameters, columns = [] } = statement;
    const givenFormats = readFormats(body, parameters.length, 'parameters');
    const given = body.list(() => body.sized());
    if (given.length !== parameters.length) {
      throw violation(`the statement takes ${parameters.length} parameters, and was given ${given.length}`);
    }
    const formats = readFormats(body, columns.length, 'columns');
    body.end();
    const values = parameters.map(({ type, oid }, i) => ({
      type,
      value: readParameter(given[i], type, oid, givenFormats[i]),
    }));
    // A portal keeps its statement alive, even when another has taken that one's name.
    const bytes = body.size + statement.bytes;
    this.portals.add(name, { bytes, statement, values, formats, sent: 0 });
    this.out.message('2');
  }

  describe(body: Body): void {
    const { isPortal, name } = readTarget(body);
    if (isPortal) {
      const { statement, formats } = this.portals.get(name);
      sendColumns(this.out, statement.columns, formats);
      return;
    }
    const { parameters, columns } = this.statements.get(name);
    this.out.message('t', (out) => {
      out.int16(parameters.length);
      for (const { oid } of parameters) out.int32(oid);
    });
    sendColumns(this.out, columns);
  }

  async execute(body: Body, signal: AbortSignal): Promise<void> {
    const name = body.string();
    const limit = body.int32();
    body.end();
    const portal = this.portals.get(name);
    const { parsed, columns } = portal.statement;
    if (!parsed) return this.out.message('I');
    if (portal.outcome && !columns)
      throw new SqlError('invalid_cursor_name', `the portal "${name}" has run already`);
    portal.outcome ??= await this.run(parsed, portal, signal);
    const { outcome, sent, formats } = portal;
    const rows = outcome.rows.slice(sent, limit > 0 ? sent + limit : undefined);
    await sendRows(this.out, outcome, rows, formats, signal);
    portal.sent += rows.length;
    if (portal.sent < outcome.rows.length) return this.out.message('s');
    portal.outcome = { ...outcome, rows: [] };
    sendCompletion(this.out, outcome.command, columns ? rows.length : outcome.count);
  }

  close(body: Body): void {
    const { isPortal, name } = readTarget(body);
    (isPortal ? this.portals : this.statements).delete(name);
    this.out.message('3');
  }

  closeUnnamed(): void {
    this.statements.delete('');
  }

  closePortals(): void {
    this.portals.clear();
    this.text = undefined;
  }

  private async run(parsed: Parsed, { statement, values }: Portal, signal: AbortSignal): Promise<Outcome> {
    this.text = parsed.text;
    this.checkHeldRows();
    // A write with RETURNING must be refused before it has an effect.
    if (statement.columns && parsed.statement.kind !== 'select') {
      const types = values.map(({ type }) => type);
      checkColumns(statement, (await this.session.describe(parsed, types)).columns);
    }
    const outcome = await this.session.execute(parsed, values, signal);
    checkColumns(statement, outcome.columns);
    for (const notice of outcome.notices) this.out.notice(notice);
    return outcome;
  }

  private checkHeldRows(): void {
    let held = 0;
    for (const [, { outcome }] of this.portals.entries()) held += outcome?.rows.length ?? 0;
    if (held < MAX_RESULT_ROWS) return;
    const reason = `the open portals hold ${MAX_RESULT_ROWS.toLocaleString('en')} rows or more`;
    throw new SqlError('program_limit_exceeded', reason, { hint: 'Read one to its end, or close it.' });
  }
}

function checkColumns({ columns: before = [] }: Prepared, now: readonly Field[] = []): void {
  const isSame = ({ name, type }: Field, i: number): boolean => name === now[i].name && type === now[i].type;
  if (before.length === now.length && before.every(isSame)) return;
  // Drivers know this error by PostgreSQL's words for it, and prepare the statement again.
  throw new SqlError('feature_not_supported', 'cached plan must not change result type', {
    hint: 'What the statement reads has changed since it was prepared. Prepare it again.',
  });
}

/** A client gives no format, one for all, or one for each. */
function readFormats(body: Body, count: number, what: string): Formats {
  const codes = body.list(() => body.int16());
  if (codes.some((code) => code !== 0 && code !== 1)) throw violation('a format must be 0 or 1');
  if (codes.length > 1 && codes.length !== count) {
    throw violation(`there are ${codes.length} formats for ${count} ${what}`);
  }
  return Array.from({ length: count }, (_, i) => codes[codes.length > 1 ? i : 0] === 1);
}

function readTarget(body: Body): { readonly isPortal: boolean; readonly name: string } {
  const kind = String.fromCharCode(body.byte());
  const name = body.string();
  body.end();
  if (kind !== 'S' && kind !== 'P') throw violation('a message must name a statement (S) or a portal (P)');
  return { isPortal: kind === 'P', name };
}
