insert into authors (id, name) table seed.authors;
insert into pages (id, parent_id, author_id, path, title, date, category, body, _status)
  select *, 'published' from seed.pages;
-- The API would have given each page a first version.
insert into _pages_v (parent_id, version_parent_id, version_author_id, version_path, version_title, version_date, version_category,
                      version_body, version__status, latest, version_created_at, version_updated_at)
  select *, 'published', true, now(), now() from seed.pages;
