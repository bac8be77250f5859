/** What the binder's tests query. It is valid both here and in PostgreSQL. */
export const SCHEMA = `
  CREATE TABLE users (id int PRIMARY KEY, name varchar, city varchar);
  CREATE TABLE orders (id bigint PRIMARY KEY, user_id int, price numeric, qty int, at timestamp);
  CREATE TABLE l (k int, x int);
  CREATE TABLE r (k bigint, y int);
  INSERT INTO users VALUES (1, 'ada', 'oslo'), (2, 'bo', 'oslo'), (3, 'cy', NULL), (4, 'di', 'rome');
  INSERT INTO orders VALUES
    (10, 1, 2.50, 1, '2024-01-01 10:00'), (11, 1, 4.00, 3, '2024-01-01 10:20'), (12, 2, 4.00, NULL, '2024-01-01 11:05'),
    (13, 4, NULL, 2, NULL), (14, NULL, 9.99, 2, '2024-01-02 00:00');
  INSERT INTO l VALUES (1, 10), (2, 20), (2, 21), (NULL, 30);
  INSERT INTO r VALUES (2, 200), (3, 300), (NULL, NULL);
  CREATE VIEW spent (who, total) AS SELECT user_id, sum(price * qty) FROM orders GROUP BY 1;
  CREATE FUNCTION twice(n int) RETURNS int LANGUAGE SQL AS 'SELECT n + $1';
  CREATE FUNCTION dearest(who int) RETURNS bigint LANGUAGE SQL
    AS 'SELECT id FROM orders WHERE user_id = dearest.who ORDER BY price DESC';
`;
