import { inOrder, type OperatorNode, type StepNode } from '../../steps/step.js';

export interface Reader {
  readonly node: OperatorNode;
  readonly input: number;
  /** If the node is keyed, the channel on which its rows are sent to it. */
  readonly channel: string | undefined;
}

/** The steps of one query, and who reads whom. */
export class Wiring {
  readonly nodes: readonly StepNode[];
  private readonly readers = new Map<StepNode, Reader[]>();
  private readonly places = new Map<StepNode, number>();

  constructor(
    readonly root: StepNode,
    private readonly name: string,
    /** The channel of the root's changes. */
    readonly output: string,
  ) {
    this.nodes = inOrder(root);
    for (const [place, node] of this.nodes.entries()) {
      this.readers.set(node, []);
      this.places.set(node, place);
      if (node.kind !== 'operator') continue;
      for (const [input, from] of node.inputs.entries()) {
        this.readers.get(from)?.push({ node, input, channel: node.keyOf && this.channelOf(node, input) });
      }
    }
  }

  nameOf(node: StepNode): string {
    return `${this.name}/${this.places.get(node)}`;
  }

  channelOf(node: OperatorNode, input: number): string {
    return `${this.nameOf(node)}/${input}`;
  }

  readersOf(node: StepNode): readonly Reader[] {
    return this.readers.get(node) as Reader[];
  }

  /** These nodes, and all that their rows reach before they must be divided by key. Inputs come first. */
  reach(starts: readonly StepNode[]): StepNode[] {
    const reached = new Set(starts);
    for (const from of reached) {
      for (const { node, channel } of this.readersOf(from)) if (!channel) reached.add(node);
    }
    return this.nodes.filter((node) => reached.has(node));
  }
}
