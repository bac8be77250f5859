// The records and the steps that both contestants use.

const CUSTOMERS = Array.from({ length: 1000 }, (_, index) => `customer-${index}`);

export const orderNumber = (id) => ({
  id,
  customer: CUSTOMERS[id % CUSTOMERS.length],
  price: 1 + (id % 97),
  quantity: id % 11,
});

export const toCharge = (order) => ({ customer: order.customer, amount: order.price * order.quantity });

export const isDue = (charge) => charge.amount > 0;
