// The same views in @tanstack/db-ivm. It has no tables, so the orders are an array, and the view is a
// Map by the view's own key. Each batch is one MultiSet.
import {
  D2,
  groupBy,
  groupByOperators,
  groupedOrderByWithFractionalIndex,
  join,
  MultiSet,
  map,
  output,
} from '@tanstack/db-ivm';
import { amountOf, DELETES, INSERTS, ORDERS_PER_CUSTOMER, UPDATES } from './workload.js';

const { count, sum } = groupByOperators;
const totals = { n: count(), total: sum((row) => row.amount) };

const joined = (orders, customers) =>
  orders.pipe(
    map((order) => [order.customer, order]),
    join(customers.pipe(map(({ id, region }) => [id, region])), 'inner'),
  );

/** Each gives rows of three numbers, of which the first is the key. */
const VIEWS = {
  join: (orders, customers) =>
    joined(orders, customers).pipe(map(([, [order, region]]) => [order.id, order.amount, region])),
  'group-by': (orders) =>
    orders.pipe(
      groupBy(({ customer }) => ({ customer }), totals),
      map(([, { customer, n, total }]) => [customer, n, total]),
    ),
  'top-n': (orders) =>
    orders.pipe(
      map((order) => [order.id, order]),
      groupedOrderByWithFractionalIndex((order) => order, {
        limit: 3,
        comparator: (a, b) => b.amount - a.amount || a.id - b.id,
        groupKeyFn: (_, order) => order.customer,
      }),
      map(([, [order]]) => [order.id, order.amount, order.customer]),
    ),
  'join-group-by': (orders, customers) =>
    joined(orders, customers).pipe(
      map(([, [{ amount }, region]]) => ({ region, amount })),
      groupBy(({ region }) => ({ region }), totals),
      map(([, { region, n, total }]) => [region, n, total]),
    ),
};

export function prepare(name, orderCount) {
  const graph = new D2();
  const [orders, customers] = [graph.newInput(), graph.newInput()];
  const view = new Map();
  VIEWS[name](orders, customers).pipe(
    output((changes) => {
      const all = changes.getInner();
      for (const [row, weight] of all) if (weight < 0) view.delete(row[0]);
      for (const [row, weight] of all) if (weight > 0) view.set(row[0], row);
    }),
  );
  graph.finalize();
  const send = (input, changes) => {
    input.sendData(new MultiSet(changes));
    graph.run();
  };
  const customerCount = orderCount / ORDERS_PER_CUSTOMER;
  send(
    customers,
    Array.from({ length: customerCount }, (_, id) => [{ id, region: id % 50 }, 1]),
  );

  const table = [];
  return {
    run() {
      for (let batch = 0; batch < INSERTS; batch++) {
        const changes = [];
        for (let id = table.length; changes.length < orderCount / INSERTS; id++) {
          table.push({ id, customer: id % customerCount, amount: amountOf(id) });
          changes.push([table[id], 1]);
        }
        send(orders, changes);
      }
      for (const digit of UPDATES) {
        const changes = [];
        for (let id = digit; id < orderCount; id += 10) {
          const old = table[id];
          table[id] = { id, customer: old.customer, amount: Math.trunc(old.amount / 2) };
          changes.push([old, -1], [table[id], 1]);
        }
        send(orders, changes);
      }
      for (const digit of DELETES) {
        const changes = [];
        for (let id = digit; id < orderCount; id += 10) changes.push([table[id], -1]);
        send(orders, changes);
      }
    },
    rows: () => [...view.values()],
  };
}
