/** `to_char` of a number, for templates such as 'FM9,990.00'. */
import { SqlError, unsupported } from '../../errors.js';
import { quoted } from '../../values/failures.js';
import { isFiniteNumeric, parseNumeric, roundNumeric, scaleOf, trimScale } from '../../values/numeric.js';
import { checkPatternLength } from '../patterns/like.js';

/** A mode of decimal.js. */
const ROUND_HALF_EVEN = 6;

/** Text, a sign, the places before the point, those after it, a sign, and text. */
const TEMPLATE = /^([$#% ]*)(s?)([90][90,]*)?(?:(\.)([90]*))?(s|mi|)([$#% ]*)$/;

function fillWhole(places: string, digits: string, firstZero: number): string {
  let left = digits.length;
  let filled = '';
  for (let i = places.length - 1; i >= 0; i--) {
    if (places[i] === ',') filled = (left > 0 || i > firstZero ? ',' : '') + filled;
    else filled = (left > 0 ? digits[--left] : i >= firstZero ? '0' : '') + filled;
  }
  return filled;
}

/** A float is rounded as C prints it: by its exact binary value, and a half to the even digit. */
function roundFloat(value: number, places: number): string {
  const short = trimScale(parseNumeric(value.toPrecision(15)));
  return roundNumeric(
    scaleOf(short) <= places ? short : parseNumeric(value.toPrecision(40)),
    places,
    ROUND_HALF_EVEN,
  );
}

/** Its function takes a numeric, or a float as a number. */
export function numberFormatter(template: string): (value: string | number) => string {
  if (template === '') return () => '';
  checkPatternLength(template);
  const lower = template.toLowerCase();
  const isTight = lower.includes('fm');
  const parts = TEMPLATE.exec(lower.replace('fm', '').replaceAll('g', ',').replaceAll('d', '.'));
  if (!parts || !/[90]/.test(lower)) {
    throw unsupported(
      `the number format ${quoted(template)}`,
      undefined,
      'Use 9, 0, a comma, a point, FM, S and MI.',
    );
  }
  const [, before, leadingSign, wholePlaces = '', point = '', fractionPlaces = '', trailingSign, after] =
    parts;
  if (leadingSign && trailingSign) throw new SqlError('syntax_error', 'a number format has at most one sign');
  const room = wholePlaces.replaceAll(',', '').length;
  const firstZero = wholePlaces.includes('0') ? wholePlaces.indexOf('0') : Infinity;
  const keptPlaces = isTight ? fractionPlaces.lastIndexOf('0') + 1 : fractionPlaces.length;

  function digitsOf(rounded: string): [whole: string, fraction: string] {
    const [whole, fraction = ''] = rounded.replace('-', '').split('.');
    const significant = whole === '0' && fraction && room > 0 ? '' : whole;
    if (!isFiniteNumeric(rounded) || significant.length > room) {
      return [wholePlaces.replace(/\d/g, '#'), '#'.repeat(fractionPlaces.length)];
    }
    const shown = fraction.slice(0, keptPlaces) + fraction.slice(keptPlaces).replace(/0+$/, '');
    return [fillWhole(wholePlaces, significant || (shown || room === 0 ? '' : '0'), firstZero), shown];
  }

  return (value) => {
    const places = fractionPlaces.length;
    const rounded = typeof value === 'number' ? roundFloat(value, places) : roundNumeric(value, places);
    if (rounded === 'NaN') throw unsupported('to_char of NaN');
    const [whole, fraction] = digitsOf(rounded);
    const isNegative = rounded[0] === '-' || (typeof value === 'number' && value < 0);
    const sign = isNegative ? '-' : leadingSign || trailingSign === 's' ? '+' : isTight ? '' : ' ';
    const padding = isTight ? '' : ' '.repeat(wholePlaces.length - whole.length);
    const number = whole + point + fraction;
    return before + padding + (trailingSign ? number + sign : sign + number) + after;
  };
}
