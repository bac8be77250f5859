/** The statements of one seed: tables, then changes, with views made among them. */
import { Draw, textsOf } from './draw.js';
import { anyType } from './expressions.js';
import { numbered } from './from.js';
import { query } from './queries.js';
import { streamQuery } from './streams.js';
import { change, createTable, drawTables, drawTypes, insert } from './tables.js';

export const VIEWS_PER_SEED = 20;
const CHANGES = 10;
/** A longer query is drawn again: it would be slow, and hard to read when it fails. */
const MAX_LENGTH = 1500;

/** Each step is `{ ours, theirs, features }`, and has `view` if it makes one, or `isChecked` if all are compared after it. */
export function scenarioOf(seed) {
  const draw = new Draw(seed);
  const types = drawTypes(draw);
  const tables = drawTables(draw, types);
  const views = [];
  const steps = [];
  const add = (text, more) => {
    steps.push({ ...textsOf(text), features: draw.features, ...more });
    draw.features = new Set();
  };
  const addViews = (count, moment) => {
    for (let i = 0; i < count; i++) {
      const { text, ...view } = drawView(draw, types, tables, views);
      views.push(view);
      draw.note(moment);
      add(text, { view });
    }
  };

  for (const table of tables) add(createTable(table));
  addViews(VIEWS_PER_SEED / 2, 'view made before its rows');
  for (const [i, table] of tables.entries()) add(insert(draw, table, 4, 6), { isChecked: i === 0 });
  addViews(VIEWS_PER_SEED / 4, 'view made after its rows');
  steps.at(-1).isChecked = true;
  for (let i = 0; i < CHANGES; i++) {
    if (i === CHANGES / 2) addViews(VIEWS_PER_SEED / 4, 'view made after its rows');
    add(change(draw, tables, types), { isChecked: true });
  }
  return steps;
}

function drawView(draw, types, tables, views) {
  const readable = views.filter(({ level }) => level < 2);
  const relations = [
    ...tables,
    ...tables.filter(({ isStream }) => !isStream),
    ...draw.shuffled(readable).slice(0, 2),
  ];
  for (;;) {
    draw.features = new Set();
    const scope = {
      draw,
      types,
      relations,
      columns: [],
      outer: [],
      used: new Set(),
      depth: draw.pick([0, 1, 1, 2, 2, 3]),
    };
    const isTimed = draw.chance(15);
    const own = ['int', ...draw.times(1, 2, () => anyType(scope))];
    const made = isTimed ? streamQuery(scope, own) : { text: query(scope, own) };
    if (made.text.length > MAX_LENGTH) continue;
    for (const type of own) draw.note(type);
    const reads = [...scope.used].flatMap((view) => [...view.reads, view]);
    const level = Math.max(-1, ...reads.map((view) => view.level)) + 1;
    const columns = numbered(isTimed ? ['timestamp', ...own] : own);
    return { ...made, name: `v${views.length}`, isView: true, isTimed, columns, reads, level };
  }
}
