-- A document is two rows, a draft and a published one, and each links to rows of its own kind.
create view seed.rows as
  select 2 * id + shift as row_id, 2 * parent + shift as parent_row, published_at, pages.*
  from seed.pages cross join (values (-1, null), (0, now())) kinds (shift, published_at)
  order by row_id;

insert into authors (id, name, document_id, created_at, updated_at, published_at)
  select id, name, 'author' || id, now(), now(), now() from seed.authors;
insert into pages (id, document_id, published_at, created_at, updated_at, path, title, date, category, body)
  select row_id, 'page' || id, published_at, now(), now(), path, title, date at time zone 'UTC', category, body from seed.rows;
insert into pages_author_lnk (page_id, author_id) select row_id, author from seed.rows;
insert into pages_parent_lnk (page_id, inv_page_id, page_ord)
  select row_id, parent_row, rank() over (partition by parent_row order by row_id) from seed.rows
  where parent is not null order by row_id;

-- The parent is in a link table, so no index can hold it together with the date.
create index on pages (path);
create index on pages (category, date desc) where published_at is not null;
