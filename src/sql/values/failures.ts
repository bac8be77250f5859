/** The errors that values of several types can meet. */
import { SqlError } from '../errors.js';
import { MAX_STRING_LENGTH } from '../limits.js';

/** A user's text as a message shows it. */
export function quoted(text: string): string {
  return `"${text.length > 200 ? `${text.slice(0, 200)}…` : text}"`;
}

export function badInput(typeName: string, text: string, hint?: string): SqlError {
  const isTime = /^(date|time|interval)/.test(typeName);
  const reason = `invalid input syntax for type ${typeName}: ${quoted(text)}`;
  return new SqlError(isTime ? 'invalid_datetime_format' : 'invalid_text_representation', reason, { hint });
}

export function outOfRange(typeName: string): SqlError {
  const isTime = /^(date|time|interval)/.test(typeName);
  const condition = isTime ? 'datetime_field_overflow' : 'numeric_value_out_of_range';
  return new SqlError(condition, `${typeName} out of range`);
}

export function divisionByZero(): SqlError {
  return new SqlError('division_by_zero', 'division by zero');
}

export function badArgument(reason: string, hint?: string): SqlError {
  return new SqlError('invalid_parameter_value', reason, { hint });
}

/** To be called before a string of this length is made. */
export function checkLength(length: number): void {
  if (length <= MAX_STRING_LENGTH) return;
  throw new SqlError(
    'program_limit_exceeded',
    `a string can't be longer than ${MAX_STRING_LENGTH} characters`,
  );
}

/** As `parts.join(separator)`, within the limit. */
export function joinText(parts: readonly string[], separator = ''): string {
  checkLength(parts.reduce((sum, part) => sum + part.length + separator.length, -separator.length));
  return parts.join(separator);
}
