create database Rental character set utf8mb4;
create database rental character set utf8mb4;
create database `it's; odd` character set utf8mb4;
create table rental.film (lower_case int);
create procedure rental.restock() select 1;
create table `it's; odd`.`in/out` (`say ``hi``` int, `größe` int, `__proto__` int);

use Rental;
create table Box (size int primary key);
create table box (weight int, unique key (weight));
create view Crate as select size from Box;
create view crate as select weight from box;

create table language (id tinyint unsigned auto_increment primary key, name char(20) not null);
create table film (
  id smallint unsigned not null auto_increment,
  title varchar(128) not null comment 'As on the <cover>, même en français',
  plot text,
  language_id tinyint unsigned not null,
  original_id tinyint unsigned,
  rate decimal(4, 2) not null default 4.99,
  rating enum('G', 'PG,13', 'it''s') default 'G',
  features set('Trailers', 'Deleted Scenes'),
  doubled decimal(6, 2) as (rate * 2) virtual,
  label varchar(200) as (concat(title, '''s')) stored,
  changed timestamp not null default current_timestamp on update current_timestamp,
  primary key (id),
  unique key by_title (title, language_id),
  fulltext key (plot),
  constraint spoken foreign key (language_id) references language (ID),
  constraint original foreign key (original_id) references language (id)
) comment 'VIEW';
create table shelf (aisle int, slot int, primary key (slot, aisle));
create table copy (
  film_id smallint unsigned,
  a int,
  s int,
  constraint stands_on foreign key (s, a) references shelf (slot, aisle)
);
create table rental.loan (box int, foreign key (box) references Rental.Box (size));

create table presets (
  none char(4),
  word char(4) default 'NULL',
  blank char(4) default '',
  awkward varchar(30) default 'it''s \\ a\nb',
  quoted varchar(9) default '''a''',
  computed varchar(30) default (concat('a', 'é日'))
);

create table payment (id int, `paid on` date) partition by range (year(`paid on`))
  subpartition by hash (id) subpartitions 2 (
    partition early values less than (2020) comment 'Closed',
    partition late values less than maxvalue);
create table spread (id int primary key) partition by key () partitions 3;

create view film_list as
  select f.id, group_concat(distinct concat(l.name, _utf8mb4' (from `a`.`b`)') order by l.name separator ', ') as spoken,
         cast(f.rate as char) as rate, f.id mod 2 as odd, f.title not regexp 'x' as plain,
         f.changed - interval '1:1' hour_minute as earlier, match (f.plot) against ('x') as score
  from film f left join language l on l.id = f.language_id
  where exists (select 1 from rental.film) group by f.id;
create view counted as
  with recursive film (n) as (select 1 union all select n + 1 from film where n < 3)
  select n, coalesce((select max(id) from film_list), 0) as most from film
  union select a, s from copy;
create table gone (a int);
create view orphan as select a from gone;
drop table gone;

create procedure restock(in film int, out `how many` varchar(3)) comment 'Counts copies' select 'it''s' into `how many`;
create function restock(film int) returns decimal(5, 2) deterministic return film;
create function shelf() returns int deterministic return 1;
