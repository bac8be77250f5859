/** Operators, by precedence climbing: one loop takes each that binds more tightly than its surroundings. */
import { unsupported } from '../../errors.js';
import type { ExpressionTree } from '../expression-tree.js';
import { AnyOperator, OtherOperator, words } from '../tokens.js';
import { callTree } from './calls.js';
import { OperandGrammar } from './operands.js';
import { PRECEDENCE } from './precedence.js';

const all = (list: string, level: number): [string, number][] => words(list).map((word) => [word, level]);

const PRECEDENCE_OF = new Map([
  ...all('or', PRECEDENCE.or),
  ...all('and', PRECEDENCE.and),
  ...all('is isnull notnull', PRECEDENCE.is),
  ...all('< > = <= >= <>', PRECEDENCE.comparison),
  ...all('between in like ilike similar overlaps', PRECEDENCE.membership),
  ...all(`${OtherOperator.name} operator`, PRECEDENCE.other),
  ...all('+ -', PRECEDENCE.sum),
  ...all('* / %', PRECEDENCE.product),
  ...all('^', PRECEDENCE.power),
  ...all('at', PRECEDENCE.timeZone),
  ...all('collate', PRECEDENCE.collate),
  ...all(':: [', PRECEDENCE.suffix),
]);

/** These are operators only before these words. */
const SECOND_WORDS = new Map([
  ['similar', 'to'],
  ['operator', '('],
  ['at', 'time'],
]);

function operator(at: number, name: string, ...operands: ExpressionTree[]): ExpressionTree {
  return { kind: 'operator', at, name, operands };
}

const negatedIf = (isNegated: boolean, tree: ExpressionTree): ExpressionTree =>
  isNegated ? operator(tree.at, 'not', tree) : tree;

export abstract class OperatorGrammar extends OperandGrammar {
  protected readonly expression = this.rule(
    'expression',
    (above: number = PRECEDENCE.none): ExpressionTree =>
      this.nested(() => {
        let left = this.either(this.seesPrefix(), this.prefixed, this.operand);
        this.repeat(
          () => this.nextPrecedence() > above,
          () => {
            this.deepen();
            left = this.extended(left);
          },
        );
        return left;
      }),
  );

  private seesPrefix(): boolean {
    const word = this.peek();
    if (word === 'operator') return this.peek(2) === '(';
    return word === '-' || word === '+' || word === 'not' || word === OtherOperator.name;
  }

  private nextPrecedence(): number {
    const ahead = this.peek() === 'not' ? 2 : 1;
    const word = this.peek(ahead);
    const level = PRECEDENCE_OF.get(word);
    if (level === undefined || (ahead === 2 && level !== PRECEDENCE.membership)) return PRECEDENCE.none;
    const second = SECOND_WORDS.get(word);
    return second === undefined || second === this.peek(ahead + 1) ? level : PRECEDENCE.none;
  }

  private readonly prefixed = this.rule('prefix', (): ExpressionTree => {
    const at = this.here();
    return this.choose<ExpressionTree>(
      {
        not: () => operator(at, 'not', this.expression(PRECEDENCE.not)),
        '+': () => operator(at, '+', this.expression(PRECEDENCE.sign)),
        '-': () => operator(at, '-', this.expression(PRECEDENCE.sign)),
      },
      () => operator(at, this.operatorName(), this.expression(PRECEDENCE.other)),
    );
  });

  /** `+`, or `OPERATOR(pg_catalog.+)` */
  private readonly operatorName = this.rule('operator', (): string => {
    const symbol = (): string => this.token(AnyOperator).payload;
    const spelledOut = (): string =>
      this.bracketed(() => {
        this.when(this.peek() === 'pg_catalog', () => this.giving(this.name(), '.'));
        return symbol();
      });
    return this.choose({ operator: spelledOut }, symbol);
  });

  /** `left`, with the next operator and what follows that. */
  private readonly extended = this.rule('infix', (left: ExpressionTree): ExpressionTree => {
    const at = this.here();
    const level = this.nextPrecedence();
    return this.choose<ExpressionTree>(
      {
        or: () => this.chain(at, 'or', left),
        and: () => this.chain(at, 'and', left),
        is: () => this.test(at, left),
        isnull: () => operator(at, 'is null', left),
        notnull: () => negatedIf(true, operator(at, 'is null', left)),
        not: () => negatedIf(true, this.membership(left, true)),
        at: () => {
          this.take('time', 'zone');
          return callTree(at, 'timezone', this.expression(level), left);
        },
        collate: () => ({ kind: 'collate', at, operand: left, collation: this.builtInName() }),
        '::': () => ({ kind: 'cast', at, operand: left, type: this.typeName() }),
        '[': () => {
          this.refuse(':', 'a slice of an array');
          const index = this.expression();
          this.refuse(':', 'a slice of an array');
          return this.giving({ kind: 'subscript', at, operand: left, index }, ']');
        },
      },
      () =>
        this.either(
          level === PRECEDENCE.membership,
          () => this.membership(left, false),
          () => this.binary(at, left, level),
        ),
    );
  });

  /** All the links of `a AND b AND c` make one node, so it may be long. */
  private chain(at: number, name: 'and' | 'or', first: ExpressionTree): ExpressionTree {
    const operands = [first, this.expression(PRECEDENCE[name])];
    this.repeat(
      () => this.sees(name),
      () => {
        this.take(name);
        operands.push(this.expression(PRECEDENCE[name]));
      },
    );
    return { kind: 'operator', at, name, operands };
  }

  private binary(at: number, left: ExpressionTree, level: number): ExpressionTree {
    const name = this.operatorName();
    return this.either(
      this.seesQuantifier(),
      () => this.quantified(at, left, name, false),
      () => {
        const right = this.expression(level);
        const isChained = level === PRECEDENCE.comparison && this.nextPrecedence() === level;
        this.reject(
          isChained,
          "syntax error: comparisons can't be chained",
          this.here(),
          'Join them with AND.',
        );
        return operator(at, name, left, right);
      },
    );
  }

  private seesQuantifier(): boolean {
    const word = this.peek();
    return word === 'any' || word === 'some' || word === 'all';
  }

  /** `x NOT LIKE ANY …` is `NOT (x LIKE ALL …)`, so under a negation the quantifier is the other one. */
  private quantified(at: number, operand: ExpressionTree, name: string, isNegated: boolean): ExpressionTree {
    const isAll = this.takeOneOf('any', 'some', 'all') === 'all';
    const among = this.either(
      this.seesBracketedQuery(),
      () => this.subquery(),
      () => this.bracketed(this.expression),
    );
    return {
      kind: 'quantified',
      at,
      operand,
      operator: name,
      quantifier: isAll === isNegated ? 'any' : 'all',
      among,
    };
  }

  /** What follows IS. */
  private readonly test = this.rule('test', (at: number, operand: ExpressionTree): ExpressionTree => {
    const hasNot = this.accept('not');
    for (const word of ['json', 'document', 'normalized', 'of'])
      this.refuse(word, `IS ${word.toUpperCase()}`);
    const is = (what: string) => (): ExpressionTree => negatedIf(hasNot, operator(at, `is ${what}`, operand));
    return this.choose({
      null: is('null'),
      true: is('true'),
      false: is('false'),
      unknown: is('unknown'),
      distinct: () => {
        this.take('from');
        return negatedIf(
          !hasNot,
          operator(at, 'is not distinct from', operand, this.expression(PRECEDENCE.is)),
        );
      },
    });
  });

  private readonly membership = this.rule(
    'membership',
    (operand: ExpressionTree, isNegated: boolean): ExpressionTree => {
      const at = this.here();
      if (this.peek() === 'overlaps') throw unsupported('OVERLAPS', at, 'Compare the starts and the ends.');
      const right = (): ExpressionTree => this.expression(PRECEDENCE.membership);
      const like = (name: string) => (): ExpressionTree =>
        this.either(
          this.seesQuantifier(),
          () => this.quantified(at, operand, name, isNegated),
          () => {
            const [pattern, mark] = [right(), this.after('escape', right)];
            return operator(at, name, operand, mark ? callTree(at, 'like_escape', pattern, mark) : pattern);
          },
        );
      return this.choose<ExpressionTree>({
        like: like('~~'),
        ilike: like('~~*'),
        similar: () => {
          this.take('to');
          const args = [right(), this.after('escape', right)].filter((each) => each !== undefined);
          return operator(at, '~', operand, callTree(at, 'similar_to_escape', ...args));
        },
        between: () => {
          const isSymmetric = this.acceptOneOf('symmetric', 'asymmetric') === 'symmetric';
          const low = this.giving(this.expression(PRECEDENCE.is), 'and');
          return { kind: 'between', at, operand, low, high: right(), isSymmetric };
        },
        in: () =>
          this.either<ExpressionTree, ExpressionTree>(
            this.seesBracketedQuery(),
            () => ({
              kind: 'quantified',
              at,
              operand,
              operator: '=',
              quantifier: 'any',
              among: this.subquery(),
            }),
            () => ({ kind: 'in', at, operand, list: this.bracketed(() => this.expressions()) }),
          ),
      });
    },
  );
}
