import fc from 'fast-check';
import { expect, test } from 'vitest';
import { oidOf } from '../../../src/sql/pg-catalog/type-oids.ts';
import { parseText, toText } from '../../../src/sql/values/text.ts';
import { readBinary, writeBinary } from '../../../src/sql/wire/binary.ts';
import { Writer } from '../../../src/sql/wire/writer.ts';

/** The bytes are what the send functions of PostgreSQL 15 give. */
const SAMPLES = [
  ['boolean', 't', '01'],
  ['int2', '-32768', '8000'],
  ['int4', '-2', 'fffffffe'],
  ['int8', '-9223372036854775808', '8000000000000000'],
  ['int8', '5', '0000000000000005'],
  ['float4', '1.1', '3f8ccccd'],
  ['float8', '-0', '8000000000000000'],
  ['float8', '1e+100', '54b249ad2594c37d'],
  ['numeric', '0', '0000000000000000'],
  ['numeric', '0.00', '0000000000000002'],
  ['numeric', '1.50', '000200000000000200011388'],
  ['numeric', '-12345.678', '0003000140000003000109291a7c'],
  ['numeric', '10000', '00010001000000000001'],
  ['numeric', '100000000.00001', '0005000200000005000100000000000003e8'],
  ['numeric', '0.00000012', '0001fffe00000008000c'],
  ['numeric', 'NaN', '00000000c0000000'],
  ['varchar', 'né😀', '6ec3a9f09f9880'],
  ['date', '1999-12-31', 'ffffffff'],
  ['date', '2024-02-29', '00002279'],
  ['timestamp', '1969-12-31 23:59:59.000001', 'fffca2fec4b8ddc1'],
  ['timestamptz', '9999-01-01 00:00:00.000001+00', '0380ca5d0527a001'],
  ['interval', '1 year 2 mons -3 days +04:05:06.7', '000000036c966ee0fffffffd0000000e'],
  ['jsonb', '{"a": 1}', '017b2261223a20317d'],
  ['int4[]', '{}', '000000000000000000000017'],
  ['int4[]', '{1,NULL}', '00000001000000010000001700000002000000010000000400000001ffffffff'],
  ['varchar[]', '{a,""}', '0000000100000000000000190000000200000001000000016100000000'],
];

function write(type, value) {
  const out = new Writer();
  writeBinary(out, type, value);
  return out.take();
}

const read = (type, bytes) => readBinary(bytes, type, oidOf(type));

test.for(SAMPLES)('the %s %s has the bytes that it has in PostgreSQL', ([type, text, hex]) => {
  expect(write(type, parseText(type, text)).toString('hex')).toBe(hex);
  expect(toText(type, read(type, Buffer.from(hex, 'hex')))).toBe(text);
});

test('every numeric comes back as it went, with its scale', () => {
  const numerics = fc
    .stringMatching(/^-?[0019]{1,14}(\.[0019]{1,14})?$/)
    .map((text) => parseText('numeric', text));
  const isKept = (value) => read('numeric', write('numeric', value)) === value;
  fc.assert(fc.property(numerics, isKept), {
    seed: 1,
    numRuns: 500,
    examples: [['Infinity'], ['-Infinity']],
  });
});

test('damaged bytes give a value that can be written again, or an SqlError', () => {
  const damaged = fc.tuple(fc.constantFrom(...SAMPLES), fc.nat(), fc.nat(255), fc.nat(40));
  const property = fc.property(damaged, ([[type, , hex], place, byte, length]) => {
    const bytes = Buffer.from(hex, 'hex');
    bytes[place % bytes.length] = byte;
    let value;
    try {
      value = read(type, bytes.subarray(0, length));
    } catch (error) {
      expect(error.sqlState).toMatch(/^(22...|0A000)$/);
      return;
    }
    expect(read(type, write(type, value))).toBe(value);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.for([
  ['date', '7fffffff'],
  ['numeric', '00007fff00000000'],
  ['timestamp', '8000000000000000'],
  ['interval', '7fffffffffffffff0000000000000000'],
])('the type %s refuses what is out of its range', ([type, hex]) => {
  expect(() => read(type, Buffer.from(hex, 'hex'))).toThrow(/out of range|overflow/);
});
