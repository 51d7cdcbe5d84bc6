-- A shop for PostgreSQL and MySQL. Each brings `digest`, `moment` and the table `numbers`, which holds 1 to @count.
CREATE TABLE customers (id integer NOT NULL, email varchar(80) NOT NULL, name varchar(80) NOT NULL);
CREATE TABLE orders (
  id integer NOT NULL,
  customer_id integer NOT NULL,
  reference varchar(32) NOT NULL,
  total numeric(10, 2) NOT NULL CHECK (total >= 0),
  created_at timestamp NOT NULL
);
CREATE TABLE items (
  id integer NOT NULL,
  order_id integer NOT NULL,
  sku varchar(12) NOT NULL,
  parcel varchar(32) NOT NULL,
  price numeric(10, 2) NOT NULL,
  shipped_at timestamp NOT NULL
);

INSERT INTO customers
  SELECT n, concat(left(digest(concat('e', n)), 16), '@example.com'), digest(concat('n', n))
  FROM numbers WHERE n * 20 <= @count;
INSERT INTO orders
  SELECT n, 1 + (n * 31) % (@count / 20), digest(concat('r', n)), n % 500 + 0.99, moment(n * 2)
  FROM numbers WHERE n * 2 <= @count;
INSERT INTO items
  SELECT n, 1 + (n * 7) % (@count / 2), left(digest(concat('s', n % 5000)), 12), left(digest(concat('p', n)), 16),
    n % 90 + 0.5, moment(n + n % 977)
  FROM numbers;
DROP TABLE numbers;
DROP FUNCTION digest;
DROP FUNCTION moment;

ALTER TABLE customers ADD PRIMARY KEY (id), ADD UNIQUE (email);
ALTER TABLE orders ADD PRIMARY KEY (id), ADD UNIQUE (reference);
ALTER TABLE items ADD PRIMARY KEY (id);
CREATE INDEX customers_by_name ON customers (name);
CREATE INDEX orders_by_customer ON orders (customer_id, created_at);
CREATE INDEX orders_by_time ON orders (created_at);
CREATE INDEX orders_by_total ON orders (total);
CREATE INDEX items_by_order ON items (order_id);
CREATE INDEX items_by_sku ON items (sku, shipped_at);
CREATE INDEX items_by_parcel ON items (parcel);
CREATE INDEX items_by_time ON items (shipped_at);
ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (id);
ALTER TABLE items ADD FOREIGN KEY (order_id) REFERENCES orders (id);
