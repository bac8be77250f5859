/** Hosts steps in place, with no actors between them. */
import type { Clocks } from '../plan/bound.js';
import { PAUSE } from './delta.js';
import { type Delta, inOrder, type Step, type StepContext, type StepNode } from './step.js';

interface Reader {
  readonly node: StepNode;
  readonly input: number;
}

/** What comes out of a circuit. `undefined` only marks some work done, after which a caller may pause. */
export type Progress = Generator<Delta | undefined>;

export class Circuit {
  /** Its scans and constants, which the caller feeds. */
  readonly leaves: readonly StepNode[];
  private readonly steps = new Map<StepNode, Step>();
  private readonly readers = new Map<StepNode, Reader[]>();

  /** `contextFor` is given each step's place, which is the same in every run. */
  constructor(
    private readonly root: StepNode,
    contextFor: (place: number) => StepContext,
  ) {
    const nodes = inOrder(root);
    this.leaves = nodes.filter(({ kind }) => kind !== 'operator');
    for (const [place, node] of nodes.entries()) {
      this.readers.set(node, []);
      if (node.kind !== 'operator') continue;
      this.steps.set(node, node.create(contextFor(place)));
      for (const [input, from] of node.inputs.entries()) this.readers.get(from)?.push({ node, input });
    }
  }

  /** Passes on a change that `from` has made. */
  *feed(from: StepNode, delta: Delta): Progress {
    yield from === this.root && delta !== PAUSE ? delta : undefined;
    if (delta === PAUSE) return;
    for (const { node, input } of this.readers.get(from) as Reader[]) {
      for (const made of (this.steps.get(node) as Step).take(delta, input)) yield* this.feed(node, made);
    }
  }

  /** Ends an epoch. */
  *settle(clocks: Clocks): Progress {
    for (const [node, step] of this.steps) {
      for (const made of step.settle?.(clocks) ?? []) yield* this.feed(node, made);
    }
  }
}
