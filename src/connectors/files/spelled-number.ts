const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
/** A whole part in groups of three, or of two and then three as in India, with one mark between them. */
const GROUPED = /^[+-]?[1-9]\d{0,2}([.,'’ \u00a0\u202f])(?:\d{2,3}\1)*\d{3}$/;

/**
 * The number that a cell spells, or else advice, which may be empty. Without a `decimal` mark, a point
 * is one. Files with semicolons mostly come from lands of the decimal comma, so there either may be.
 *
 * @example
 * readNumber('1.234,5', ';', undefined); // 1234.5
 * readNumber('1,234', ',', undefined); // "say what its marks mean with decimal: '.' or decimal: ','"
 */
export function readNumber(text: string, separator: string, decimal: '.' | ',' | undefined): number | string {
  const pointIsDecimal = decimal === '.' || (decimal === undefined && separator !== ';');
  const value = pointIsDecimal && PLAIN.test(text) ? Number(text) : readMarked(text, separator, decimal);
  if (typeof value === 'string' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  if (!Number.isFinite(value)) return '';
  // Rounding a long id would silently merge it with its neighbours.
  const isRounded = /^-?\d+$/.test(text) && String(value) !== text && BigInt(value) !== BigInt(text);
  return isRounded ? "a number can't hold all its digits, so declare the column as 'string'" : value;
}

function readMarked(text: string, separator: string, decimal: '.' | ',' | undefined): number | string {
  const byPoint = withDecimalMark(text, '.');
  const byComma = withDecimalMark(text, ',');
  if (byPoint === undefined && byComma === undefined) return '';
  if (decimal === '.') return byPoint ?? "it does not fit decimal: '.'";
  if (decimal === ',') return byComma ?? "it does not fit decimal: ','";

  if (byPoint === undefined) {
    return byComma !== undefined && separator === ';' ? byComma : "for a decimal comma, set decimal: ','";
  }
  if (byComma === undefined || byComma === byPoint) return byPoint;
  return "say what its marks mean with decimal: '.' or decimal: ','";
}

function withDecimalMark(text: string, mark: '.' | ','): number | undefined {
  const [whole, fraction, extra] = text.replace(/^\u2212/, '-').split(mark);
  const digits = GROUPED.test(whole) ? whole.replace(/[^\d+-]/g, '') : whole;
  if (extra !== undefined || (mark === ',' && digits.includes('.'))) return undefined;
  const plain = fraction === undefined ? digits : `${digits}.${fraction}`;
  return PLAIN.test(plain) ? Number(plain) : undefined;
}
