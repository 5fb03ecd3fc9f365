CREATE VIEW texts AS SELECT stack(8,
  'harbour master', 3, 'ar', '', 1, '', '  Ærø  ferry ', -4, ' ', 'aaaa', 2, 'aa', 'a,b,,c', 0, ',',
  'x', 9, 'xyz', CAST(NULL AS string), 1, 'a', 'tide', CAST(NULL AS int), CAST(NULL AS string)) AS (s, n, part);

SELECT length(s), char_length(s), octet_length(s), upper(s), lower(s), initcap(s), reverse(s), ascii(s), quote(s) FROM texts;
SELECT concat('[', substr(s, n), '|', substr(s, n, 2), '|', substr(s, 2, n), ']'), substr(s, 0, 3), substr(s, 3), substr(s, -2), substr(s, 2, 0), substr(s, 20) FROM texts;
SELECT instr(s, part), instr(s, part, n), instr(s, part, 1, 2), instr(s, part, -1, 2), locate(part, s), locate(part, s, n), find_in_set(part, s), find_in_set('', s) FROM texts;
SELECT substring_index(s, 'a', 1), substring_index(s, 'ar', -1), substring_index(s, 'aa', 2), substring_index(s, ',', -2), substring_index(s, 'a', 0) FROM texts;
SELECT concat('[', trim(s), '|', ltrim(s), '|', rtrim(s), ']'), trim(s, part), ltrim(s, 'ah'), rtrim(s, 'cer') FROM texts;
SELECT lpad(s, abs(n), part), rpad(s, abs(n), part), lpad(s, 16, 'øx'), repeat(s, n), concat(space(n), '|') FROM texts;
SELECT replace(s, part, '-'), replace(s, 'a', ''), translate(s, 'aør', 'Äo'), translate(s, part, '12') FROM texts;
SELECT concat(s, n), concat_ws('/', s, part), concat_ws(part, s, 'z'), concat_ws('/', array(s, part), array(), 'z'), elt(n, s, part, 7), field(part, s, 'aa', part) FROM texts;
SELECT levenshtein(s, part), soundex(s), hex(s), base64(encode(s, 'UTF-8')), hex(encode(s, 'UTF-16')), hex(encode(s, 'UTF-16LE')), decode(encode(s, 'ISO-8859-1'), 'ISO-8859-1') FROM texts;

-- Other types convert to text.
SELECT concat(true, 1Y, 2.50, 1e10, DATE '2024-02-29', TIMESTAMP '2024-02-29 01:02:03.40'), lpad(42, 5, 0), substr(123456, 2, 3), reverse(120), upper(false), instr(12345, 34);
SELECT substr('abc', 2147483648L), substr('abc', 1L, 2L), substr('abc', -3), substr('abc', -4), substr('abc', 4), concat();

-- CHAR and VARCHAR keep their kind.
SELECT typeof(concat(c, c)), typeof(concat(c, v)), typeof(concat(v, 'x')), typeof(upper(c)), typeof(lower(v)), typeof(trim(c)),
  concat(concat(c, c), '|'), length(c), upper(v), concat_ws('-', array(c), c)
FROM (SELECT CAST('ab' AS char(4)) c, CAST('groß' AS varchar(4)) v) sized;

SELECT hex(concat(b, b)), hex(substr(b, 2, 2)), hex(substr(b, -1)), length(b), char_length(b), octet_length(b)
FROM (SELECT encode('Ærø', 'UTF-8') b) bytes;
SELECT hex(17), hex(-1), hex(1.5), hex(unhex('abc')), unhex('xy'), hex(unhex('')), bin(0), bin(-2), chr(65), chr(321), chr(200), chr(-1), chr(66.9), chr(32833);
SELECT hex(unbase64('YW Jj!ZA')), hex(unbase64('YQ==YQ==')), hex(unbase64('-_8')), hex(unbase64('Y')), decode(unhex('FFFE6100'), 'UTF-16'), decode(unhex('D6D0'), 'GBK');
SELECT soundex('Ashcraft'), soundex('Tymczak'), soundex('Pfister'), soundex('hw-pf'), soundex('12'), initcap('a\tb-c ßx'), field(1, 1L, 1), field(NULL, 1), elt('2', 'a', 3);
SELECT sentences('Cast off! It\'s 3.5 U.S. dollars. "Quoted" one. e.g. this. 4 more? $5 x_y a-b 5% ab1c 1,000.5x'), sentences(''), sentences('Où est-il ? Là.', 'fr', 'FR');
SELECT deserialize('plain', 'json-0.2');
