import { describe, expect, test } from 'vitest';
import type { SqlError } from '../../../src/sql/errors.js';
import { MAX_NESTING, MAX_QUERY_LENGTH } from '../../../src/sql/limits.js';
import { isComplete } from '../../../src/sql/syntax/complete.js';
import { Grammar } from '../../../src/sql/syntax/grammar/statements.js';
import { parseQuery, parseStatements, parseTypeName } from '../../../src/sql/syntax/parse.js';
import { suggestion } from '../../../src/sql/syntax/suggest.js';

/** The trees of a text, less their places. */
function shapeOf(text: string): unknown {
  const places = ['at', 'end', 'querySpan'];
  const keep = (key: string, value: unknown): unknown =>
    ['at', 'isQuoted'].includes(key) || (places.includes(key) && !(value as { kind?: string }).kind)
      ? undefined
      : value;
  return JSON.parse(JSON.stringify(parseStatements(text), keep));
}

function failureOf(text: string): SqlError {
  try {
    parseStatements(text);
  } catch (error) {
    return error as SqlError;
  }
  throw new Error(`this was parsed: ${text}`);
}

/** Each line, cut at ` ≡ `. */
const pairs = (text: string): string[][] =>
  text
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' ≡ '));

test('Chevrotain finds no fault in the grammar', () => {
  expect(() => new Grammar(true)).not.toThrow();
});

test.for(
  pairs(String.raw`
    a or b and not c = d ≡ a or (b and (not (c = d)))
    a - b - c * d ^ e ^ f ≡ (a - b) - (c * ((d ^ e) ^ f))
    -a ^ b ≡ (-a) ^ b
    -a::int[] ≡ -(cast(a as int array))
    a || b + c like d || e ≡ (a || (b + c)) ~~ (d || e)
    a = b is null = c ≡ ((a = b) isnull) = c
    a between b and c + d and e ≡ (a between b and (c + d)) and e
    a = b not in (c) ≡ a = (not (b in (c)))
    a in ((select 1)) ≡ a = any ((select 1))
    a is distinct from b + c ≡ not (a is not distinct from (b + c))
    a not like any (b) ≡ not (a ~~ all (b))
    a ilike b escape c ≡ a ~~* like_escape(b, c)
    a similar to b ≡ a ~ similar_to_escape(b)
    a at time zone b + c ≡ timezone(b, a) + c
    a operator(pg_catalog.~) b collate pg_catalog.default ≡ a ~ (b collate "default")
    a*-b, a!=b, a<-b ≡ a * (-b), a <> b, a < (-b)
    a->>'k'||b ≡ (a ->> 'k') || b
    ((select 1) + 1) ≡ (select 1) + 1
    timestamp(3) with time zone 'x' ≡ 'x'::pg_catalog.timestamp(3) with time zone
    extract(EPOCH from a), position(a in b) ≡ "extract"('epoch', a), strpos(b, a)
    substring(a for c), trim(leading a from b) ≡ substring(a, 1, c), ltrim(b, a)
    overlay(a placing b from c for d) ≡ overlay(a, b, c, d)
    lag(a ignore nulls) over (rows 1 preceding) ≡ lag(a) ignore nulls over (rows between 1 preceding and current row)
    Ab, ÄB, "a""b" c ≡ "ab", "Äb", "a""b" as c
    1_000, 0xff, 0b11 ≡ 1000, 255, 3
    E'\'\x41\303\251\u00e9\uD83D\uDE00\q''' ≡ '''Aéé😀q'''
    $a$ $$ ' $a$ ≡ ' $$ '' '
    1 +/* a /* b */ c */ 2 -- d ≡ 1 + 2
  `),
)('%s is the same as %s', ([text, plain]) => {
  expect(shapeOf(`select ${text}`)).toEqual(shapeOf(`select ${plain}`));
});

test.for(
  pairs(`
    ;; table t; ≡ select * from t
    select from a join b join c on x on y ≡ select from a inner join (b join c on x) on y
    select from a cross join b left outer join c using (x) ≡ select from (a cross join b) left join c using (x)
    select from ((select 1) a join b on x) ≡ select from (select 1) as a join b on x
    select 1 offset 2 rows fetch first row only ≡ select 1 limit 1 offset 2
    select from t v for system_time as of now() ≡ select from t for system_time as of proctime() as v
    select from session(t partition by (a, b), at, g) ≡ select from session(table t partition by a, b, at, g)
    update t set (a, b) = (1, 2) ≡ update t set a = 1, b = 2
    create table t (a int, b int generated always as (a) stored, primary key (a)) ≡ create table t (a int primary key, b int as a)
    create sink k from v with (a = 1) format plain encode json (b = c) ≡ create sink k as select * from v with (a = '1', format = plain, encode = json, b = 'c')
    create function f(a int) returns int return a + 1 ≡ create function f(in a int) returns int language sql as 'SELECT a + 1'
    set time zone 'UTC' ≡ set session timezone to 'UTC'
    describe t ≡ show columns from t
  `),
)('%s is the same as %s', ([text, plain]) => {
  expect(shapeOf(text)).toEqual(shapeOf(plain));
});

test('strings on neighbouring lines are one', () => {
  expect(shapeOf("select 'a' -- b\n 'c'")).toEqual(shapeOf("select 'ac'"));
});

test('INTERSECT binds more tightly than UNION, and a bracket may start with a bracketed query', () => {
  expect(parseQuery('select 1 union select 2 intersect select 3').body).toMatchObject({
    operation: 'union',
    right: { operation: 'intersect' },
  });
  expect(parseQuery('select (((select 1)) except (select 2) limit 1)').body).toMatchObject({
    items: [{ expression: { kind: 'subquery', query: { body: { operation: 'except' } } } }],
  });
});

test('words that are not reserved are names', () => {
  const names =
    'time key value rank source date day max first last stream version window_start emit row values';
  for (const name of names.split(' ')) {
    const text = `create table # (# int); select #, #.# # from # # join u on # = 1 order by #`;
    expect(shapeOf(text.replaceAll('#', name))).toEqual(shapeOf(text.replaceAll('#', `"${name}"`)));
  }
});

test('a statement and the query of a view know where they are', () => {
  const text = 'flush ;\ncreate materialized view v as select a from t emit on window close -- end';
  const [flush, view] = parseStatements(text);
  expect(text.slice(flush.at, flush.end)).toBe('flush');
  expect(view).toMatchObject({
    emitsOnClose: true,
    end: text.indexOf(' --'),
    querySpan: { at: text.indexOf('select'), end: text.indexOf(' emit') },
  });
  expect(parseTypeName('character varying(5)[]')).toMatchObject({
    name: 'character varying',
    modifier: [5],
    isArray: true,
  });
});

test.for(
  pairs(`
    ^SELEC 1 ≡ Did you mean "SELECT"?
    select * ^FORM t ≡ Did you mean "FROM"?
    select a FORM ^t ≡ Did you mean "FROM", and not "FORM"?
    select a, ^from t ≡ Remove the comma
    select (1^ ≡ expected "," or ")", but found the end of the text
    select * from a join b^ ≡ expected ON or USING
    create table t (^order int) ≡ ORDER is a reserved word
    select 1 < 2 ^< 3 ≡ can't be chained
    select ^'a ≡ never closed
    select 1 ^/* /* */ ≡ never closed
    select ^1a ≡ runs into a name
    select ^"" ≡ is empty
  `),
)('%s is a syntax error that says: %s', ([marked, words]) => {
  const { sqlState, at, message } = failureOf(marked.replace('^', ''));
  expect({ sqlState, at }).toEqual({ sqlState: '42601', at: marked.indexOf('^') });
  expect(message).toContain(words);
});

test.for(
  pairs(`
    begin ≡ BEGIN
    alter table t add a int ≡ ALTER
    copy t from stdin ≡ COPY
    create unique index on t (a) ≡ CREATE UNIQUE INDEX
    create or replace view v as select 1 ≡ OR REPLACE
    create table t as select 1 ≡ CREATE TABLE AS
    create table t (a int not null check (a > 0)) ≡ CHECK
    create table t (a int, unique (a)) ≡ UNIQUE
    create table t (a int references u) ≡ REFERENCES
    create function f() returns int language plpgsql as '' ≡ plpgsql
    with d as (delete from t returning *) select 1 ≡ DELETE inside WITH
    select 1 from t for update ≡ FOR UPDATE
    select a[1:2] ≡ slice
    explain analyze select 1 ≡ EXPLAIN ANALYZE
  `),
)('%s is refused by name', ([text, name]) => {
  expect(failureOf(text)).toMatchObject({ sqlState: '0A000', reason: expect.stringContaining(name) });
});

describe('limits', () => {
  const many = 10 * MAX_NESTING;
  const chain = (link: string, count = many): string => link.repeat(count);

  test.for([
    `select ${chain('(')}1${chain(')')}`,
    `select ${chain('not ')}a`,
    `select ${chain('case when ')}`,
    `select 1${chain(' + 1')}`,
    `select 1${chain('::int')}`,
    `select ${chain('(', 20)}1${chain(`${chain(' + 1', 20)})`, 20)}`,
    `select 1${chain(' union select 1')}`,
    `select from t${chain(' join t on a')}`,
    `select from t${chain(' join t')}`,
    `select from t${chain(', t')}`,
    `${chain('explain ')}select 1`,
  ])('what would make a deep tree is refused (%#)', (text) => {
    expect(failureOf(text).sqlState).toBe('54001');
  });

  test('what makes a flat tree may be long', () => {
    const text = `select a${chain(' or a and a')}, a in (1${chain(', 1 + 1')}); values (1)${chain(', (1)')}`;
    expect(parseStatements(text)).toHaveLength(2);
    expect(parseStatements(`select ${chain('(select ', 60)}1${chain(')', 60)}`)).toHaveLength(1);
  });

  test('a long text and a large parameter are refused', () => {
    expect(failureOf(' '.repeat(MAX_QUERY_LENGTH + 1)).sqlState).toBe('54000');
    expect(failureOf('select $65536').sqlState).toBe('54000');
  });
});

test('any cut or shuffle of a statement gives a tree or an SqlError', () => {
  const words =
    `create materialized view v ( a ) as with recursive c as ( values ( 1 ) ) select distinct on ( a ) case when
    x . y [ 1 ] is not null then f ( * ) filter ( where b ) over ( order by 1 rows 1 preceding ) end :: int from hop ( t , 'a' )
    join u using ( a ) group by rollup ( a ) ; insert into t default values on conflict do update set a = $1`.split(
      /\s+/,
    );
  let seed = 1;
  const draw = (): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % words.length;
  };
  for (let i = 0; i < 1000; i++) {
    const text = words.with(draw(), words[draw()]).slice(0, draw()).join(' ');
    expect(failureOf(`${text} ; )`).code, text).toBe('SQL');
  }
});

test('typing goes on until a semicolon that is outside quotes and comments', () => {
  const texts = ['select 1; -- a', '-- a', "select ';", 'select 1 -- ;', 'select $$;'];
  expect(texts.map(isComplete)).toEqual([true, true, false, false, false]);
});

test('only a near name is suggested', () => {
  expect(suggestion('pirce', ['prize', 'price'])).toBe('Did you mean "price"?');
  expect(suggestion('userid', ['userId'])).toMatch(/^Did you mean "userId"\? .*double quotes/);
  expect(suggestion('a', ['b'])).toBeUndefined();
});
