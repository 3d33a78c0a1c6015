create table Artist (id integer primary key autoincrement, name nvarchar(120) not null unique, rate decimal(6, 2) default 4.5);
create table album (
  artist references ARTIST,
  producer constraint made_by references artist (ID),
  a, s,
  label references nowhere (id),
  title text default 'it''s',
  constraint "stands on" foreign key (s, a) references shelf
);
create table shelf (aisle text, slot, primary key (slot, aisle)) without rowid;
create table tagged (id int primary key, a, b) ;
create unique index whole on tagged (b, a);
create unique index some on tagged (a) where b;
create unique index lowered on tagged (a, lower(b));
create table derived (a int, twice int as ( (a) * 2 ), "la bel" text generated always as (a || ')') stored) strict;

create table "in/out ""x""" ("a b", "größe 📦", "__proto__");
create table "É" (upper);
create table "é" (lower);
create table sqliteX (kept);
create table pragma_table_info (decoy);
create table pragma_table_xinfo (decoy);

create virtual table notes using fts5 (body, title);
create virtual table boxes using rtree (id, low, high);

create view listed (who, what) as select name, title from artist join main.ALBUM on artist = id;
create view nested as
  with artist as (select 1 as n from "É")
  select n, (select count(*) from Listed) as total from artist, json_each('[]'), notes('word')
  where n in sqliteX;
create table gone (a);
create view orphan as select a from gone;
drop table gone;

insert into tagged values (1, 1, 1), (2, 2, 2);
analyze;

-- As an application with functions and modules of its own, or an older SQLite, would have left them.
pragma writable_schema = on;
insert into sqlite_master values
  ('table', 'vectors', 'vectors', 0, 'CREATE VIRTUAL TABLE vectors USING vec0(v float[4])'),
  ('view', 'scored', 'scored', 0, 'CREATE VIEW scored AS SELECT t.id, own_score(a) AS score, id FROM tagged t'),
  ('view', 'worded', 'worded', 0, 'CREATE VIEW worded AS SELECT id, "some text" AS word FROM tagged');
update sqlite_master set sql = 'CREATE TABLE sqliteX (kept default ''' || cast(x'e9' as text) || ''')' where name = 'sqliteX';
