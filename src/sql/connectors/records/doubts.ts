/** Why a column was inferred to be text, if it looks like something else. Text sorts and compares differently. */
import { quoted } from '../../values/failures.js';
import type { Doubt } from '../connector.js';
import { MISSING_MARK, typeOfCells } from './infer-type.js';
import type { Spelling } from './read-text.js';

const A_TOTAL = /^(?:grand |sub-?)?totals?:?$/i;
/** Enough values to tell what most are like. */
const VALUES_TRIED = 40;
const CONVENTIONS: readonly (readonly [string, Spelling])[] = [
  ['decimal', { decimal: '.' }],
  ['date_order', { dateOrder: 'dmy' }],
];

export function doubtAbout(
  name: string,
  place: number,
  values: ReadonlySet<string>,
  spelling: Spelling,
): Doubt[] {
  const doubt = (why: string, isGeneral = false): Doubt[] => [
    { place, message: `column "${name}" ${why}`, isGeneral },
  ];
  const texts = Array.from(values, (value) => value.trim()).filter((text) => text !== '');
  const last = texts.at(-1) ?? '';
  if (A_TOTAL.test(last))
    return doubt(`ends with ${quoted(last)}. A row of totals is read like any other`, true);

  const isText = (text: string): boolean =>
    !MISSING_MARK.test(text) && typeOfCells(new Set([text]), spelling) === 'varchar';
  const [option] =
    CONVENTIONS.find(([, more]) => typeOfCells(values, { ...spelling, ...more }) !== 'varchar') ?? [];
  const tried = texts.slice(0, VALUES_TRIED);
  const isMostlyTyped = 2 * tried.filter(isText).length < tried.length;
  const odd = option || isMostlyTyped ? texts.find(isText) : undefined;
  if (odd === undefined) return [];
  const cure = option ? `, which can be read in two ways. CREATE SOURCE has the option ${option}` : '';
  return doubt(`is read as text, because of the value ${quoted(odd)}${cure}`);
}
