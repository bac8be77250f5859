/** Runs the steps of a hand-made plan, and holds them to the contract of step.ts. */
import { expect } from 'vitest';
import { encodeKey } from '../../../src/core/keys.js';
import type { UserFunctions } from '../../../src/sql/expressions/environment.js';
import { lower } from '../../../src/sql/lowering/lower.js';
import type { Plan } from '../../../src/sql/plan/plan.js';
import { Circuit } from '../../../src/sql/steps/circuit.js';
import { type Delta, inOrder, type StepNode } from '../../../src/sql/steps/step.js';
import type { Row, Value } from '../../../src/sql/values/types.js';
import { HeapStore } from '../../../src/state/heap-store.js';
import { Journal } from '../../../src/state/journal.js';
import type { Contents } from '../../../src/state/keyed-store.js';

export type Change = readonly [relation: number, row: Row, weight: number];

/** How often each row is there, by its text. */
export type Bag = Map<string, number>;

const ALL_GROUPS = [0, 1024] as const;

function textOfValue(value: Value): string {
  return typeof value === 'string' ? JSON.stringify(value) : Object.is(value, -0) ? '-0' : String(value);
}

function addTo(bag: Bag, row: Row, weight: number): string {
  const text = row.map(textOfValue).join(' ');
  const count = (bag.get(text) ?? 0) + weight;
  if (count === 0) bag.delete(text);
  else bag.set(text, count);
  return text;
}

export function bagOf(rows: readonly Row[]): Bag {
  const bag: Bag = new Map();
  for (const row of rows) addTo(bag, row, 1);
  return bag;
}

/** A bag in a form that is quick to compare, and easy to read when it differs. */
export function linesOf(bag: Bag): string {
  return Array.from(bag, ([text, count]) => `${text} x${count}`)
    .sort()
    .join('\n');
}

interface Saved {
  readonly place: number;
  readonly chunks: Uint8Array[];
  journal: Journal<unknown>;
}

export class Rig {
  readonly result: Bag = new Map();
  /** The errors of rows with a positive weight. */
  readonly rejected: unknown[] = [];
  /** How many entries the last epoch added or edited, and how many it looked up. */
  written = 0;
  lookups = 0;
  private readonly root: StepNode;
  private readonly stores = new Map<string, Saved>();
  /** By place, the keys that `keyOf` has given. */
  private readonly keys: Set<string>[] = [];
  private readonly runsOnce: boolean;
  private circuit: Circuit;
  private isFirst = true;

  constructor(plan: Plan, { runsOnce = false, functions = new Map() as UserFunctions } = {}) {
    this.root = lower(plan, { functions });
    this.runsOnce = runsOnce;
    for (const node of inOrder(this.root)) this.keys.push(noteKeys(node));
    this.circuit = this.open();
  }

  get entries(): number {
    return [...this.stores.values()].reduce((sum, { journal }) => sum + journal.store.size, 0);
  }

  /** Runs an epoch, in which all clocks end at `clock`. It gives each row that was emitted, with its weight. */
  epoch(changes: readonly Change[], clock = -Infinity): [text: string, weight: number][] {
    const { circuit, result } = this;
    const before = new Map(result);
    const emitted: [string, number][] = [];
    const collect = (progress: Iterable<Delta | undefined>): void => {
      for (const { rows, weights } of [...progress].filter((delta) => delta !== undefined))
        for (const [i, row] of rows.entries()) emitted.push([addTo(result, row, weights[i]), weights[i]]);
    };
    this.lookups = 0;
    for (const leaf of circuit.leaves) {
      if (leaf.kind === 'constant' && this.isFirst)
        collect(circuit.feed(leaf, { rows: leaf.rows, weights: leaf.rows.map(() => 1) }));
    }
    this.isFirst = false;
    for (const run of runsOf(changes)) {
      for (const leaf of circuit.leaves) {
        if (leaf.kind !== 'scan' || leaf.relation !== run[0][0]) continue;
        const rows = run.map(([, row]) => Object.freeze(leaf.picks.map((pick) => row[pick])));
        collect(circuit.feed(leaf, { rows, weights: run.map(([, , weight]) => weight) }));
      }
    }
    collect(circuit.settle(() => clock));
    const strays = emitted.filter(
      ([text, weight]) => !(weight < 0 ? before : result).has(text) || weight === 0,
    );
    if (strays.length > 0) expect.fail(`these are in neither result: ${strays.join('; ')}`);
    this.save();
    return emitted;
  }

  /** Goes on with new steps, that have only what was saved. */
  restart(): void {
    this.circuit = this.open();
  }

  private open(): Circuit {
    return new Circuit(this.root, (place) => ({
      runsOnce: this.runsOnce,
      reject: (_row, weight, error) => void (weight > 0 && this.rejected.push(error)),
      store: <V>(width: number, name: string, contents?: Contents) => {
        const store = new HeapStore<V>(width);
        const journal = new Journal(store, { slackBytes: Infinity, pageEntries: 1 }, contents);
        const chunks = this.stores.get(`${place} ${name}`)?.chunks ?? [];
        Array.from(journal.restore(chunks, [ALL_GROUPS], ALL_GROUPS));
        journal.endRestore();
        this.stores.set(`${place} ${name}`, { place, chunks, journal: journal as Journal<unknown> });
        const slot = store.slot.bind(store);
        store.slot = (number) => {
          this.lookups++;
          return slot(number);
        };
        return store;
      },
    }));
  }

  private save(): void {
    this.written = 0;
    for (const [name, { place, chunks, journal }] of this.stores) {
      for (const { keys, entries } of journal.store.changed()) {
        this.written += entries.length;
        for (const entry of entries) {
          const key = encodeKey(keys[entry]);
          if (!this.keys[place].has(key)) expect.fail(`store ${name} has the key ${key}, which no row gave`);
        }
      }
      for (const { bytes } of journal.save()) chunks.push(bytes);
    }
  }
}

function noteKeys(node: StepNode): Set<string> {
  const keys = new Set<string>();
  if (node.kind !== 'operator' || !node.keyOf) return keys;
  const { create, keyOf } = node;
  node.create = (context) => {
    const step = create(context);
    return {
      take(delta, input) {
        for (const row of delta.rows) keys.add(encodeKey(keyOf[input](row)));
        return step.take(delta, input);
      },
      settle: (clocks) => step.settle?.(clocks) ?? [],
    };
  };
  return keys;
}

/** Cuts changes into runs that are for one relation each. */
function runsOf(changes: readonly Change[]): Change[][] {
  const runs: Change[][] = [];
  for (const change of changes) {
    const run = runs.at(-1);
    if (run?.[0][0] === change[0] && run.length < 4096) run.push(change);
    else runs.push([change]);
  }
  return runs;
}
