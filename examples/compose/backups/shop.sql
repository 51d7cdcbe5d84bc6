--
-- PostgreSQL database dump
--

SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;

CREATE TABLE public.products (
    id integer NOT NULL,
    name text NOT NULL
);

CREATE TABLE public.orders (
    id integer NOT NULL,
    product_id integer NOT NULL,
    total numeric(10,2) NOT NULL
);

COPY public.products (id, name) FROM stdin;
1	Kettle
2	Teapot
3	Mug
\.

COPY public.orders (id, product_id, total) FROM stdin;
1	1	34.90
2	3	12.00
3	2	27.50
4	3	6.00
5	1	69.80
\.

ALTER TABLE ONLY public.products
    ADD CONSTRAINT products_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_product_id_fkey FOREIGN KEY (product_id) REFERENCES public.products(id);

--
-- PostgreSQL database dump complete
--

