CREATE VIEW secrets AS SELECT stack(4, 'Pier-42 Ærø', 1234567, '', 0, 'sixteen bytes ok', -98, CAST(NULL AS string), CAST(NULL AS int)) AS (s, n);

SELECT hash(s), hash(s, n), murmur_hash(s), murmur_hash(n, s), hash(array(n), map('k', s), struct(n, s)), hash(NULL), crc32(s), md5(s), sha1(encode(s, 'UTF-16')), md5(n) FROM secrets;
SELECT sha2(s, 0), sha2(s, 384), sha2(s, 512), sha2(s, 100), mask_hash(s), mask_hash(n) FROM secrets;
SELECT hex(aes_encrypt(s, '0123456789abcdef')), hex(aes_encrypt(s, repeat('k', 24))), aes_encrypt(s, 'short'),
  decode(aes_decrypt(aes_encrypt(s, repeat('k', 32)), repeat('k', 32)), 'UTF-8'), hex(aes_decrypt(aes_encrypt(s, repeat('k', 16)), repeat('j', 16))) FROM secrets;
SELECT mask(s), mask(s, 'U', -1, '#', '*'), mask_first_n(s), mask_last_n(s, 2), mask_show_first_n(s, 3, 'U'), mask_show_last_n(s, 30), mask_first_n(s, -1) FROM secrets;
SELECT mask(n), mask(n, 'X', 'x', 'n', -1, 7), mask_first_n(n, 2), mask_last_n(CAST(n AS bigint), 2), mask_show_first_n(n, 1), mask_show_last_n(CAST(n AS smallint), 1), mask(CAST(n AS tinyint), -1, -1, -1, -1, 9) FROM secrets;
SELECT mask(d), mask(d, -1, -1, -1, -1, -1, -1, 5, 1999), mask_last_n(d, 1, -1, -1, -1, -1, -1, 40, -1, -1), mask(1.5), mask(true), trim(mask(c, 'X', 'x', 'n', 'o')), typeof(mask(c))
FROM (SELECT DATE '2024-02-28' d, CAST('aB' AS char(4)) c) others;
SET hive.masking.algo=sha512;
SELECT mask_hash('pier');

SELECT current_catalog(), current_database(), current_schema(), logged_in_user(), substr(version(), 1, 7), assert_true(1), array_contains(current_groups(), '');
SELECT count(DISTINCT id), max(length(id)) FROM (SELECT uuid() id FROM secrets) ids;
SELECT in_file(line, '${data}/book_titles.csv') FROM (SELECT stack(3, 'no such line', '1,"Salt, Smoke and Rope",12.50', CAST(NULL AS string)) AS (line)) lines_to_find;
