/** Calls of functions, with what aggregates and window functions add to them. */
import { unsupported } from '../../errors.js';
import type {
  CallTree,
  ExpressionTree,
  FrameEdgeTree,
  FrameTree,
  Name,
  OrderItem,
  WindowTree,
} from '../expression-tree.js';
import { PlainName, StringLiteral } from '../tokens.js';
import { NameGrammar } from './names.js';
import { PRECEDENCE } from './precedence.js';

export function callTree(at: number, name: string, ...args: ExpressionTree[]): CallTree {
  return { kind: 'call', at, name, args };
}

type Draft = { -readonly [Key in keyof CallTree]: CallTree[Key] };

const SPECIAL_CALLS = new Set(['extract', 'position', 'substring', 'overlay', 'trim']);
const WINDOW_WORDS = new Set(['partition', 'rows', 'range', 'groups', 'session']);
const TRIMS = { both: 'btrim', leading: 'ltrim', trailing: 'rtrim' } as const;

export abstract class CallGrammar extends NameGrammar {
  /** With only the operators that bind more tightly than `above`. */
  protected abstract readonly expression: (above?: number) => ExpressionTree;

  protected expressions(): ExpressionTree[] {
    return this.list(this.expression);
  }

  /** From the bracket after the name. */
  protected readonly call = this.rule('call', (parts: readonly Name[] = []): CallTree => {
    const call: Draft = this.ACTION(() => {
      const { schema, name } = this.qualified(parts);
      return { ...callTree(parts[0].at, name.text), ...(schema && { schema: schema.text }) };
    });
    const add = (more: Partial<CallTree>): unknown => this.ACTION(() => Object.assign(call, more));
    const nullTreatment = (): void => {
      if (this.accept('ignore', 'nulls')) add({ ignoresNulls: true });
      this.accept('respect', 'nulls');
    };
    this.take('(');
    this.when(this.peek() !== ')', () =>
      this.choose({ '*': () => add({ hasStar: true }) }, () => {
        if (this.acceptOneOf('distinct', 'all') === 'distinct') add({ distinct: true });
        add({ args: this.list(() => this.argument()) });
        nullTreatment();
        this.when(this.sees('order'), () => add({ order: this.orderBy() }));
      }),
    );
    this.take(')');
    this.when(this.sees('within', 'group'), () => {
      this.take('within', 'group');
      add({ withinGroup: this.bracketed(this.orderBy) });
    });
    this.when(this.sees('filter', '('), () => {
      this.take('filter', '(', 'where');
      add({ filter: this.expression() });
      this.take(')');
    });
    nullTreatment();
    this.after('over', () =>
      add({ over: this.either(this.sees('('), this.window, () => this.namedWindow()) }),
    );
    return call;
  });

  private argument(): ExpressionTree {
    this.refuse('variadic');
    if (this.peek(2) === '=>' || this.peek(2) === ':=')
      throw unsupported('an argument given by name', this.here());
    return this.expression();
  }

  protected readonly orderBy = this.rule('order by', (): OrderItem[] => {
    this.take('order', 'by');
    return this.list(() => {
      const expression = this.expression();
      const descending = this.choose(
        { asc: () => false, desc: () => true, using: () => this.takeOneOf('<', '>') === '>' },
        () => false,
      );
      return { expression, descending, nulls: this.after('nulls', () => this.takeOneOf('first', 'last')) };
    });
  });

  protected optionalOrderBy(): OrderItem[] {
    return this.when(this.sees('order'), this.orderBy) ?? [];
  }

  protected partitionBy(item: () => ExpressionTree[]): ExpressionTree[] {
    const partition = this.after('partition', () => {
      this.take('by');
      return item();
    });
    return partition ?? [];
  }

  private namedWindow(): WindowTree {
    const base = this.name();
    return { at: base.at, base, partition: [], order: [], frame: undefined };
  }

  protected readonly window = this.rule('window', (): WindowTree => {
    const at = this.here();
    return this.bracketed(() => ({
      at,
      base: this.when(this.seesKind(PlainName) && !WINDOW_WORDS.has(this.peek()), () => this.name()),
      partition: this.partitionBy(() => this.expressions()),
      order: this.optionalOrderBy(),
      frame: this.frame(),
    }));
  });

  private frame(): FrameTree | undefined {
    const at = this.here();
    const between = (unit: 'rows' | 'range' | 'groups') => (): FrameTree => ({ at, unit, ...this.extent() });
    const session = (): FrameTree => {
      this.take('with', 'gap');
      return { at, unit: 'session', gap: this.expression() };
    };
    return this.choose<FrameTree | undefined>(
      { rows: between('rows'), range: between('range'), groups: between('groups'), session },
      () => undefined,
    );
  }

  private readonly extent = this.rule('frame extent', () => {
    const hasEnd = this.accept('between');
    const start = this.frameEdge();
    const end = this.when(hasEnd, () => {
      this.take('and');
      return this.frameEdge();
    });
    const exclude = this.after('exclude', () =>
      this.choose<'current row' | 'group' | 'ties' | 'nothing'>({
        current: () => this.giving('current row', 'row'),
        group: () => 'group',
        ties: () => 'ties',
        no: () => this.giving('nothing', 'others'),
      }),
    );
    return { start, end: end ?? ({ kind: 'current' } as const), exclude: exclude ?? 'nothing' };
  });

  private readonly frameEdge = this.rule('frame edge', (): FrameEdgeTree => {
    const side = (): 'preceding' | 'following' => this.takeOneOf('preceding', 'following');
    return this.choose<FrameEdgeTree>(
      {
        unbounded: () => ({ kind: `unbounded ${side()}` }),
        current: () => this.giving({ kind: 'current' }, 'row'),
      },
      () => ({ offset: this.expression(), kind: side() }),
    );
  });

  protected seesSpecialCall(): boolean {
    return SPECIAL_CALLS.has(this.peek()) && this.peek(2) === '(';
  }

  /** The calls that have words between their arguments. */
  protected readonly specialCall = this.rule('special call', (): CallTree => {
    const at = this.here();
    const inBrackets = (name: string, args: () => ExpressionTree[]) => (): CallTree => ({
      ...callTree(at, name),
      args: this.bracketed(args),
    });
    return this.choose({
      extract: inBrackets('extract', () => this.extractArguments()),
      position: inBrackets('strpos', () => {
        const sought = this.expression(PRECEDENCE.membership);
        return [this.expressionAfter('in'), sought];
      }),
      substring: inBrackets('substring', () => this.substringArguments()),
      overlay: inBrackets('overlay', () => this.overlayArguments()),
      trim: () => this.bracketed(() => this.trim(at)),
    });
  });

  protected expressionAfter(...words: string[]): ExpressionTree {
    this.take(...words);
    return this.expression();
  }

  private extractArguments(): ExpressionTree[] {
    const at = this.here();
    const value = this.either(
      this.seesKind(StringLiteral),
      () => this.string(),
      () => this.name().text,
    );
    return [{ kind: 'string', at, value }, this.expressionAfter('from')];
  }

  private substringArguments(): ExpressionTree[] {
    const text = this.expression();
    const { at } = text;
    const rest = this.choose<(ExpressionTree | undefined)[]>({
      ',': () => this.expressions(),
      from: () => [this.expression(), this.after('for', this.expression)],
      for: () => {
        const length = this.expression();
        return [this.after('from', this.expression) ?? { kind: 'number', at, text: '1' }, length];
      },
      similar: () => [callTree(at, 'similar_to_escape', this.expression(), this.expressionAfter('escape'))],
    });
    return this.ACTION(() => [text, ...rest.filter((each) => each !== undefined)]);
  }

  private overlayArguments(): ExpressionTree[] {
    const text = this.expression();
    const rest = this.choose<(ExpressionTree | undefined)[]>({
      ',': () => this.expressions(),
      placing: () => [this.expression(), this.expressionAfter('from'), this.after('for', this.expression)],
    });
    return this.ACTION(() => [text, ...rest.filter((each) => each !== undefined)]);
  }

  private trim(at: number): CallTree {
    const name = TRIMS[this.acceptOneOf('both', 'leading', 'trailing') ?? 'both'];
    const first = this.listBefore('from', this.expression);
    const second = this.after('from', () => this.expressions()) ?? [];
    return { ...callTree(at, name), args: [...second, ...first] };
  }
}
