/** A client that sends whatever bytes a test gives it. It shares no code with the server. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

export const int16 = (value) => Buffer.from(Int16Array.of(value).buffer).reverse();
export const int32 = (value) => Buffer.from(Int32Array.of(value).buffer).reverse();

/** A string gets its zero byte. */
const join = (parts) =>
  Buffer.concat(parts.map((part) => Buffer.from(typeof part === 'string' ? `${part}\0` : part)));
const list = (items, write) => join([int16(items.length), ...items.map(write)]);
const sized = (bytes) => join([int32(bytes.length), bytes]);

export const opening = (...parts) => join([int32(join(parts).length + 4), ...parts]);
export const message = (type, ...parts) => join([Buffer.from(type), opening(...parts)]);
export const startup = (parameters = { user: 'ada' }, version = 3 << 16) =>
  opening(int32(version), ...Object.entries(parameters).flat(), '');
export const cancelRequest = (key) => opening(int32(80877102), key);
export const query = (text) => message('Q', text);
export const parse = (name, text, oids = []) => message('P', name, text, list(oids, int32));
export const bind = (portal, statement, values = [], formats = [], resultFormats = []) =>
  message(
    'B',
    portal,
    statement,
    list(formats, int16),
    list(values, (value) => sized(Buffer.from(value))),
    list(resultFormats, int16),
  );
export const execute = (portal, limit = 0) => message('E', portal, int32(limit));
export const SYNC = message('S');

/** A message in a few characters, such as 'E 42601', 'D 1|a' or 'C SELECT 1'. */
function brief({ type, body }) {
  const strings = body.toString().split('\0');
  if (type === 'E') return `E ${strings.find((field) => field.startsWith('C')).slice(1)}`;
  if (type === 'C') return `C ${strings[0]}`;
  if (type === 'S') return `S ${strings[0]}=${strings[1]}`;
  if (type === 't' || type === 'v') return `${type} ${body.toString('hex')}`;
  if (type !== 'D') return type;
  const values = [];
  for (let at = 2; at < body.length; at += 4 + Math.max(0, body.readInt32BE(at))) {
    values.push(body.toString('latin1', at + 4, at + 4 + body.readInt32BE(at)));
  }
  return `D ${values.join('|')}`;
}

/** It reads only while a test waits for something. */
export async function rawClient(port) {
  const socket = connect({ port, host: '127.0.0.1', noDelay: true }).on('error', () => {});
  onTestFinished(() => socket.destroy());
  await once(socket, 'connect');
  const chunks = socket[Symbol.asyncIterator]();
  let held = Buffer.alloc(0);

  const client = {
    socket,
    send: (...messages) => socket.write(Buffer.concat(messages)),
    async bytes(count) {
      while (held.length < count) {
        const { done, value } = await chunks.next().catch(() => ({ done: true }));
        if (done) return undefined;
        held = Buffer.concat([held, value]);
      }
      const taken = held.subarray(0, count);
      held = held.subarray(count);
      return taken;
    },
    async next() {
      const head = await client.bytes(5);
      return (
        head && { type: String.fromCharCode(head[0]), body: await client.bytes(head.readInt32BE(1) - 4) }
      );
    },
    /** The messages up to one of type `last`, or up to 'closed'. */
    async until(last = 'Z') {
      const seen = [];
      for (;;) {
        const next = await client.next();
        seen.push(next ? brief(next) : 'closed');
        if (next?.type === 'K') client.key = next.body;
        if (!next || next.type === last) return seen;
      }
    },
    ask(...messages) {
      client.send(...messages);
      return client.until();
    },
  };
  return client;
}

export async function startedClient(port) {
  const client = await rawClient(port);
  await client.ask(startup());
  return client;
}
