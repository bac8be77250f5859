/** Seeded choices. It notes the names of those that it makes, so that a test can tell what was covered. */
export class Draw {
  features = new Set();
  #names = 0;
  #state;

  constructor(seed) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1);
  }

  /** A linear congruential generator, whose high bits are good enough here. */
  below(limit) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) | 0;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * limit);
  }

  between(least, most) {
    return least + this.below(most - least + 1);
  }

  chance(percent) {
    return this.below(100) < percent;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  times(least, most, make) {
    return Array.from({ length: this.between(least, most) }, (_, i) => make(i));
  }

  shuffled(items) {
    const rest = [...items];
    return items.map(() => rest.splice(this.below(rest.length), 1)[0]);
  }

  /** Notes a feature, and gives it. */
  note(feature) {
    this.features.add(feature);
    return feature;
  }

  /** One of some texts, which is noted. */
  word(...words) {
    return this.note(this.pick(words));
  }

  /** Runs one of `{ feature: [weight, make] }`. */
  oneOf(choices) {
    const entries = Object.entries(choices);
    let left = this.below(entries.reduce((sum, [, [weight]]) => sum + Number(weight), 0));
    for (const [feature, [weight, make]] of entries) {
      left -= Number(weight);
      if (left < 0) return make(this.note(feature));
    }
  }

  name(prefix) {
    return `${prefix}${++this.#names}`;
  }
}

/** A piece of text that PostgreSQL needs in another form. `textsOf` takes the two apart. */
export function either(ours, theirs) {
  return `«${ours}¦${theirs}»`;
}

export function textsOf(text) {
  const pair = /«(.*?)¦(.*?)»/g;
  return { ours: text.replace(pair, '$1'), theirs: text.replace(pair, '$2') };
}
