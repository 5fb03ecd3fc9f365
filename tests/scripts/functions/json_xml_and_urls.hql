CREATE VIEW documents AS SELECT stack(9,
  '{"a": {"b": [1, 2.50, 1e3, -0, 12345678901234567890]}, "s": "tab\\t \\u00e6 \\q", "n": null, "t": true}',
  '{"a": [{"b": 1}, {"b": [2, 3]}, 4, {"c": 5}], "s": {"k": "\\"\\u0001/", "j": 1, "k": ["\\\\"]}}',
  '[{"a": 1}, [2, [3]], "x"]', '{"a": 1, "a": 2} trailing', '{"a": 01}', '{"a": 1,}', "{'a': 1}", '', CAST(NULL AS string)) AS (j);

SELECT get_json_object(j, '$'), get_json_object(j, '$.a'), get_json_object(j, '$.a.b'), get_json_object(j, '$.a.b[1]'), get_json_object(j, '$.a[*].b') FROM documents;
SELECT hex(get_json_object(j, '$.s')), get_json_object(j, '$.n'), get_json_object(j, '$.t'), get_json_object(j, '$[0].a'), get_json_object(j, '$.[1][*]'), get_json_object(j, '$[*][1][0]') FROM documents;
SELECT get_json_object('{"a b": 1, "ø": 2, "x": [7]}', path) FROM (SELECT stack(7, '$.a b', '$.ø', '$.x[*]', '$.x[1]', '$..x', 'x', '$x') AS (path)) paths;
SELECT t.* FROM documents LATERAL VIEW json_tuple(j, 'a', 'n', 't', 'a.b') t;
SELECT json_read('{"n": 1, "tags": ["a", null], "m": {"k": 1.5}, "d": "2024-02-29"}', 'struct<n:int,tags:array<string>,m:map<string,double>,d:date,more:string>'), json_read(' ', 'array<int>');

CREATE VIEW urls AS SELECT stack(10,
  'https://ann:pw@Example.org:8080/a/../b%20c?x=1&xy=2&y=#top', 'HTTP://h?x=a=b', 'http://[::1]:80/', 'file:/tmp/a', 'mailto:ann@example.org',
  ' http://h# ', 'http://h:port/', 's3://bucket/key', 'example.org/a', CAST(NULL AS string)) AS (url);
SELECT parse_url(url, 'PROTOCOL'), parse_url(url, 'AUTHORITY'), parse_url(url, 'USERINFO'), parse_url(url, 'HOST'), parse_url(url, 'PATH'), parse_url(url, 'QUERY'),
  parse_url(url, 'FILE'), parse_url(url, 'REF'), parse_url(url, 'QUERY', 'x'), parse_url(url, 'QUERY', 'y'), parse_url(url, 'host') FROM urls;
SELECT t.* FROM urls LATERAL VIEW parse_url_tuple(url, 'HOST', 'QUERY:xy', 'PORT') t;

CREATE VIEW pages AS SELECT stack(4,
  '<a><b id="1">10</b><b id="2">2.5<c>x</c></b><!--note--></a>', '<?xml version="1.0"?><a xmlns="urn:x"><b>1&amp;</b><b><![CDATA[<]]></b></a>',
  '<p:a><p:b>70000</p:b></p:a>', '<!DOCTYPE a [<!ENTITY e "7">]><a><b>&e;</b></a>') AS (x);
SELECT xpath(x, 'a/b/text()'), xpath(x, '//@id'), xpath(x, 'a/b'), xpath(x, '//comment()'), xpath_string(x, 'a/b[last()]'), xpath_string(x, 'p:a'), xpath_boolean(x, 'a/b = 10') FROM pages;
SELECT xpath_short(x, 'a/b'), xpath_int(x, 'a/b'), xpath_long(x, 'count(a/*)'), xpath_float(x, 'a/b div 4'), xpath_double(x, 'a/b * 2'), xpath_number(x, '1 div 0') FROM pages;
SELECT xpath_string('<a/>', '((('), xpath_string('', 'a'), xpath('<a/>', ''), xpath_string('<a>b</a>', 'concat(a, "-", 1 + 1)');
