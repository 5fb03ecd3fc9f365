CREATE VIEW texts AS SELECT stack(8,
  'pier 42b', 'p%', '[0-9]+', '50%', '50\\%', '%$', 'a\\b', 'a\\b', '\\\\', 'a_b\nc', '_\\_%c', '^c',
  '', '%', '', 'Ærø', '_r_', '\\w', CAST(NULL AS string), '%', '.', 'tide', CAST(NULL AS string), CAST(NULL AS string)) AS (s, wildcards, regex);

SELECT s LIKE wildcards, s NOT LIKE wildcards, s LIKE '%', s LIKE '', s LIKE '%\\%', s LIKE 'a\\b', s LIKE '%\\', s LIKE 'a%c', s LIKE '___', 'pier' LIKE wildcards FROM texts;
SELECT s LIKE ANY ('p%', '%b'), s LIKE ALL ('p%', '%b'), s LIKE ANY ('t%', wildcards), s LIKE ALL ('x', wildcards), s LIKE ANY ('p%', NULL) FROM texts;
SELECT s RLIKE regex, s REGEXP '^[a-z]+$', s RLIKE '(?i)PIER', s RLIKE '(?<=4)2' FROM texts;
SELECT regexp_extract(s, '([a-z]+) ([0-9]+)'), regexp_extract(s, '([0-9])(x)?', 2), regexp_extract(s, '[0-9]+', 0), hex(regexp_replace(s, regex, '<$0>')) FROM texts;
SELECT split(s, regex), split(s, ''), split(s, ' '), split(s, '\\\\'), split(s, '(?=[0-9p])'), size(split(s, ',')) FROM texts;

SELECT regexp_replace('baaac', 'a*', '-'), regexp_replace('ab', '(a)(b)', '$21$10'), regexp_replace('ab', '(?<first>a)', concat('$', '{first}\\$')),
  regexp_replace('ab', '(x)?b', '[$1]'), regexp_replace('ab', 'x', '$'), regexp_replace(1200, '0+$', ''), regexp_extract('abc', 'x', 5);
SELECT split(',a,,', ','), split('a.b', '.'), split('a|b', '|'), split('a|b', '\\|'), split(10203, 0), 12 LIKE '1_', CAST('a' AS char(3)) LIKE 'a';
SELECT str_to_map(s), str_to_map(s, '[,&]', '[:=]')
FROM (SELECT stack(6, 'a:1,b:2', 'a:1,,b,a:2,', '', CAST(NULL AS string), 'k=v=w&x:y:z', ',,') AS (s)) pairs;
