/** Texts of edge values for each type, and of the arguments that only make sense from a short list. */

const words = (text) => text.trim().split(/\s+/);
const list = (text) => text.split('|');

const TIMES = list(
  '1970-01-01|2024-02-29 13:45:06.789|1969-12-31 23:59:59.999999|2023-12-31 23:59:59.5|2021-01-03 00:00:01|' +
    '2024-03-31 02:30:00|2024-10-27 02:30:00|2000-01-31 12:00|0001-01-01|0044-03-15 10:00 BC|9999-12-31 23:59:59.999999|1900-03-01 06:07:08.05',
);
const FLOATS = words(
  '0 -0 1 -1 0.5 -2.5 3.5 0.1 2 10 123456.789 1e-5 1e15 -1e30 3e38 1e-38 NaN Infinity -Infinity',
);

export const SAMPLES = {
  boolean: ['t', 'f'],
  int2: words('0 1 -1 2 7 -13 255 32767 -32768'),
  int4: words('0 1 1 -1 2 2 3 5 -3 12 31 59 2024 2147483647 -2147483648'),
  int8: words(`0 1 -1 2 -7 63 4294967296 9007199254740991 -9007199254740991 9007199254740992 9007199254740993
    9223372036854775807 -9223372036854775808`),
  float4: FLOATS,
  float8: [...FLOATS, '1.7e308', '5e-324', '1700000000.123456'],
  numeric:
    words(`0 0.00 1 1.0 -1 2 3 10 0.5 -2.5 1.05 0.95 0.908 9999 10000 0.0001 -0.00005 123456.789 99999999999999.9
    0.333333333333333333333 12345678901234567890.12345 NaN Infinity -Infinity`),
  varchar: list(
    `| |a|b|,|abc|ABC|a,b,,c|  pad  |hello wORLD-x1y|it's|a\\b|ab😀c|😀|\uffee|Éσς éa|aaa|select|k|1|a\nb`,
  ),
  date: list(
    '1970-01-01|2024-02-29|2023-01-31|1969-12-31|2021-01-03|2000-12-31|0001-01-01|0044-03-15 BC|9999-12-31',
  ),
  timestamp: TIMES,
  timestamptz: TIMES,
  interval: list(
    '0|1 day|24 hours|1 mon|30 days|-1 mon|1 year 2 mons 3 days 04:05:06.789|-1 day +2 hours|1 mon -1 sec|' +
      '15 minutes|-90 minutes|0.000001 sec|100 hours|-14 mons -45 days|1234 years',
  ),
  jsonb: list(
    'null|true|false|1|1.0|-2.50|12345678901234567890.123|"a"|"é\\n\\"😀"|[]|{}|[1, "a", null]|[[1, 2], {"a": 1}, "k"]|[1.0]|' +
      '{"a": 1}|{"k": null, "a": {"b": [1, null, {"c": null}]}, "bb": 2}|{"a": {"b": [1]}}|{"b": 1, "abc": "x"}',
  ),
};

export function samplesOf(type) {
  if (type === 'varchar[]')
    return list('{}|{a}|{a,b}|{a,b,0}|{a,b,-1}|{1}|{0,1}|{9}|{k,NULL}|{"a b","","NULL","\\""}');
  if (!type.endsWith('[]')) return SAMPLES[type];
  const items = SAMPLES[type.slice(0, -2)].map((text) => JSON.stringify(text));
  return [
    '{}',
    `{${items[0]}}`,
    `{${items[1]},NULL,${items[0]}}`,
    `{${items.slice(0, 5)}}`,
    `{${items.slice(-3)}}`,
  ];
}

const UNITS =
  words(`microseconds milliseconds second minute HOUR day week month quarter years decade century millennium
  dow isodow doy isoyear epoch julian timezone nonsense`);
const ZONES = words('UTC Europe/Berlin America/New_York Asia/Kolkata PST +02 UTC-3:30 Nowhere/City');
const REGEXES =
  words(String.raw`a ^a c$ . a* (a)(x)?(b) a|ab|abc [a-c]+ [^,]* \s+ \w+\y (&|^)b=([^&]*) a+? (.*?)(,+) , x* (?i)abc
  [[:upper:]] ( a{2} ^b$ \\ \u0061 😀 \q`);
const FLAGS = ['', 'i', 'g', 'gi', 'n', 'q', 'z'];
const LIKES = list('|%|_|a%|%c|%b%|a_c|A%|%a%a%|ab_c|a\\\\b|\\a%|%_%_|a#%|a##|(a)%|[a-c]+');
const SMALL = words('-1 0 1 1 2 3 7');
const TIME_FORMATS = list(
  '|YYYY-MM-DD HH24:MI:SS.US|HH:mm|HH12:MI:SS.MS am P.M.|FMDay, FMDDth FMMonth YYYY BC|Day Month DY mon|' +
    'IYYY-IW-ID DDD D W WW Q CC J|"week" YY Y,YYY RM|SSSS FF1 FF4 TZ OF TZH:TZM|DD HH24 FMMI|yyyymmdd"T"hh24',
);
const NUMBER_FORMATS = list(
  '999|0999|FM999.99|990.00|9,999,999.99|FM9G990D00|S999.9|999MI|999S|$99.99|.99|FM0.999',
);
const SCANNED = list(
  '2024-01-02 03:04:05|2024-02-30|20240102|05 Dec 2000|12/31/99 11:30 PM|2024-1-2T3:04:05.12 -05:30|2024|x',
);
const SCAN_FORMATS = list(
  'YYYY-MM-DD HH24:MI:SS|YYYY-MM-DD|YYYYMMDD|DD Mon YYYY|MM/DD/YY HH:MI AM|YYYY-MM-DD"T"HH24:MI:SS.MS TZH:TZM',
);

/** Each rule has the calls that it is for, the place of an argument, and texts for it. */
const RULES = [
  [/^(extract|date_part|date_trunc)\(/, 0, UNITS],
  [/^date_trunc\(/, 2, ZONES],
  [/^timezone\(varchar/, 0, ZONES],
  [/^make_timestamptz\(/, 6, ZONES.slice(0, -2)],
  [/^make_timestamp/, 5, words('0 1.5 59.9999999 60 61 -1')],
  [/^make_(date|timestamp)/, 0, words('2024 1 -44 0 1999')],
  ...[1, 2, 3, 4].map((place) => [/^make_/, place, words('1 2 2 3 12 12 23 29')]),
  [/^(!?~\*?\(varchar|regexp_|substring\(varchar,varchar)/, 1, REGEXES],
  [/^regexp_(like|match|split)/, 2, FLAGS],
  [/^regexp_replace/, 2, list('|X|<\\1\\&>|\\\\\\2\\x$&')],
  [/^regexp_(replace\(varchar,varchar,varchar,varchar|count)/, 3, FLAGS],
  [/^regexp_substr/, 4, FLAGS],
  [/^regexp_replace/, 5, FLAGS],
  [/^(!?~~|like_escape|similar_to_escape)/, 1, LIKES],
  [/^(like_escape|similar_to_escape)/, 0, LIKES],
  [/^(like_escape|similar_to_escape)/, 1, ['', '#', '\\', 'a', 'ab']],
  [/^(repeat|lpad|rpad)\(/, 1, SMALL],
  [/^(round|trunc)\(/, 1, words('-20 -2 -1 0 1 2 5 30')],
  [/^(power|exp)\(numeric/, 0, words('0 1 2 -2 0.5 1.05 10 12.345 NaN Infinity')],
  [/^power\(numeric/, 1, words('0 1 2 -3 0.5 2.0 -1.5 17 NaN -Infinity')],
  [/^to_char\((time|interval)/, 1, TIME_FORMATS],
  [/^to_char\((int\d|float|numeric)/, 1, NUMBER_FORMATS],
  [/^to_char\((float|numeric)/, 0, words('0 0.0 0.001 0.5 -0.04 1 -12.345 999.996 1234567.8')],
  [/^to_(timestamp|date)\(varchar/, 0, SCANNED],
  [/^to_(timestamp|date)\(varchar/, 1, SCAN_FORMATS],
  [/^format\(/, 0, list('%s|%I and %L|%2$s %1$s %s|%5s/%-5s/|100%%|%x|%')],
  [/^generate_series\(int/, 0, SMALL],
  [/^generate_series\((int|numeric)/, 1, SMALL],
  [/^generate_series\(numeric/, 0, words('0 0.5 -1.25 NaN')],
  [/^generate_series\(numeric/, 2, words('0 0.75 -1 2')],
  ...[0, 1].map((place) => [/^generate_series\(time/, place, list('2024-01-31|2024-04-30 12:00|2024-02-02')]),
  [/^generate_series\(time/, 2, list('0|1 mon|-10 days|100 hours')],
];

export function samplesFor(name, types, place) {
  const call = `${name}(${types})`;
  return RULES.findLast(([calls, at]) => at === place && calls.test(call))?.[2] ?? samplesOf(types[place]);
}

/** Texts to read as each type, many of them wrong. */
export const INPUTS = {
  boolean: list('t| TRUE |ye|on|of|o|0|2|'),
  int2: list('32767|32768|-32768| +5 |-0|1.0|'),
  int4: list('2147483648|-2147483648|1_000|1__0|0x1F|-0b11|0o17|1e3|1 2'),
  int8: list('9223372036854775807|9223372036854775808|-9223372036854775808|000000000000000000000001'),
  float4: list('1e39|1e-46|16777217|8.1e9|0.1|1234567|999999|-inf|nan|1e|.5|5.'),
  float8: list(
    '1e309|1e-400|1e15|999999999999999|0.0001|0.00001|1.5e100|1e23|-1e22|9007199254740994|18014398509481992|0x|+Infinity',
  ),
  numeric: list('1e3|1.50e1|1e-3|-0.0|+.5|5.|007|1_000.5|nan|-inf|1e|--1|.'),
  date: list(
    '2024-2-9|20240229|2023-02-29|2024-13-01|0000-01-01|1/8/1999|January 8, 1999|8 Jan 99|1999-Jan-08|2024/01/02|2024-01-02 23:00+09|epoch|x|12345-01-01',
  ),
  timestamp: list(
    '2024-01-02T03:04:05Z|2024-01-02 03:04|2024-01-02 24:00:00|2024-01-02 24:00:01|2024-01-02 23:59:60|2024-01-02 03:60|' +
      '2024-01-02 03:04:05.1234567|2024-01-02 3:04 pm|2024-01-02 12:00 AM|2024-01-02 03:04:05+09|20240102T030405|2024-01-02 x',
  ),
  timestamptz: list(
    '2024-01-02 03:04:05+09|2024-01-02 03:04:05 -0530|2024-01-02T03:04:05.5-05:30|2024-07-02 03:04 Europe/Berlin|' +
      '2024-07-02 03:04 PST|2024-01-02 03:04 UTC|2024-01-02 03:04+16|2024-01-02 03:04 No/Where|Tue, 02 Jan 2024 03:04:05 GMT|0044-03-15 10:00+01 BC',
  ),
  interval: list(
    '5 s|+6 HOURS|1|-1|1.5 years|1.5 mons|1.5 weeks|.5 days|1d2h|1 day ago|@ 1 minute|1-2|-1-2 3 4:05:06|3 4:05|-1:30|1:02.5|1:60|' +
      'P1Y2M3DT4H5M6.5S|PT-1H|P2W|1 day 1 day|1 fortnight||- 2 hours|1 day, 2 hours|10 ms 5 us|1 decade 1 century|3000000000 days',
  ),
  jsonb: list(
    '{"b":1,"a":2,"b":3,"aa":[ ]}| 1e2 |1.10E-1|-0|01|1.|"\\u00e9\\ud83d\\ude00\\u001f\\/"|"\\ud83d"|"\\x"|"a|[1,]|{"a"}|{a:1}|nul|1 2||{"é":1,"ab":2,"z":3}',
  ),
  'int4[]': list('{ 1 , 2 }|{"1",null}|{1,}|{,}|{1|1|{ }|{a}|{1} x'),
  'varchar[]': list('{a b , c}|{"a\\"b",\\,}|{"NULL",NULL,N\\ULL}|{"a"b}|{a"}|{"a}|{a\\ }|{a\\}'),
};
