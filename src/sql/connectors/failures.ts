/** Puts the errors of the connectors in SQL's terms. */
import { type ErrorCode, MillraceError } from '../../core/errors.js';
import { type Condition, SqlError } from '../errors.js';

const CONDITIONS: Partial<Record<ErrorCode, Condition>> = {
  FILE_NOT_FOUND: 'undefined_file',
  BAD_SOURCE: 'data_exception',
  BAD_RECORD: 'data_exception',
  LINE_TOO_LONG: 'program_limit_exceeded',
  INVALID_OPTION: 'invalid_parameter_value',
  SOURCE_CHANGED: 'io_error',
};

/** `skipLines: 2` is `skip_lines = 2`. */
const AN_OPTION = /\b(skipLines|dateOrder|timeUnit|maxLineBytes|rotationGrace|decimal(?=: '))(: )?/g;

export function inSqlTerms(message: string): string {
  return message
    .replace(/^(jsonl|csv|lines|toJsonl|toCsv): /, '')
    .replace(/; give flow\.from\(\).*/, '; save it to a file first')
    .replace(AN_OPTION, (_, name: string, colon) => {
      return name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`) + (colon ? ' = ' : '');
    });
}

export function asSqlError(error: unknown): unknown {
  const condition = error instanceof MillraceError ? CONDITIONS[error.code] : undefined;
  return condition ? new SqlError(condition, inSqlTerms((error as Error).message), { cause: error }) : error;
}

export function badRecord(place: { file?: string; line?: number } | undefined, problem: string): SqlError {
  const where = place?.file === undefined ? '' : `${place.file}:${place.line}: `;
  return new SqlError('data_exception', where + inSqlTerms(problem));
}
