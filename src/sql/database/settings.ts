import { SqlError, unsupported } from '../errors.js';
import type { Name } from '../syntax/expression-tree.js';
import { suggestion } from '../syntax/suggest.js';

interface Setting {
  readonly initial: string;
  /** The values that it may be given. Absent if any will do. */
  readonly accepts?: RegExp;
  /** True if all of those mean what `initial` does. */
  readonly isFixed?: boolean;
}

const fixed = (initial: string, accepts: RegExp): Setting => ({ initial, accepts, isFixed: true });

const UNITS_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, min: 60_000, h: 3_600_000 };
const A_TIMEOUT = /^(\d{1,9}) *(ms|s|min|h)?$/;
const MAX_TIMER_MS = 2 ** 31 - 1;

const SETTINGS = new Map<string, Setting>([
  ['application_name', { initial: '' }],
  ['client_encoding', fixed('UTF8', /^(utf-?8|unicode|sql_ascii)$/i)],
  ['client_min_messages', { initial: 'notice' }],
  ['datestyle', fixed('ISO, MDY', /^iso(, *(mdy|ymd))?$/i)],
  ['extra_float_digits', { initial: '1', accepts: /^[1-3]$/ }],
  // Whether a new view or sink goes on reading the files that it names by their paths.
  ['follow_files', { initial: 'off', accepts: /^(on|off|true|false)$/i }],
  ['integer_datetimes', fixed('on', /^(on|true)$/i)],
  ['intervalstyle', fixed('postgres', /^postgres$/i)],
  ['search_path', fixed('public', /\bpublic\b/)],
  ['server_encoding', fixed('UTF8', /^utf-?8$/i)],
  ['server_version', fixed('15.0', /^15\.0$/)],
  ['server_version_num', fixed('150000', /^150000$/)],
  ['standard_conforming_strings', fixed('on', /^(on|true)$/i)],
  ['statement_timeout', { initial: '0', accepts: A_TIMEOUT }],
  ['timezone', fixed('UTC', /^((etc\/)?(utc|gmt)|z|[+-]?0+(:00)?)$/i)],
  ['transaction_isolation', fixed('read committed', /^read committed$/i)],
  // RisingWave's. Here every write shows at once, and a database has one number of threads.
  ['rw_implicit_flush', { initial: 'true', accepts: /^(on|off|true|false)$/i }],
  ['streaming_parallelism', { initial: '0', accepts: /^(\d+|adaptive)$/i }],
]);

/** What SET changes for one session. */
export class Settings {
  readonly values = new Map(Array.from(SETTINGS, ([name, { initial }]) => [name, initial]));

  /** 0 if there is no limit. */
  get timeoutMs(): number {
    const [, count, unit = 'ms'] = A_TIMEOUT.exec(this.values.get('statement_timeout') as string) as string[];
    return Math.min(Number(count) * UNITS_MS[unit], MAX_TIMER_MS);
  }

  get followsFiles(): boolean {
    return /^(on|true)$/i.test(this.values.get('follow_files') as string);
  }

  get(name: Name, others: readonly string[] = []): string {
    return this.values.get(knownName(name, others)) as string;
  }

  set(name: Name, value: string | undefined): void {
    const known = knownName(name, []);
    const { initial, accepts, isFixed } = SETTINGS.get(known) as Setting;
    if (value !== undefined && accepts && !accepts.test(value)) {
      if (isFixed) throw unsupported(`a ${known} other than ${initial}`, name.at);
      throw new SqlError('invalid_parameter_value', `"${value}" is no value for ${known}`, { at: name.at });
    }
    this.values.set(known, isFixed ? initial : (value ?? initial));
  }
}

function knownName({ text, at }: Name, others: readonly string[]): string {
  const name = text.toLowerCase().replace(/^time zone$/, 'timezone');
  if (SETTINGS.has(name)) return name;
  const hint = suggestion(name, [...SETTINGS.keys(), ...others]);
  throw new SqlError('undefined_object', `there is no setting "${text}"`, { at, hint });
}
