import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import {
  bind,
  execute,
  int16,
  int32,
  message,
  opening,
  parse,
  query,
  rawClient,
  SYNC,
  startedClient,
  startup,
} from './raw-client.js';
import { served } from './served.js';

const started = async () => startedClient((await served()).port);
const ONE = ['T', 'D 1', 'C SELECT 1', 'Z'];

describe('start-up', () => {
  test('requests for GSS and SSL are declined, and the client goes on in the clear', async () => {
    const client = await rawClient((await served()).port);
    for (const code of [80877104, 80877103]) {
      client.send(opening(int32(code)));
      expect(String(await client.bytes(1))).toBe('N');
    }
    const seen = await client.ask(startup({ user: 'ada', application_name: 'report' }));
    expect([seen[0], ...seen.slice(-2)]).toEqual(['R', 'K', 'Z']);
    expect(seen).toEqual(
      expect.arrayContaining(['S server_version=15.0', 'S DateStyle=ISO, MDY', 'S application_name=report']),
    );
  });

  test('a client of protocol 3.2 is told to use 3.0, without its extensions', async () => {
    const client = await rawClient((await served()).port);
    const seen = await client.ask(startup({ user: 'ada', '_pq_.x': '1' }, (3 << 16) + 2));
    expect(seen[0]).toBe(`v 0003000000000001${Buffer.from('_pq_.x\0').toString('hex')}`);
    expect(await client.ask(query('SELECT 1'))).toEqual(ONE);
  });

  test('options set settings, and a time zone other than UTC gets a notice', async () => {
    const client = await rawClient((await served()).port);
    const options = '-c statement_timeout=5s --application-name=a\\ b';
    const seen = await client.ask(startup({ user: 'ada', options, TimeZone: 'Asia/Tokyo' }));
    expect(seen).toEqual(expect.arrayContaining(['N', 'S TimeZone=UTC', 'S application_name=a b']));
    expect(await client.ask(query('SHOW statement_timeout'))).toEqual(['T', 'D 5s', 'C SHOW', 'Z']);
  });

  test.for([
    ['protocol 2.0', startup({ user: 'ada' }, 2 << 16), ['E 0A000']],
    ['no user', startup({}), ['E 28000']],
    ['replication', startup({ user: 'ada', replication: 'database' }), ['E 0A000']],
    ['another encoding', startup({ user: 'ada', client_encoding: 'LATIN1' }), ['R', 'E 0A000']],
    ['a parameter with no value', opening(int32(3 << 16), 'user'), ['E 08P01']],
    ['a length of a megabyte', int32(2 ** 20), []],
    ['a length of nothing', int32(0), []],
    ['an HTTP request', Buffer.from('POST / HTTP/1.1\r\nHost: localhost\r\n\r\nDROP TABLE t'), []],
  ])('%s ends the connection', async ([, bytes, said]) => {
    const client = await rawClient((await served()).port);
    expect(await client.ask(bytes)).toEqual([...said, 'closed']);
  });

  test.for([
    ['a query', query('SELECT 1'), 'E 08P01'],
    ['another mechanism', message('p', 'PLAIN', int32(-1)), 'E 08P01'],
    ['channel binding', message('p', 'SCRAM-SHA-256', int32(11), Buffer.from('p=x,,n=,r=a')), 'E 08P01'],
    ['the head of a long message', Buffer.concat([Buffer.from('p'), int32(10_001)]), 'E 54000'],
  ])('%s in place of a password ends the connection', async ([, bytes, said]) => {
    const { port } = await served({ password: 'secret' });
    const client = await rawClient(port);
    expect(await client.ask(startup(), bytes)).toEqual(['R', said, 'closed']);
  });
});

describe('the simple protocol', () => {
  test('statements run in order, up to the first that fails', async () => {
    const client = await started();
    const text = 'CREATE TABLE t (a int); INSERT INTO t VALUES (1), (2); SELECT 1 / 0; DELETE FROM t';
    expect(await client.ask(query(text))).toEqual(['C CREATE TABLE', 'C INSERT 0 2', 'E 22012', 'Z']);
    expect(await client.ask(query('DELETE FROM t'))).toEqual(['C DELETE 2', 'Z']);
  });

  test('an empty text has an answer of its own, and a setting that changes is reported', async () => {
    const client = await started();
    expect(await client.ask(query(' ; -- nothing'))).toEqual(['I', 'Z']);
    expect(await client.ask(query("SET application_name = 'x'"))).toEqual([
      'C SET',
      'S application_name=x',
      'Z',
    ]);
  });
});

describe('the extended protocol', () => {
  const FIVE = 'SELECT * FROM generate_series(1, 5) ORDER BY 1';

  test('a portal gives its rows in as many parts as are asked for, and ends at Sync', async () => {
    const client = await started();
    client.send(parse('s', FIVE), bind('p', 's'), bind('q', 's'), execute('p', 2), message('H'));
    expect(await client.until('s')).toEqual(['1', '2', '2', 'D 1', 'D 2', 's']);
    expect((await client.ask(execute('q', 1), execute('p', 9), execute('p'), SYNC)).join()).toBe(
      'D 1,s,D 3,D 4,D 5,C SELECT 3,C SELECT 0,Z',
    );
    expect(await client.ask(execute('q'), SYNC)).toEqual(['E 34000', 'Z']);
  });

  test('Describe gives the types that were declared, and infers the rest', async () => {
    const client = await started();
    const seen = await client.ask(parse('', 'SELECT $1, $2 + 1', [1043]), message('D', 'S'), SYNC);
    expect(seen).toEqual(['1', 't 00020000041300000017', 'T', 'Z']);
    const empty = await client.ask(parse('', ''), bind('', ''), message('D', 'P'), execute(''), SYNC);
    expect(empty).toEqual(['1', '2', 'n', 'I', 'Z']);
  });

  test('each parameter and each column has its own format', async () => {
    const client = await started();
    const values = bind('', '', [int16(64), '66'], [1, 0], [1, 0]);
    const seen = await client.ask(parse('', 'SELECT $1 + 1, $2::int', [21]), values, execute(''), SYNC);
    expect(seen).toEqual(['1', '2', 'D \0\0\0A|66', 'C SELECT 1', 'Z']);
  });

  test('after an error all is skipped up to Sync, and the rest of a pipeline runs', async () => {
    const client = await started();
    const run = (value) => Buffer.concat([bind('', 's', [value]), execute('')]);
    client.send(
      parse('s', 'SELECT 6 / $1'),
      run('2'),
      run('0'),
      run('1'),
      query('SELECT 1'),
      SYNC,
      run('3'),
      SYNC,
    );
    expect(await client.until()).toEqual(['1', '2', 'D 3', 'C SELECT 1', '2', 'E 22012', 'Z']);
    expect(await client.until()).toEqual(['2', 'D 2', 'C SELECT 1', 'Z']);
  });

  test('a name is taken until it is closed', async () => {
    const client = await started();
    expect(await client.ask(parse('s', FIVE), parse('s', FIVE), SYNC)).toEqual(['1', 'E 42P05', 'Z']);
    expect(await client.ask(bind('p', 's'), bind('p', 's'), SYNC)).toEqual(['2', 'E 42P03', 'Z']);
    const closed = await client.ask(message('C', 'Ss'), message('C', 'Pnone'), bind('', 's'), SYNC);
    expect(closed).toEqual(['3', '3', 'E 26000', 'Z']);
  });

  test('a write runs once, however often its portal is executed', async () => {
    const client = await started();
    await client.ask(query('CREATE TABLE t (a int)'));
    const seen = await client.ask(
      parse('', 'INSERT INTO t VALUES (1)'),
      bind('', ''),
      execute(''),
      execute(''),
      SYNC,
    );
    expect(seen).toEqual(['1', '2', 'C INSERT 0 1', 'E 34000', 'Z']);
    expect(await client.ask(query('TABLE t'))).toEqual(ONE);
  });
});

describe('bad messages', () => {
  test.for([
    ['two statements in Parse', parse('', 'SELECT 1; SELECT 2'), '42601'],
    ['a parameter of a type that there is not', parse('', 'SELECT $1', [2950]), '0A000'],
    ['too few parameters', bind('', 's'), '08P01'],
    ['too many formats', bind('', 's', ['a'], [0, 0]), '08P01'],
    ['an unknown format', bind('', 's', ['a'], [2]), '08P01'],
    ['a parameter that is not UTF-8', bind('', 's', [[0xc3, 0x28]]), '22021'],
    ['a parameter with a zero byte', bind('', 's', ['a\0b']), '22021'],
    ['a statement that is not UTF-8', message('P', '', [0xff, 0], int16(0)), '22021'],
    ['a string with no end', message('P', [65]), '08P01'],
    ['a value longer than its message', message('B', '', 's', int16(0), int16(1), int32(99)), '08P01'],
    ['bytes after the last field', message('E', '', int32(0), [0]), '08P01'],
    ['a Describe of neither kind', message('D', 'X'), '08P01'],
  ])('%s is an error, and the connection goes on', async ([, bytes, state]) => {
    const client = await started();
    expect(await client.ask(parse('s', 'SELECT $1::text'), bytes, SYNC)).toEqual(['1', `E ${state}`, 'Z']);
    expect(await client.ask(query('SELECT 1'))).toEqual(ONE);
  });

  test.for([
    ['an unknown type', message('?'), '08P01'],
    ['a length that is too short', Buffer.concat([Buffer.from('Q'), int32(3)]), '08P01'],
    ['a negative length', Buffer.concat([Buffer.from('Q'), int32(-1)]), '54000'],
    [
      'a length past the limit, with no body yet',
      Buffer.concat([Buffer.from('Q'), int32(2 ** 26 + 1)]),
      '54000',
    ],
  ])('%s ends the connection', async ([, bytes, state]) => {
    expect(await (await started()).ask(bytes)).toEqual([`E ${state}`, 'closed']);
  });

  test('messages may come a byte at a time', async () => {
    const client = await rawClient((await served()).port);
    for (const byte of Buffer.concat([startup(), query("SELECT length('é')")])) {
      client.send(Buffer.of(byte));
      await nextTurn();
    }
    await client.until();
    expect(await client.until()).toEqual(ONE);
  });

  test('a message of many megabytes arrives whole', async () => {
    const client = await started();
    const value = Buffer.alloc(8_000_001, 'abc');
    const seen = await client.ask(
      parse('', "SELECT $1 = repeat('abc', 2666667)"),
      bind('', '', [value]),
      execute(''),
      SYNC,
    );
    expect(seen).toEqual(['1', '2', 'D t', 'C SELECT 1', 'Z']);
  });
});
