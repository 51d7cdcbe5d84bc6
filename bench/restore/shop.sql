-- A shop for PostgreSQL and MySQL. Each brings `digest`, and the table `numbers`, which holds 1 to @count.
CREATE TABLE customers (id integer PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, name varchar(80) NOT NULL);
CREATE TABLE orders (
  id integer PRIMARY KEY,
  customer_id integer NOT NULL,
  reference varchar(32) NOT NULL UNIQUE,
  total numeric(10, 2) NOT NULL CHECK (total >= 0)
);
CREATE TABLE items (id integer PRIMARY KEY, order_id integer NOT NULL, sku varchar(12) NOT NULL, note varchar(80) NOT NULL);

INSERT INTO customers
  SELECT n, concat(left(digest(concat('e', n)), 16), '@example.com'), digest(concat('n', n)) FROM numbers WHERE n * 20 <= @count;
INSERT INTO orders
  SELECT n, 1 + (n * 31) % (@count / 20), digest(concat('r', n)), n % 500 + 0.99 FROM numbers WHERE n * 2 <= @count;
INSERT INTO items
  SELECT n, 1 + (n * 7) % (@count / 2), left(digest(concat('s', n % 5000)), 12), concat('Packed as ', digest(concat('i', n))) FROM numbers;
DROP TABLE numbers;
DROP FUNCTION digest;

CREATE INDEX orders_by_customer ON orders (customer_id);
CREATE INDEX items_by_order ON items (order_id);
CREATE INDEX items_by_sku ON items (sku);
ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (id);
ALTER TABLE items ADD FOREIGN KEY (order_id) REFERENCES orders (id);
