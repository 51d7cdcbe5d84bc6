-- The same 50 customers and 200 orders in every SQL engine. Each script fills `numbers` with 1 to 200.
CREATE TABLE customers (id integer PRIMARY KEY, name varchar(80) NOT NULL UNIQUE);
CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer_id integer NOT NULL,
  total integer NOT NULL CHECK (total >= 0),
  created_at timestamp NOT NULL,
  FOREIGN KEY (customer_id) REFERENCES customers (id)
);
CREATE INDEX orders_by_total ON orders (total);
INSERT INTO customers SELECT n, replace('@marker-#', '#', CAST(n AS char(3))) FROM numbers WHERE n <= 50;
INSERT INTO orders SELECT n, 1 + n % 50, n, CURRENT_TIMESTAMP FROM numbers;
DROP TABLE numbers;
