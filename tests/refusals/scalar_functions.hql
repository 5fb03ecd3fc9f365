-- fails: wrong number of arguments for substr
SELECT substr('abc');
-- fails: argument 1 of concat must be string, not array<int>
SELECT concat(array(1), 'a');
-- fails: the length -1 is negative
SELECT lpad('a', -1, 'x');
-- fails: a string of over 256 MiB
SELECT repeat('abcd', 2000000000);
-- fails: US-ASCII lacks a character
SELECT encode('é', 'US-ASCII');
-- fails: unknown character set 'UTF-9'
SELECT decode(unhex('41'), 'UTF-9');
-- fails: the bytes are not valid UTF-8
SELECT decode(unhex('FF'), 'UTF-8');
-- fails: '(a)' has no group 2
SELECT regexp_extract('a', '(a)', 2);
-- fails: names no group
SELECT regexp_replace('a', 'a', '$1');
-- fails: %d cannot format the value 1.5
SELECT printf('%d', 1.5);
-- fails: the format wants at least 2 values
SELECT printf('%s %s', 1);
-- fails: printf's conversion %t is not supported
SELECT printf('%tY', 1L);
-- fails: is not a number pattern
SELECT format_number(1, '0.0.0');
-- fails: argument 1 of year must be a date, timestamp or string, not int
SELECT year(2024);
-- fails: does not name a day
SELECT CAST('2024-02' AS date FORMAT 'yyyy-mm');
-- fails: argument 2 of array must be compatible with boolean, not int
SELECT array(true, 1);
-- fails: map: a key is NULL
SELECT map(k, 1) FROM (SELECT explode(array('a', NULL)) k) keys;
-- fails: argument 1 of named_struct must be a constant
SELECT named_struct(k, 1) FROM (SELECT explode(array('a')) k) keys;
-- fails: has no field 'width'
SELECT sort_array_by(array(named_struct('length', 1)), 'width');
-- fails: the tag 2 is not between 0 and 1
SELECT create_union(2, 1, 'a');
-- fails: malformed XML
SELECT xpath_string('<a>', 'a');
-- fails: XML may nest 200 elements
SELECT xpath_string(concat(repeat('<a>', 100000), repeat('</a>', 100000)), 'a');
-- fails: an XPath may have
SELECT xpath_int('<a/>', concat(repeat('(', 100), '1', repeat(')', 100)));
-- fails: assertion failed
SELECT assert_true(1 > 2);
-- fails: writes a transactional table
SELECT surrogate_key();
-- fails: in_file: cannot read
SELECT in_file('a', '${tmp}/missing');
