import type { Session } from '../database/session-contract.js';
import { unsupported } from '../errors.js';
import type { Body } from './body.js';
import { ExtendedProtocol } from './extended.js';
import type { Message } from './inbox.js';
import type { Outbox } from './outbox.js';
import { sendColumns, sendCompletion, sendRows } from './results.js';

/** The letters of the messages that a client may send once it is in. */
export const MESSAGE_TYPES = 'QPBDECHSFXdcf';

/** The settings that a client is told of at the start and when they change, as it expects them spelled. */
const REPORTED = [
  'application_name',
  'client_encoding',
  'DateStyle',
  'integer_datetimes',
  'IntervalStyle',
  'server_encoding',
  'server_version',
  'standard_conforming_strings',
  'TimeZone',
];

/** Answers the messages of a client that is in, one at a time. */
export class Conversation {
  private readonly extended: ExtendedProtocol;
  private readonly reported = new Map<string, string>();
  private running = new AbortController();
  /** After an error in the extended protocol, all is ignored up to the next Sync. */
  private isSkipping = false;

  constructor(
    private readonly session: Session,
    private readonly out: Outbox,
  ) {
    this.extended = new ExtendedProtocol(session, out);
  }

  greet(user: string, key: Buffer): void {
    this.report('session_authorization', user);
    this.report('is_superuser', 'off');
    this.reportSettings();
    this.out.message('K', (out) => out.int32(key.readInt32BE(0)).int32(key.readInt32BE(4)));
    this.ready();
  }

  /** Has no effect on the messages that follow. */
  cancel(): void {
    this.running.abort();
  }

  /** Repeats a setting, which the protocol allows at any time. */
  sayNothingNew(): void {
    this.reported.delete('server_encoding');
    this.reportSettings();
    this.out.flush();
  }

  async answer({ type, body }: Message): Promise<void> {
    if (this.isSkipping && type !== 'S') return;
    if (this.running.signal.aborted) this.running = new AbortController();
    const endsExchange = 'QSF'.includes(type);
    try {
      await this.dispatch(type, body, this.running.signal);
    } catch (error) {
      this.out.error('ERROR', error, this.extended.text);
      this.isSkipping = true;
    }
    if (endsExchange) this.ready();
  }

  private async dispatch(type: string, body: Body, signal: AbortSignal): Promise<void> {
    switch (type) {
      case 'Q':
        return this.query(body, signal);
      case 'P':
        return this.extended.parse(body);
      case 'B':
        return this.extended.bind(body);
      case 'D':
        return this.extended.describe(body);
      case 'E':
        return this.extended.execute(body, signal);
      case 'C':
        return this.extended.close(body);
      case 'H':
        body.end();
        return this.out.flush();
      case 'S':
        return body.end();
      case 'F':
        throw unsupported('the FunctionCall message');
      default:
      // The rest of a COPY that was refused, which the protocol says to ignore.
    }
  }

  /** The simple protocol. Each statement commits by itself, and the first that fails is the last to run. */
  private async query(body: Body, signal: AbortSignal): Promise<void> {
    const { session, out } = this;
    const text = body.string();
    body.end();
    this.extended.closeUnnamed();
    try {
      const statements = session.parse(text);
      if (statements.length === 0) out.message('I');
      for (const parsed of statements) {
        await out.pace();
        const outcome = await session.execute(parsed, [], signal);
        for (const notice of outcome.notices) out.notice(notice);
        if (outcome.columns) sendColumns(out, outcome.columns);
        await sendRows(out, outcome, outcome.rows, [], signal);
        sendCompletion(out, outcome.command, outcome.count);
      }
    } catch (error) {
      out.error('ERROR', error, text);
    }
  }

  /** There are no transactions, so the status is always idle, and no portal outlives this. */
  private ready(): void {
    this.isSkipping = false;
    this.extended.closePortals();
    this.reportSettings();
    this.out.message('Z', (out) => out.text('I'));
    this.out.flush();
  }

  private reportSettings(): void {
    for (const name of REPORTED) this.report(name, this.session.settings.get(name.toLowerCase()) ?? '');
  }

  private report(name: string, value: string): void {
    if (this.reported.get(name) === value) return;
    this.reported.set(name, value);
    this.out.message('S', (out) => out.string(name).string(value));
  }
}
