/** The names of columns, relations and types. */
import type { TokenType } from 'chevrotain';
import { unsupported } from '../../errors.js';
import type { Name, TypeName } from '../expression-tree.js';
import type { RelationName } from '../query-tree.js';
import { Label, NumberLiteral, PlainName, StringLiteral } from '../tokens.js';
import { Notation } from './notation.js';

export const INTERVAL_UNITS = ['year', 'month', 'day', 'hour', 'minute', 'second'] as const;

export abstract class NameGrammar extends Notation {
  protected name(kind: TokenType = PlainName): Name {
    const { payload, startOffset, image } = this.token(kind);
    const name = { text: payload, at: startOffset };
    return image.startsWith('"') ? { ...name, isQuoted: true } : name;
  }

  protected string(): string {
    return this.token(StringLiteral).payload;
  }

  /** `a.b.c`, up to a `.*` */
  protected dottedName(first: TokenType = PlainName): Name[] {
    const parts = [this.name(first)];
    this.repeat(
      () => this.peek() === '.' && this.peek(2) !== '*',
      () => {
        this.take('.');
        parts.push(this.name(Label));
      },
    );
    return parts;
  }

  /** The same as one name, for a setting or an option. */
  protected joinedName(first: TokenType = PlainName): Name {
    const parts = this.dottedName(first);
    return { text: parts.map(({ text }) => text).join('.'), at: parts[0].at };
  }

  /** `pg_catalog.x` is `x`. */
  protected builtInName(): Name {
    const { text, at } = this.joinedName();
    return { text: text.replace(/^pg_catalog\./, ''), at };
  }

  protected qualified(parts: readonly Name[]): RelationName {
    if (parts.length > 2) throw unsupported('the name of a database before that of a schema', parts[0].at);
    return { schema: parts.at(-2), name: parts.at(-1) as Name };
  }

  protected relationName(): RelationName {
    return this.qualified(this.dottedName());
  }

  protected readonly columnNames = this.rule('column names', (): Name[] =>
    this.bracketed(() => this.list(() => this.name())),
  );

  protected optionalColumnNames(): Name[] {
    return this.when(this.sees('(') && !this.seesBracketedQuery(), this.columnNames) ?? [];
  }

  protected signedNumber(): string {
    const sign = this.acceptOneOf('-', '+') === '-' ? '-' : '';
    return sign + this.token(NumberLiteral).payload;
  }

  /** Whether the next two words belong to the name of one type. */
  protected seesLongTypeName(): boolean {
    const [first, second] = [this.peek(), this.peek(2)];
    if (first === 'timestamp' || first === 'time') return this.seesTimeZone(2);
    if (first === 'double') return second === 'precision';
    return second === 'varying' && ['character', 'char', 'nchar', 'bit'].includes(first);
  }

  protected seesTimeZone(ahead: number): boolean {
    return ['with', 'without'].includes(this.peek(ahead)) && this.peek(ahead + 1) === 'time';
  }

  readonly typeName = this.rule('type', (): TypeName => {
    this.refuse('struct <', 'the type STRUCT', 'Use jsonb.');
    const isLong = this.seesLongTypeName();
    if (!this.RECORDING_PHASE && !this.seesKind(PlainName)) this.fail('a type');
    const { text, at } = this.builtInName();
    const second = this.when(isLong, () => this.acceptOneOf('precision', 'varying'));
    const modifier = this.when(this.sees('('), this.typeModifier) ?? [];
    const zone = this.when(this.seesTimeZone(1), () =>
      this.giving(`${this.takeOneOf('with', 'without')} time zone`, 'time', 'zone'),
    );
    if (text === 'interval' && INTERVAL_UNITS.some((unit) => unit === this.peek())) {
      throw unsupported('an interval type with units', this.here());
    }
    return { name: [text, second, zone].filter(Boolean).join(' '), modifier, isArray: this.arrayMarks(), at };
  });

  protected readonly typeModifier = this.rule('type modifier', (): number[] =>
    this.bracketed(() =>
      this.list(() => {
        const at = this.here();
        const number = Number(this.signedNumber());
        this.reject(!Number.isInteger(number), 'the size of a type must be a whole number', at);
        return number;
      }),
    ),
  );

  /** As in PostgreSQL, the sizes and their number are no part of the type. */
  private arrayMarks(): boolean {
    let isArray = this.accept('array');
    this.repeat(
      () => this.sees('['),
      () => {
        this.take('[');
        this.when(this.seesKind(NumberLiteral), () => this.token(NumberLiteral));
        isArray = this.giving(true, ']');
      },
    );
    return isArray;
  }
}
