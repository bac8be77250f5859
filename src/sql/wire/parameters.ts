import { unsupported } from '../errors.js';
import { typeOfOid, UNKNOWN_OID } from '../pg-catalog/type-oids.js';
import { parseText } from '../values/text.js';
import type { Type, Value } from '../values/types.js';
import { readBinary } from './binary.js';
import { decodeText } from './body.js';

/** Absent if the client leaves the type to the parameter's place. */
export function declaredType(oid: number): Type | undefined {
  if (oid === 0 || oid === UNKNOWN_OID) return undefined;
  const type = typeOfOid(oid);
  if (!type) throw unsupported(`a parameter of the type with OID ${oid >>> 0}`);
  return type;
}

export function readParameter(bytes: Buffer | null, type: Type, oid: number, isBinary: boolean): Value {
  if (bytes === null) return null;
  return isBinary ? readBinary(bytes, type, oid) : parseText(type, decodeText(bytes));
}
