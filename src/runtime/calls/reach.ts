/** It judges by about this many records that have reached the stage, or that the source has given. */
const SAMPLE = { reached: 32, given: 16_384 };

/** How many records reach a stage for each that one source gives: fewer after a filter, more after a `flatMap`. */
export class Reach {
  /** The source's records that are on their way. */
  coming = 0;
  private given = 1;
  private reached = 1;
  private reachedInAll = 0;
  private arrived = 0;

  get ratio(): number {
    return this.reached / this.given;
  }

  /** A block of `size` has got there. */
  arrive(size: number): void {
    this.coming -= size;
    this.arrived += size;
  }

  /** Learns from the blocks that have arrived since the last call, by the stage's count of records. */
  update(reachedInAll: number): void {
    const reached = reachedInAll - this.reachedInAll;
    const kept = SAMPLE.reached / (SAMPLE.reached + reached) / (1 + this.arrived / SAMPLE.given);
    this.given = this.given * kept + this.arrived;
    this.reached = Math.max(1, this.reached * kept + reached);
    this.reachedInAll = reachedInAll;
    this.arrived = 0;
  }
}
