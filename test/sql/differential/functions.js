/**
 * Calls, by the type that they give. `{type}` stands for an argument. None can fail, and none shows how a
 * value is spelled (1.0 or 1.00), as a GROUP BY may keep either. What is inexact is rounded at once.
 */
export const CALLS = {
  int: [
    '({int} + {int})',
    '({int} - {int})',
    '({int} * {int})',
    '({int} / nullif({int}, 0))',
    '({int} % 3)',
    '(- {int})',
    'abs({int})',
    'length({varchar})',
    "strpos({varchar}, 'b')",
    '({date} - {date})',
    '({boolean})::int',
    '({smallint} + {int})',
    'extract(minute FROM {timestamp})::int',
    'ascii({varchar})',
    'sign({numeric})::int',
  ],
  smallint: ['({smallint} + {smallint})', 'abs({smallint})', '({int} % 100)::smallint'],
  bigint: [
    '({bigint} + {int})',
    '({bigint} - {bigint})',
    '({bigint} / 2)',
    '({bigint} % 5)',
    '({int})::bigint',
  ],
  numeric: [
    '({numeric} + {numeric})',
    '({numeric} - {int})',
    '({numeric} * {numeric})',
    'round({numeric} / 3, 2)',
    'round({numeric})',
    'trunc({numeric}, 1)',
    'ceil({numeric})',
    'floor({numeric})',
    'abs({numeric})',
    '({bigint})::numeric',
    'extract(epoch FROM {interval})',
    'extract(dow FROM {date})',
    '({numeric})::numeric(30, 1)',
  ],
  real: ['({real} + {real})', '(- {real})', '({smallint})::real'],
  'double precision': [
    '({double precision} + {double precision})',
    '({double precision} * {int})',
    '({double precision} / 2)',
    'floor({double precision})',
    'round({double precision})',
    '({real} - {double precision})',
    '({int})::double precision',
    'floor(sqrt(abs({double precision})))',
    "date_part('hour', {timestamp})",
  ],
  boolean: [
    "({varchar} LIKE 'a%')",
    "({varchar} NOT ILIKE '_b')",
    "({varchar} ~ '^[ab]+$')",
    "starts_with({varchar}, 'a')",
    "({jsonb} ? 'a')",
    `({jsonb} @> '{"a": 1}')`,
    '({int} < {numeric})',
    '({bigint} >= {int})',
    '({date} <= {timestamp})',
    '({int} = ANY (ARRAY[{int}, {int}]))',
    '({boolean} IS NOT TRUE)',
    '({boolean} IS UNKNOWN)',
  ],
  varchar: [
    '({varchar} || {varchar})',
    'upper({varchar})',
    'lower({varchar})',
    'substring({varchar} FROM 2)',
    'substr({varchar}, 1, 1)',
    "replace({varchar}, 'a', 'b')",
    "trim(BOTH 'a' FROM {varchar})",
    'left({varchar}, {int})',
    'reverse({varchar})',
    "lpad({varchar}, 3, '*')",
    "split_part({varchar}, ' ', 1)",
    'concat({varchar}, {int})',
    "concat_ws('-', {varchar}, {varchar})",
    '({int})::varchar',
    '({date})::varchar',
    '({timestamp})::varchar',
    "({jsonb} ->> 'b')",
    'jsonb_typeof({jsonb})',
    "to_char({timestamp}, 'YYYY-MM-DD HH24:MI')",
    "regexp_replace({varchar}, '[ab]', 'x', 'g')",
  ],
  date: ['({date} + {int})', '({timestamp})::date', "date_trunc('month', {timestamp})::date"],
  timestamp: [
    '({timestamp} + {interval})',
    "({timestamp} - INTERVAL '1 month')",
    "date_trunc('hour', {timestamp})",
    '({date} + {interval})',
    "({timestamptz} AT TIME ZONE 'UTC')",
  ],
  timestamptz: [
    '({timestamptz} - {interval})',
    "date_trunc('day', {timestamptz})",
    '({timestamp})::timestamptz',
  ],
  interval: [
    '({interval} + {interval})',
    '({timestamp} - {timestamp})',
    '({interval} * 2)',
    '(- {interval})',
  ],
  jsonb: [
    "({jsonb} -> 'b')",
    '({jsonb} -> 0)',
    "({jsonb} #> '{c,a}')",
    'to_jsonb({int})',
    'to_jsonb({varchar})',
    "jsonb_build_object('a', {int})",
    'jsonb_build_array({boolean}, {jsonb})',
  ],
};

const extremes = (type) => [`min({${type}})@`, `max({${type}})@`];

/** Aggregates. `@` is the place of FILTER and OVER, and `?` that of DISTINCT. */
export const AGGREGATES = {
  int: [
    ...extremes('int'),
    '(count(*)@)::int',
    '(sum(?{int})@)::int',
    '(count(?{any})@)::int',
    'bit_or({int})@',
  ],
  smallint: extremes('smallint'),
  bigint: ['count(*)@', 'count(?{any})@', 'sum(?{int})@', 'sum({smallint})@', ...extremes('bigint')],
  numeric: [
    'sum(?{numeric})@',
    'sum({bigint})@',
    'round(avg(?{int})@, 3)',
    'round(avg({numeric})@, 3)',
    ...extremes('numeric'),
    'round(var_pop({int})@, 3)',
    'round(stddev_samp({int})@, 3)',
    'round((avg({double precision})@)::numeric, 3)',
  ],
  real: ['sum({real})@', ...extremes('real')],
  'double precision': ['sum(?{double precision})@', ...extremes('double precision')],
  boolean: ['bool_and({boolean})@', 'bool_or({boolean})@'],
  varchar: extremes('varchar'),
  date: extremes('date'),
  timestamp: extremes('timestamp'),
  timestamptz: extremes('timestamptz'),
  interval: ['sum({interval})@', ...extremes('interval')],
  jsonb: ['to_jsonb(count({jsonb})@)'],
};

/** Those that need an order, which OVER does not allow. `$` is the first argument again. */
export const ORDERED_AGGREGATES = {
  int: ['mode() WITHIN GROUP (ORDER BY {int})@', 'percentile_disc(0.5) WITHIN GROUP (ORDER BY {int})@'],
  'double precision': ['percentile_cont(0.5) WITHIN GROUP (ORDER BY {int})@'],
  varchar: ["string_agg(?{varchar}, ',' ORDER BY $)@", '(array_agg({int} ORDER BY $ DESC)@)::varchar'],
  jsonb: ['jsonb_agg({int} ORDER BY $)@'],
};

/** Writes an argument in each place of a call. */
export function filled(template, argumentOf) {
  return template.replace(/\{([a-z ]+)\}/g, (_, type) => argumentOf(type));
}
