/** The templates that `to_char`, `to_timestamp` and `to_date` share, such as 'YYYY-MM-DD HH24:MI'. */
import { checkPatternLength } from '../patterns/like.js';

export type TemplatePart = string | TemplateField;

export interface TemplateField {
  /** In upper case. */
  readonly name: string;
  /** As it was written, which gives a word its case. */
  readonly spelling: string;
  /** FM: without padding. */
  readonly isTight: boolean;
  /** 'th' or 'TH', for 1st and 2nd. */
  readonly ordinal: string | undefined;
}

/** One that starts another comes after it. */
const NAMES =
  `A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID IW IYYY IYY IY
  I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`.split(/\s+/);
const SPELLINGS = ['Day', 'Dy', 'Month', 'Mon', ...NAMES, ...NAMES.map((name) => name.toLowerCase())];
const FIELD = `(FM|fm|TM|tm)?(${SPELLINGS.join('|').replaceAll('.', '\\.')})(TH|th)?`;
const PART = new RegExp(`${FIELD}|FM|fm|"((?:[^"\\\\]|\\\\.)*)"?|\\\\(")|(.)`, 'gsu');

export function parseTemplate(template: string): TemplatePart[] {
  checkPatternLength(template);
  return [...template.matchAll(PART)].flatMap(
    ([, prefix, spelling, ordinal, text, quote, other]): TemplatePart[] => {
      if (spelling)
        return [{ name: spelling.toUpperCase(), spelling, isTight: prefix !== undefined, ordinal }];
      return [...(text?.replace(/\\(.)/gs, '$1') ?? quote ?? other ?? '')];
    },
  );
}
