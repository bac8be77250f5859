/**
 * Random values, from ranges so small that they often meet. Floats are multiples of a quarter, so their
 * sums are exact in any order.
 */
const START = Date.UTC(2024, 1, 28, 23, 30);

export function timeAt(minutes) {
  return `'${new Date(START + minutes * 60_000).toISOString().slice(0, 19).replace('T', ' ')}'`;
}

const DOCUMENTS = [
  '{"a": 1}',
  '{"a": 2, "b": "x"}',
  '{"b": [1, 2], "c": {"a": null}}',
  '[1, 2, 3]',
  '[]',
  '"ab"',
  '1',
  'null',
];

const TEXTS = {
  int: (draw) => draw.pick([0, 1, 1, 2, 2, 3, 3, 4, -1]),
  smallint: (draw) => draw.between(-1, 3),
  bigint: (draw) => draw.pick([0, 1, 2, 3, -2, '9007199254740993']),
  numeric: (draw) => draw.pick(['0', '1', '1.0', '1.50', '1.5', '2', '-0.25', '10.125']),
  real: (draw) => draw.between(-2, 6) / 2,
  'double precision': (draw) => draw.between(-2, 8) / 4,
  boolean: (draw) => draw.chance(60),
  varchar: (draw) => `'${draw.pick(['a', 'a', 'b', 'ab', 'B', '', 'a b', "it''s", '12'])}'`,
  date: (draw) => `'${draw.pick(['2024-02-28', '2024-02-29', '2024-03-01', '2023-12-31', '1969-07-20'])}'`,
  timestamp: (draw) => timeAt(draw.between(0, 12) * 5),
  timestamptz: (draw) =>
    timeAt(draw.between(0, 6) * 10).replace(/'$/, `${draw.pick(['+00', '+00', '+01'])}'`),
  interval: (draw) => `'${draw.pick(['0', '5 minutes', '10 minutes', '1 day', '24 hours', '-90 seconds'])}'`,
  jsonb: (draw) => `'${draw.pick(DOCUMENTS)}'`,
};

export const TYPES = Object.keys(TEXTS);

export function constant(draw, type, nullPercent = 4) {
  if (draw.chance(nullPercent)) return `NULL::${type}`;
  const text = String(TEXTS[type](draw));
  if (type === 'boolean' || (type === 'int' && !text.startsWith('-'))) return text;
  return `(${text})::${type}`;
}
