/** An invented online shop, with some of everything that the connector reads. */
export const shopSchema = `
  create schema inventory;
  create schema reporting;
  comment on schema public is 'Customers and their orders';
  comment on schema inventory is 'What the shop sells, and where it is kept';
  comment on schema reporting is 'Views for dashboards';

  create type order_status as enum ('placed', 'paid', 'shipped', 'delivered', 'cancelled');
  create domain email as text check (value like '%_@_%');

  create table inventory.categories (
    id int generated always as identity primary key,
    parent_id int references inventory.categories,
    name varchar(80) not null unique
  );
  create table inventory.products (
    id bigint generated always as identity primary key,
    category_id int not null references inventory.categories,
    sku varchar(32) not null unique,
    name text not null,
    price numeric(10, 2) not null,
    tags text[] not null default '{}',
    discontinued_on date
  );
  comment on table inventory.products is 'Everything that is, or was, for sale';
  comment on column inventory.products.price is 'List price in euros, before tax';
  create table inventory.warehouses (
    code char(3) primary key,
    city text not null
  );
  create table inventory.stock (
    warehouse_code char(3) references inventory.warehouses,
    product_id bigint references inventory.products,
    on_hand int not null default 0,
    reserved int not null default 0,
    available int generated always as (on_hand - reserved) stored,
    primary key (warehouse_code, product_id)
  );
  comment on column inventory.stock.reserved is 'Units promised to orders that have not shipped';

  create table customers (
    id bigint generated always as identity primary key,
    email email not null unique,
    full_name text not null,
    accepts_marketing boolean not null default false,
    created_at timestamptz not null default now()
  );
  comment on table customers is 'One row for each account; guests get one at checkout';
  comment on column customers.email is 'Personal data: mask it outside production';
  create table addresses (
    id bigint generated always as identity primary key,
    customer_id bigint not null references customers,
    street text not null,
    postal_code varchar(12) not null,
    city text not null,
    country char(2) not null
  );
  comment on column addresses.country is 'ISO 3166-1 alpha-2';
  create table orders (
    id bigint generated always as identity primary key,
    customer_id bigint not null references customers,
    shipping_address_id bigint references addresses,
    status order_status not null default 'placed',
    placed_at timestamptz not null default now()
  );
  comment on table orders is 'A checkout. Its total is the sum of its lines';
  create table order_lines (
    order_id bigint references orders,
    line_number smallint,
    product_id bigint not null references inventory.products,
    quantity int not null,
    unit_price numeric(10, 2) not null,
    total numeric(12, 2) generated always as (quantity * unit_price) stored,
    primary key (order_id, line_number)
  );
  comment on column order_lines.unit_price is 'The price at checkout, which may differ from the list price';
  create table returns (
    id bigint generated always as identity primary key,
    order_id bigint not null,
    line_number smallint not null,
    reason text,
    foreign key (order_id, line_number) references order_lines
  );
  create table payments (
    order_id bigint not null references orders,
    paid_at timestamptz not null,
    amount numeric(12, 2) not null,
    provider_response jsonb
  ) partition by range (paid_at);
  comment on table payments is 'Captured payments; a refund is a negative amount';
  create table payments_2025 partition of payments for values from ('2025-01-01') to ('2026-01-01');
  create table payments_2026 partition of payments for values from ('2026-01-01') to ('2027-01-01');

  create view reporting.order_totals as
    select o.id as order_id, o.customer_id, o.placed_at, sum(l.total) as total
    from orders o join order_lines l on l.order_id = o.id
    where o.status <> 'cancelled'
    group by o.id;
  create view reporting.customer_value as
    select c.id as customer_id, c.full_name, count(t.order_id) as orders, sum(t.total) as spent
    from customers c left join reporting.order_totals t on t.customer_id = c.id
    group by c.id;
  create view reporting.low_stock as
    select p.sku, p.name, sum(s.available) as available
    from inventory.products p join inventory.stock s on s.product_id = p.id
    group by p.id
    having sum(s.available) < 10;
  create materialized view reporting.daily_revenue as
    select placed_at::date as day, sum(total) as revenue from reporting.order_totals group by 1;
  comment on materialized view reporting.daily_revenue is 'Refreshed each night';

  create function with_tax(net numeric, rate numeric default 0.2) returns numeric
    language sql immutable return round(net * (1 + rate), 2);
  create function orders_of(customer bigint) returns setof orders
    language sql stable as 'select * from orders where customer_id = customer';
  create procedure cancel_unpaid(older_than interval) language sql as $$
    update orders set status = 'cancelled' where status = 'placed' and placed_at < now() - older_than
  $$;

  insert into inventory.categories (name) values ('Kitchen'), ('Garden'), ('Tools');
  insert into inventory.products (category_id, sku, name, price)
    select 1 + n % 3, 'SKU-' || n, 'Product ' || n, 4.5 + n from generate_series(1, 120) n;
  insert into customers (email, full_name)
    select 'customer' || n || '@example.com', 'Customer ' || n from generate_series(1, 400) n;
  insert into orders (customer_id) select 1 + n % 400 from generate_series(1, 1500) n;
  insert into order_lines (order_id, line_number, product_id, quantity, unit_price)
    select 1 + n / 2, 1 + n % 2, 1 + n % 120, 1 + n % 3, 9.5 from generate_series(0, 2999) n`;
