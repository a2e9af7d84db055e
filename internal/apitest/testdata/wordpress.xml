<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:excerpt="http://wordpress.org/export/1.2/excerpt/" xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:wp="http://wordpress.org/export/1.2/">
<channel>
<title>Allotment</title>
<link>https://example.org</link>
<language>de-DE</language>
<wp:wxr_version>1.2</wp:wxr_version>
<wp:author><wp:author_login>desk@example.org</wp:author_login><wp:author_email>desk@example.org</wp:author_email><wp:author_display_name>Editorial team</wp:author_display_name></wp:author>
<wp:category><wp:category_nicename>roots</wp:category_nicename><wp:category_parent>crops</wp:category_parent><wp:cat_name>Roots &amp;amp; tubers</wp:cat_name></wp:category>
<wp:category><wp:category_nicename>crops</wp:category_nicename><wp:cat_name>Crops</wp:cat_name></wp:category>
<item><title>Shed</title><wp:post_id>3</wp:post_id><wp:post_name>shed</wp:post_name><wp:status>publish</wp:status><wp:post_parent>2</wp:post_parent><wp:menu_order>2</wp:menu_order><wp:post_type>page</wp:post_type></item>
<item><title>Well</title><wp:post_id>4</wp:post_id><wp:post_name>well</wp:post_name><wp:status>publish</wp:status><wp:post_parent>2</wp:post_parent><wp:menu_order>1</wp:menu_order><wp:post_type>page</wp:post_type></item>
<item><title>Plot</title><wp:post_id>2</wp:post_id><wp:post_name>plot</wp:post_name><wp:status>publish</wp:status><wp:post_parent>0</wp:post_parent><wp:post_type>page</wp:post_type></item>
<item><title>Rota</title><wp:post_id>5</wp:post_id><wp:post_name>rota</wp:post_name><wp:status>private</wp:status><wp:post_type>page</wp:post_type></item>
<item><title>May</title><wp:post_id>6</wp:post_id><wp:post_name>may</wp:post_name><wp:status>publish</wp:status><wp:post_parent>5</wp:post_parent><wp:post_type>page</wp:post_type></item>
<item>
  <title>Möhren</title>
  <link>https://example.org/2020/05/m%c3%b6hren/</link>
  <dc:creator>desk@example.org</dc:creator>
  <content:encoded><![CDATA[<p>Sow thinly.</p>]]></content:encoded>
  <excerpt:encoded><![CDATA[Thinly]]></excerpt:encoded>
  <wp:post_id>7</wp:post_id>
  <wp:post_date>2020-05-31 09:00:00</wp:post_date>
  <wp:post_date_gmt>2020-05-31 07:00:00</wp:post_date_gmt>
  <wp:post_name>m%c3%b6hren</wp:post_name>
  <wp:status>publish</wp:status>
  <wp:post_type>post</wp:post_type>
  <category domain="category" nicename="roots">Roots</category>
  <wp:postmeta><wp:meta_key>_wp_old_slug</wp:meta_key><wp:meta_value>karotten</wp:meta_value></wp:postmeta>
  <wp:comment><wp:comment_author_email>reader@example.org</wp:comment_author_email></wp:comment>
</item>
<item><title>Gate code</title><wp:post_id>8</wp:post_id><wp:post_name>gate</wp:post_name><wp:status>publish</wp:status><wp:post_password>opensesame</wp:post_password><wp:post_type>post</wp:post_type><category domain="post_tag" nicename="locks">Locks</category></item>
<item><title>An idea</title><wp:post_id>9</wp:post_id><wp:post_date_gmt>0000-00-00 00:00:00</wp:post_date_gmt><wp:status>draft</wp:status><wp:post_type>post</wp:post_type></item>
<item><title>Key</title><wp:post_id>10</wp:post_id><wp:post_name>key</wp:post_name><wp:status>inherit</wp:status><wp:post_parent>8</wp:post_parent><wp:post_type>attachment</wp:post_type></item>
<item><title>Home</title><wp:post_id>11</wp:post_id><wp:status>publish</wp:status><wp:post_type>nav_menu_item</wp:post_type></item>
</channel>
</rss>
