/** CREATE and DROP, each from after its first word. */
import { unsupported } from '../../errors.js';
import type { QueryTree } from '../query-tree.js';
import type { CreateFunction, CreateSink, CreateTable, CreateView, Drop } from '../statement-tree.js';
import { PlainName, words } from '../tokens.js';
import { queryOf, selectAllFrom } from './queries.js';
import { TableGrammar } from './tables.js';

type Definition = CreateTable | CreateView | CreateSink | CreateFunction;

/** What PostgreSQL or RisingWave can create and drop, and we can't. */
const OTHER_OBJECTS = new Set(
  words(`
    access aggregate cast collation connection conversion database domain event extension foreign global group
    index language local operator owned policy procedure publication recursive role routine rule schema secret
    sequence server statistics subscription tablespace temp temporary text transform trigger type unique
    unlogged user`),
);

const TRAITS_WE_LACK = words('strict leakproof security cost rows set window using support');
const FUNCTION_CLAUSES = words('language as return immutable stable volatile parallel called');
const IN_A_MODULE = 'A function in JavaScript or TypeScript comes from a module: see sqlFunction().';

export abstract class DefinitionGrammar extends TableGrammar {
  protected readonly create = this.rule('create', (): Definition => {
    this.refuse('or replace', 'CREATE OR REPLACE', 'DROP it first.');
    this.refuseOtherObjects('CREATE');
    return this.choose<Definition>({
      table: () => this.table('create table'),
      source: () => this.table('create source'),
      view: () => this.view('create view'),
      materialized: () => this.view(this.giving('create materialized view', 'view')),
      sink: () => this.sink(),
      function: () => this.function(),
    });
  });

  private refuseOtherObjects(verb: string): void {
    const word = this.peek();
    if (!OTHER_OBJECTS.has(word)) return;
    const isAdjective = ['index', 'table', 'view'].includes(this.peek(2));
    const what = (isAdjective ? `${word} ${this.peek(2)}` : word).toUpperCase();
    const hint = what.endsWith('INDEX') ? 'A materialized view keeps the indexes that it needs.' : undefined;
    throw unsupported(`${verb} ${what}`, this.here(), hint);
  }

  private readonly view = this.rule('view', (kind: CreateView['kind']): CreateView => {
    const named = this.newName();
    const columns = this.optionalColumnNames();
    this.refuse('with', 'WITH options on a view');
    this.take('as');
    const at = this.here();
    const query = this.query();
    const querySpan = { at, end: this.endOfLast() };
    const emitsOnClose = this.emitsOnClose();
    this.accept('with', 'data');
    for (const clause of ['with no data', 'with check option']) this.refuse(clause);
    return { kind, ...named, columns, query, querySpan, emitsOnClose };
  });

  protected emitsOnClose(): boolean {
    return this.after('emit', () => this.giving(true, 'on', 'window', 'close')) ?? false;
  }

  private readonly sink = this.rule('sink', (): CreateSink => {
    const named = this.newName();
    this.refuse('into', 'a sink INTO a table');
    const query = this.choose<QueryTree>({
      from: () => queryOf(selectAllFrom(this.relation())),
      as: this.query,
    });
    return {
      kind: 'create sink',
      ...named,
      query,
      emitsOnClose: this.emitsOnClose(),
      options: this.options(),
    };
  });

  private readonly function = this.rule('function', (): CreateFunction => {
    const named = this.newName();
    const args = this.functionArguments();
    this.take('returns');
    this.refuse('setof', 'a function that returns rows');
    this.refuse('table', 'a function that returns rows');
    const returns = this.typeName();
    const bodies: string[] = [];
    this.repeat(
      () => FUNCTION_CLAUSES.some((word) => this.sees(word)),
      () => this.functionClause(bodies),
    );
    for (const word of TRAITS_WE_LACK) this.refuse(word, `${word.toUpperCase()} on a function`);
    this.refuse('returns null', 'RETURNS NULL ON NULL INPUT');
    this.refuse('begin atomic');
    this.reject(bodies.length !== 1, "a function needs one body: AS 'SELECT …', or RETURN and an expression");
    return { kind: 'create function', ...named, args, returns, body: bodies[0] };
  });

  private functionClause(bodies: string[]): void {
    const nothing = (): void => {};
    this.choose<unknown>({
      language: () => {
        const at = this.here();
        const language = this.plainValue();
        this.ACTION(() => {
          if (language.toLowerCase() !== 'sql') throw unsupported(`LANGUAGE ${language}`, at, IN_A_MODULE);
        });
      },
      as: () => bodies.push(this.string()),
      return: () => {
        const { at, end } = this.spanned();
        bodies.push(`SELECT ${this.text.slice(at, end)}`);
      },
      immutable: nothing,
      stable: nothing,
      volatile: nothing,
      parallel: () => this.name(),
      called: () => this.take('on', 'null', 'input'),
    });
  }

  private readonly functionArguments = this.rule('function arguments', (): CreateFunction['args'] =>
    this.bracketed(() =>
      this.listBefore(')', () => {
        for (const mode of ['out', 'inout', 'variadic'])
          this.refuse(mode, `an argument marked ${mode.toUpperCase()}`);
        this.accept('in');
        const name = this.when(this.seesKind(PlainName, 2) && !this.seesLongTypeName(), () => this.name());
        const type = this.typeName();
        for (const word of ['default', '=']) this.refuse(word, 'a default for an argument');
        return { name, type };
      }),
    ),
  );

  protected objectKind(): Drop['what'] {
    return this.choose<Drop['what']>({
      table: () => 'table',
      source: () => 'source',
      view: () => 'view',
      materialized: () => this.giving('materialized view', 'view'),
      sink: () => 'sink',
      function: () => 'function',
    });
  }

  protected readonly drop = this.rule('drop', (): Drop => {
    this.refuseOtherObjects('DROP');
    const what = this.objectKind();
    const ifExists = this.accept('if', 'exists');
    const names = this.list(() => {
      const name = this.relationName();
      // No two functions have the same name, so their arguments say nothing more.
      this.when(what === 'function' && this.sees('('), this.functionArguments);
      return name;
    });
    return {
      kind: 'drop',
      what,
      names,
      ifExists,
      cascades: this.acceptOneOf('cascade', 'restrict') === 'cascade',
    };
  });
}
