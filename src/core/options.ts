import { MillraceError, show } from './errors.js';

/** What one option or argument must be. */
export interface Rule {
  /** Completes the sentence "… must be". */
  readonly expected: string;
  accepts(value: unknown): boolean;
  /** The rules of its own fields, if the option is an object of options. */
  readonly fields?: Rules;
}

export type Rules = Readonly<Record<string, Rule>>;

export function rule(expected: string, accepts: (value: unknown) => boolean): Rule {
  return { expected, accepts };
}

export const aFunction: Rule = rule('a function', (value) => typeof value === 'function');
export const aBoolean: Rule = rule('true or false', (value) => typeof value === 'boolean');
export const aName: Rule = rule(
  'a string that is not empty',
  (value) => typeof value === 'string' && !!value,
);
export const aSignal: Rule = rule('an AbortSignal', (value) => value instanceof AbortSignal);
export const anObject: Rule = rule(
  'an object',
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
);

export function anInteger(min: number, max = Number.MAX_SAFE_INTEGER): Rule {
  const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
  return rule(
    `a whole number ${range}`,
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
  );
}

export function oneOf(...choices: readonly unknown[]): Rule {
  const expected =
    choices.length === 1 ? show(choices[0]) : `one of ${choices.map(show).join(', ') || 'none'}`;
  return rule(expected, (value) => choices.includes(value));
}

export function anObjectOf(fields: Rules): Rule {
  return { ...anObject, fields };
}

/** Refuses a value that breaks its rule. `where` is the call that the user wrote, such as `eventTime`. */
export function check(where: string, name: string, value: unknown, rule: Rule): void {
  if (!rule.accepts(value)) {
    throw new MillraceError(
      'INVALID_OPTION',
      `${where}: ${name} must be ${rule.expected}, got ${show(value)}`,
    );
  }
  if (rule.fields) checkFields(where, `${name}.`, value as object, rule.fields);
}

/** Refuses unknown and ill-typed options. Any option may be left out or `undefined`. */
export function checkOptions(where: string, options: unknown, rules: Rules): void {
  if (options === undefined) return;
  check(where, 'options', options, anObject);
  checkFields(where, '', options as object, rules);
}

function checkFields(where: string, prefix: string, options: object, rules: Rules): void {
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).join(', ') || 'none';
      throw new MillraceError(
        'INVALID_OPTION',
        `${where}: unknown option "${prefix}${name}"; expected ${known}`,
      );
    }
    if (value !== undefined) check(where, prefix + name, value, rules[name]);
  }
}
