/** How tightly each kind of operator binds. */
export const PRECEDENCE = {
  none: 0,
  or: 1,
  and: 2,
  not: 3,
  is: 4,
  comparison: 5,
  /** BETWEEN, IN, LIKE and SIMILAR TO */
  membership: 6,
  other: 7,
  sum: 8,
  product: 9,
  power: 10,
  timeZone: 11,
  collate: 12,
  sign: 13,
  /** `::` and `[…]` */
  suffix: 14,
} as const;
