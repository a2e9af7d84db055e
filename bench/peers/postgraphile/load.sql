create table authors (id int primary key, name text not null);
create table pages (
  id serial primary key,
  parent_id int,
  author_id int,
  path text not null unique,
  title text not null,
  date timestamptz not null,
  category text not null,
  body text not null
);
insert into authors table seed.authors;
insert into pages table seed.pages;
alter table pages add constraint parent foreign key (parent_id) references pages,
                  add constraint author foreign key (author_id) references authors;
comment on constraint parent on pages is E'@fieldName parent\n@foreignSimpleFieldName children';
comment on constraint author on pages is '@fieldName author';
create index on pages (parent_id, date desc);
create index on pages (category, date desc);
-- PostGraphile offers an order or a relation only where an index starts with its column.
create index on pages (date);
create index on pages (author_id);

-- '0' is the character after '/', so the range holds exactly the paths below the top.
create function subtree(top text) returns setof pages language sql stable
  as $$ select * from pages where path = top or (path >= top || '/' and path < top || '0') $$;

-- A trigger stands in for the versions that a CMS keeps.
create schema archive;
create table archive.versions (id bigserial primary key, page int not null, written timestamptz default now(), content jsonb);
create index on archive.versions (page, id);
create function archive.add_version() returns trigger language plpgsql as $$
begin
  insert into archive.versions (page, content) values (new.id, to_jsonb(new));
  return null;
end $$;
create trigger add_version after insert or update on pages for each row execute function archive.add_version();
