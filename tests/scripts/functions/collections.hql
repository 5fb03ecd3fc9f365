CREATE VIEW arrays AS SELECT stack(4,
  array(3, 1, NULL, 3, 2), array(2, NULL, 5), 3, array(7), array(7, 7), 0,
  IF(false, array(0), NULL), array(1), 1, array(4, 5), IF(false, array(0), NULL), CAST(NULL AS int)) AS (a, b, n);

SELECT size(a), a[0], a[n], a[-1], array_contains(a, n), array_contains(a, 7), array(10, 20)[n] FROM arrays;
SELECT array_max(a), array_min(a), array_distinct(a), array_remove(a, n), array_slice(a, 1, 2), array_join(a, '+'), array_join(a, '', '?') FROM arrays;
SELECT array_union(a, b), array_intersect(a, b), array_except(a, b) FROM arrays;
SELECT sort_array(a) FROM arrays;
SELECT array(n, 1L), array(a, b), struct(n, a), named_struct('Count', n, 'rest', struct(b)), map('n', n, 'size', size(a), 'n', n + 1) FROM arrays;

CREATE VIEW maps AS SELECT stack(3, map('ebb', 1, 'flood', NULL), 'ebb', map('flood', 2), 'ebb', IF(false, map('', 0), NULL), CAST(NULL AS string)) AS (m, k);
SELECT size(m), m[k], m['flood'], map_keys(m), map_values(m), map('ebb', 'out')[k] FROM maps;

SELECT typeof(array()), typeof(array(NULL)), typeof(array(1, 1.5)), typeof(array(1, 'a')), typeof(map()), typeof(map(1, NULL)), typeof(struct(NULL)), size(NULL), array(), map();
SELECT map('1', 2)[1], map(1L, 2)[1], map(1.5D, 2)[1.5], map(DATE '2024-02-29', 2)[DATE '2024-02-29'], array_join(array(1.50, 2.0), 'x'), array_join(array(true), 'x');
SELECT sort_array(array('b', 'Ä', 'a', 'B')), sort_array(array(array(2), array(1, 5), array(1))), sort_array(array(struct(1, 'b'), struct(1, 'a'))), array_contains(array(array(1), array(2)), array(2));
SELECT sort_array_by(boats, 'length'), sort_array_by(boats, 'LENGTH', 'name', 'desc')
FROM (SELECT array(named_struct('name', 'Tern', 'length', 9), named_struct('name', 'Auk', 'length', 12), named_struct('name', 'Gull', 'length', 9)) boats) fleet;
SELECT u, extract_union(u), extract_union(array(u)), extract_union(named_struct('inner', u))
FROM (SELECT create_union(tag, 10, 'ten') u FROM (SELECT stack(2, 0, 1) AS (tag)) tags) unions;
SELECT extract_union(create_union(0, 10, 'ten'), 0);
SELECT sort_array(array(map('b', 1, 'a', 9), map('c', 1), map('a', 1, 'c', 6)));
SELECT array_join(array(array(1, NULL), NULL), '/', '?'), array_join(array(map('a', 1.50, 'b', NULL)), ''), array_join(array(struct(1, CAST('ab' AS binary), create_union(1, 1, 'a'))), '');
