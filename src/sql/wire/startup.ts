/** From a client's first byte until it has proved that it may come in. */
import type { Session } from '../database/session-contract.js';
import { isSqlError, SqlError, unsupported } from '../errors.js';
import { type Body, decodeText, violation } from './body.js';
import type { Inbox } from './inbox.js';
import { MAX_STARTUP_BYTES } from './limits.js';
import type { Outbox } from './outbox.js';
import { beginExchange, MECHANISM, type Verifier } from './scram.js';

const VERSION_3_0 = 3 << 16;
const CANCEL_REQUEST = 80877102;
const SSL_REQUEST = 80877103;
const GSS_REQUEST = 80877104;

const AUTHENTICATION = { ok: 0, sasl: 10, saslContinue: 11, saslFinal: 12 } as const;

export type Opening =
  | { readonly kind: 'start'; readonly user: string; readonly parameters: ReadonlyMap<string, string> }
  | { readonly kind: 'cancel'; readonly key: Buffer }
  | { readonly kind: 'another protocol' };

export async function readOpening(inbox: Inbox, out: Outbox): Promise<Opening> {
  const mayAsk = new Set([SSL_REQUEST, GSS_REQUEST]);
  for (;;) {
    const body = await inbox.opening(MAX_STARTUP_BYTES);
    if (!body) return { kind: 'another protocol' };
    const code = body.int32();
    if (code === CANCEL_REQUEST) return { kind: 'cancel', key: body.rest() };
    if (!mayAsk.delete(code)) return readStart(code, body, out);
    body.end();
    out.text('N').flush();
  }
}

function readStart(version: number, body: Body, out: Outbox): Opening {
  if (version >>> 16 !== 3) throw unsupported(`protocol ${version >>> 16}.${version & 0xffff}`);
  const parameters = new Map<string, string>();
  const extensions: string[] = [];
  for (let name = body.string(); name !== ''; name = body.string()) {
    const value = body.string();
    if (name.startsWith('_pq_.')) extensions.push(name);
    else parameters.set(name, value);
  }
  body.end();
  if (version !== VERSION_3_0 || extensions.length > 0) {
    out.message('v', () => {
      out.int32(VERSION_3_0).int32(extensions.length);
      for (const name of extensions) out.string(name);
    });
  }
  const user = parameters.get('user');
  if (!user) throw new SqlError('invalid_authorization_specification', 'the start-up message names no user');
  if (!/^(false|off|no|0)$/i.test(parameters.get('replication') ?? 'off')) throw unsupported('replication');
  return { kind: 'start', user, parameters };
}

export async function authenticate(
  inbox: Inbox,
  out: Outbox,
  user: string,
  verifier: Verifier | undefined,
): Promise<void> {
  const say = (step: number, text = ''): void => out.message('R', () => out.int32(step).text(text));
  const ask = async (step: number, text: string): Promise<Body> => {
    say(step, text);
    out.flush();
    return (await inbox.message('p', MAX_STARTUP_BYTES)).body;
  };
  if (verifier) {
    const first = await ask(AUTHENTICATION.sasl, `${MECHANISM}\0\0`);
    if (first.string() !== MECHANISM) throw violation(`the only SASL mechanism here is ${MECHANISM}`);
    const exchange = beginExchange(verifier, decodeText(first.sized() ?? Buffer.alloc(0)));
    first.end();
    const last = await ask(AUTHENTICATION.saslContinue, exchange.challenge);
    const signature = exchange.finish(decodeText(last.rest()));
    if (!signature)
      throw new SqlError('invalid_password', `password authentication failed for user "${user}"`);
    say(AUTHENTICATION.saslFinal, signature);
  }
  say(AUTHENTICATION.ok);
}

/** Each parameter that is no part of the protocol is a SET. */
export async function applyParameters(
  parameters: ReadonlyMap<string, string>,
  session: Session,
  out: Outbox,
): Promise<void> {
  for (const [name, given] of [...settingsIn(parameters.get('options') ?? ''), ...parameters]) {
    if (['user', 'database', 'options', 'replication'].includes(name)) continue;
    // asyncpg quotes the name of its encoding.
    const value = name === 'client_encoding' ? given.replaceAll("'", '') : given;
    const statement = { kind: 'set', at: 0, end: 0, name: { text: name, at: 0 }, value } as const;
    try {
      await session.execute({ statement, text: '' }, []);
    } catch (error) {
      // JDBC sends its machine's zone unasked, and would never get in.
      if (name.toLowerCase() !== 'timezone' || !isSqlError(error)) throw error;
      out.notice(error.reason);
    }
  }
}

/** Reads `-c name=value --name=value`, in which a backslash keeps a space. */
function settingsIn(options: string): [string, string][] {
  const words = (options.match(/(?:\\.|[^\s\\])+/gs) ?? []).map((word) => word.replace(/\\(.)/gs, '$1'));
  const settings: [string, string][] = [];
  for (let i = 0; i < words.length; i++) {
    const word = words[i] === '-c' ? `-c${words[++i] ?? ''}` : words[i];
    const setting = /^-[c-]([^=]+)=(.*)$/s.exec(word);
    if (!setting) throw unsupported(`the start-up option "${word}"`);
    settings.push([setting[1].replaceAll('-', '_'), setting[2]]);
  }
  return settings;
}
