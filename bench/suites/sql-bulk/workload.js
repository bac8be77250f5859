// What both contestants do: insert all orders in ten batches, update half in five, and delete a fifth in two.

export const INSERTS = 10;
/** Each changes the orders whose id ends in that digit. */
export const UPDATES = [0, 1, 2, 3, 4];
export const DELETES = [4, 5];
export const ORDERS_PER_CUSTOMER = 20;

export const amountOf = (id) => (id * 7919) % 100_003;

/** The rows that are inserted, updated or deleted. */
export const changesOf = (orders) => orders * (1 + (UPDATES.length + DELETES.length) / 10);
