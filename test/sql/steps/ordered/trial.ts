/** Runs the steps of a query on a table `t(p, o, v)`, an epoch at a time, and checks them against their contract. */
import { expect } from 'vitest';
import { shareOf } from '../../../../src/core/keys.js';
import { bindQuery } from '../../../../src/sql/binder/bind.js';
import { BindContext } from '../../../../src/sql/binder/context.js';
import type { Environment } from '../../../../src/sql/expressions/environment.js';
import { lower } from '../../../../src/sql/lowering/lower.js';
import { optimise } from '../../../../src/sql/optimiser/optimise.js';
import type { Table } from '../../../../src/sql/plan/catalog.js';
import type { Plan } from '../../../../src/sql/plan/plan.js';
import { Circuit } from '../../../../src/sql/steps/circuit.js';
import type { StepNode } from '../../../../src/sql/steps/step.js';
import { parseQuery } from '../../../../src/sql/syntax/parse.js';
import type { Row, Type } from '../../../../src/sql/values/types.js';
import { HeapStore } from '../../../../src/state/heap-store.js';
import { Journal } from '../../../../src/state/journal.js';
import { groupsOf } from '../../../../src/state/key-groups.js';

export type Change = readonly [row: Row, weight: number];

export interface Setup {
  /** Of `o`. */
  readonly type?: Type;
  readonly isAppendOnly?: boolean;
  /** The column that has a watermark. */
  readonly clock?: 'p' | 'o';
  readonly emitsOnClose?: boolean;
  readonly runsOnce?: boolean;
  readonly functions?: Environment['functions'];
  readonly lower?: (plan: Plan, environment: Environment) => StepNode;
}

export class Dice {
  private state: number;

  constructor(seed: number) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
  }

  below(limit: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) | 0;
    return Math.floor(((this.state >>> 0) / 2 ** 32) * limit);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** Changes `table`, and gives the changes shuffled, some with a pair that cancels out. */
  change(table: Row[], count: number, make: () => Row, mayDelete: (row: Row) => boolean): Change[] {
    const changes: Change[] = [];
    for (let n = 0; n < count; n++) {
      const at = this.below(table.length);
      if (table[at] && mayDelete(table[at]) && this.below(3) === 0)
        changes.push([table.splice(at, 1)[0], -1]);
      else {
        const [row, weight] = [make(), this.pick([1, 1, 1, 2, 3])];
        table.push(...new Array<Row>(weight).fill(row));
        changes.splice(this.below(changes.length + 1), 0, [row, weight]);
      }
    }
    return this.below(2) ? changes.reverse() : changes;
  }
}

export const textsOf = (rows: readonly Row[]): string[] => rows.map((row) => JSON.stringify(row)).sort();
export const inserts = (rows: readonly Row[]): Change[] => rows.map((row) => [row, 1]);
export const deletes = (rows: readonly Row[]): Change[] => rows.map((row) => [row, -1]);

function planOf(text: string, setup: Setup, environment: Environment): Plan {
  const columns = ['p', 'o', 'v'].map((name) => ({ name, type: (name === 'o' && setup.type) || 'int4' }));
  const table: Table = {
    ...{ kind: 'table', id: 1, name: 't', text: '', reads: [], columns, key: undefined },
    ...{ watermark: undefined, onConflict: 'error', isAppendOnly: setup.isAppendOnly ?? false },
    bounds: columns.map(({ name }) => (name === setup.clock ? { kind: 'clock', clock: '1' } : undefined)),
  };
  const catalog = { nextId: 2, relations: [table], functions: [] };
  const query = bindQuery(parseQuery(text), new BindContext({ catalog, environment, parameters: [] }));
  return optimise({ ...query, emitsOnClose: setup.emitsOnClose ?? false }, environment, 'view');
}

export class Trial {
  /** How often a slot of a store has been asked for. */
  accesses = 0;
  readonly rejected: string[] = [];
  private readonly root: StepNode;
  private readonly result = new Map<string, number>();
  private readonly logs = new Map<string, Uint8Array[]>();
  private journals = new Map<string, Journal<unknown>>();
  private circuit: Circuit;
  private isFirst = true;

  constructor(
    text: string,
    private readonly setup: Setup = {},
  ) {
    const environment = { functions: setup.functions ?? new Map() };
    this.root = (setup.lower ?? lower)(planOf(text, setup, environment), environment);
    this.circuit = this.open([0, 1024]);
  }

  static once(text: string, rows: readonly Row[], setup: Setup = {}): string[] {
    return new Trial(text, { ...setup, runsOnce: true }).epoch(inserts(rows), Infinity);
  }

  /** The entries in all stores. */
  get size(): number {
    return [...this.journals.values()].reduce((size, { store }) => size + store.size, 0);
  }

  /** Gives what the steps emit, as lazily as they do. */
  *run(changes: readonly Change[], watermark = -Infinity): Generator<Change> {
    const { circuit, isFirst } = this;
    this.isFirst = false;
    const feeds = circuit.leaves.map((leaf) => {
      const given = leaf.kind === 'constant' ? inserts(isFirst ? leaf.rows : []) : changes;
      const rows = given.map(([row]) => (leaf.kind === 'scan' ? leaf.picks.map((place) => row[place]) : row));
      return rows.length > 0 ? circuit.feed(leaf, { rows, weights: given.map(([, weight]) => weight) }) : [];
    });
    for (const progress of [...feeds, circuit.settle(() => watermark)]) {
      for (const delta of progress) yield* delta?.rows.map((row, i): Change => [row, delta.weights[i]]) ?? [];
    }
  }

  /** Gives the whole result. No row may both come and go in the epoch. */
  epoch(changes: readonly Change[], watermark = -Infinity): string[] {
    const signs = new Map<string, number>();
    for (const [row, weight] of this.run(changes, watermark)) {
      const text = JSON.stringify(row);
      if (weight === 0 || signs.get(text) === -Math.sign(weight)) expect.fail(`${text} is transient`);
      if (weight < 0 && this.setup.emitsOnClose) expect.fail(`${text} is taken back`);
      signs.set(text, Math.sign(weight));
      this.result.set(text, (this.result.get(text) ?? 0) + weight);
    }
    return [...this.result].flatMap(([text, count]) => new Array<string>(count).fill(text)).sort();
  }

  /** Gives the number of bytes that a commit writes. */
  save(): number {
    let size = 0;
    for (const [name, journal] of this.journals) {
      for (const { bytes } of journal.save()) {
        this.logs.set(name, [...(this.logs.get(name) ?? []), bytes]);
        size += bytes.length;
      }
    }
    return size;
  }

  /** Commits, and goes on from what was saved, as the one of `threads` threads that has the key `null`. */
  restart(threads = 1): void {
    this.save();
    this.circuit = this.open(groupsOf(shareOf(null, threads), threads));
  }

  /** The accesses and the saved bytes of one epoch. */
  cost(changes: readonly Change[], watermark = -Infinity): { accesses: number; bytes: number } {
    this.save();
    this.accesses = 0;
    Array.from(this.run(changes, watermark));
    return { accesses: this.accesses, bytes: this.save() };
  }

  private open(groups: readonly [number, number]): Circuit {
    this.journals = new Map();
    return new Circuit(this.root, (place) => ({
      store: <V>(width: number, name: string) => {
        const store = new HeapStore<V>(width);
        const journal = new Journal(store, { slackBytes: Infinity, pageEntries: 1 });
        Array.from(journal.restore(this.logs.get(`${place}/${name}`) ?? [], [groups], groups));
        this.journals.set(`${place}/${name}`, journal as Journal<unknown>);
        const slot = store.slot.bind(store);
        store.slot = (number) => {
          this.accesses++;
          return slot(number);
        };
        return store;
      },
      reject: (_row, weight, error) => {
        if (this.setup.runsOnce) throw error;
        if (weight > 0) this.rejected.push((error as Error).message);
      },
      runsOnce: this.setup.runsOnce ?? false,
    }));
  }
}

/** Loads `size` rows, and then six times as many, and checks that the same epoch costs little more. */
export function expectFlatCost(
  text: string,
  rowAt: (i: number) => Row,
  epoch: (size: number) => Change[],
): void {
  const [small, large] = [1100, 6600].map((size) => {
    const trial = new Trial(text);
    Array.from(trial.run(inserts(Array.from({ length: size }, (_, i) => rowAt(i)))));
    return trial.cost(epoch(size));
  });
  expect(large.accesses, text).toBeLessThanOrEqual(2 * small.accesses);
  expect(large.bytes, text).toBeLessThanOrEqual(3 * small.bytes);
}
