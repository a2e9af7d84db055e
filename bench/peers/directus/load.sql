create table authors (id serial primary key, name text);
create table pages (
  id serial primary key,
  parent int references pages,
  author int references authors,
  path text unique,
  title text,
  date timestamptz,
  category text,
  body text,
  status text not null default 'draft'
);
insert into authors table seed.authors;
insert into pages select *, 'published' from seed.pages;
create index on pages (parent, date desc);
create index on pages (category, date desc);

-- Registers the tables. With accountability 'all', every write keeps a revision.
insert into directus_collections (collection, versioning, accountability) values ('pages', true, 'all'), ('authors', false, 'all');
insert into directus_fields (collection, field, special)
  select 'pages', * from (values ('author', 'm2o'), ('parent', 'm2o'), ('children', 'o2m')) links;
insert into directus_relations (many_collection, many_field, one_collection, one_field)
  values ('pages', 'author', 'authors', null), ('pages', 'parent', 'pages', 'children');

-- The public policy, which belongs to no role and no user, may read authors and published pages.
insert into directus_permissions (collection, permissions, action, fields, policy)
  select rules.*, 'read', '*', policy
  from (values ('pages', '{"status": {"_eq": "published"}}'::json), ('authors', '{}')) rules
  cross join directus_access where role is null and "user" is null;
