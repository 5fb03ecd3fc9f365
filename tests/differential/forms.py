"""The shapes of well-typed expressions, by the family of their result.

In a shape, `{family}` is an argument and `<a|b>` is a choice. A family is one that `values.py` gives to columns, or a
union of those. Functions that depend on the session or on chance are left out.
"""

from __future__ import annotations

UNIONS = {
    "int": ["small", "integer"],
    "exact": ["small", "integer", "decimal"],
    "numeric": ["small", "integer", "decimal", "real"],
    "number": ["small", "integer", "decimal", "decimal", "real", "numeral"],
    "string": ["text", "text", "numeral", "timetext"],
    "time": ["date", "timestamp"],
    "when": ["date", "timestamp", "timetext"],
    "scalar": ["small", "integer", "decimal", "real", "text", "numeral", "date", "timestamp", "boolean"],
    "list": ["ints", "words"],
}

_COMPARE = "<=|==|!=|‹|‹=|›|›=|‹=›>"
_DECIMAL = "decimal<(5,2)|(10,0)|(38,18)|(3,3)|(20,5)>"
_PATTERN = r"<'a'|'^a.*'|'[a-z]+'|'(.)(.)'|'\\d+'|','|''|'l+¦b$'>"
_DATE_PATTERN = "<'yyyy-MM-dd'|'yyyyMMddHHmmss'|'EEE, d MMM yy'|'HH:mm:ss.SSS'|'D'|'yyyy-MM-dd HH:mm:ss'>"
_ZONE = "<'UTC'|'America/Los_Angeles'|'Asia/Kolkata'|'GMT+8'>"
_JSON = "concat('[1,\"', {string}, '\",[2.50,null]]')"
_XML = "concat('‹a›‹b›', nvl({numeral}, ''), '‹/b›‹b›2‹/b›‹/a›')"


def _choices(family: str) -> list[str]:
    slot = f"{{{family}}}"
    return [
        f"if({{boolean}}, {slot}, <{slot}|NULL>)",
        f"<coalesce|nvl|nullif|greatest|least>({slot}, {slot})",
        f"CASE WHEN {{boolean}} THEN {slot} WHEN {{boolean}} THEN {slot} <|ELSE {slot}> END",
        f"CASE {{int}} WHEN <0|1|{{small}}> THEN {slot} ELSE {slot} END",
    ]


SHAPES = {
    "small": [
        "<length|char_length|octet_length>({text})",
        "size(<{list}|{map}>)",
        "<instr|locate|find_in_set|levenshtein>({string}, {string})",
        "field({string}, {string}, {string})",
        "<quarter|month|weekofyear|day|dayofweek|hour|minute|second>({when})",
        "width_bucket({numeric}, <0|-1.5|10>, <5|100D>, <1|4>)",
        "CAST(<{number}|{boolean}> AS tinyint)",
        "sign({decimal})",
        "{ints}[<0|1|{small}>]",
        "{map}[{text}]",
        "<array_max|array_min>({ints})",
    ],
    "integer": [
        "({int} <+|-|*|%|DIV|&|¦|^> {int})",
        "<pmod|mod>({int}, {int})",
        "<abs|negative|positive|factorial|~>({int})",
        "<shiftleft|shiftright|shiftrightunsigned>({int}, {small})",
        "<round|bround>({int}, <-1|-2|0|{small}>)",
        "<floor|ceil>(<{real}|{numeral}|{small}>)",
        "CAST(<{number}|{text}|{boolean}> AS <smallint|int|bigint>)",
        "<hash|murmur_hash>(<{scalar}|{list}|{map}|{binary}><|, {scalar}>)",
        "<ascii|crc32>({text})",
        "locate({string}, {string}, {small})",
        "<year|unix_timestamp|to_unix_timestamp>({when})",
        "datediff({when}, {when})",
        "<mask|mask_first_n|mask_show_last_n>({int})",
        f"xpath_<short|int|long>({_XML}, '<sum(a/b)|a/b>')",
        *_choices("int"),
    ],
    "real": [
        "({number} <+|-|*|/|%> <{real}|{numeral}>)",
        "(<{real}|{numeral}> <+|-|*|/|%> {number})",
        "({int} / {int})",
        "<sqrt|cbrt|exp|ln|log|log2|log10|sin|cos|tan|asin|acos|atan|sinh|cosh|tanh|degrees|radians>({number})",
        "<power|log|pmod>({real}, {number})",
        "<abs|sign|negative|round|bround>(<{real}|{numeral}>)",
        "<round|bround|trunc>({real}, <0|1|2|-1|7>)",
        "CAST(<{number}|{text}|{boolean}> AS <float|double>)",
        "months_between({when}, {when})",
        f"xpath_<float|double>({_XML}, '<sum(a/b)|a/b>')",
        *_choices("numeric"),
    ],
    "decimal": [
        "({decimal} <+|-|*|/|%> {exact})",
        "({exact} <+|-|*|/|%> {decimal})",
        "pmod({decimal}, {exact})",
        "<abs|negative|round|bround|floor|ceil>({decimal})",
        "<round|bround|trunc>({decimal}, <0|1|3|-1|-3>)",
        f"CAST(<{{number}}|{{number}}|{{boolean}}> AS {_DECIMAL})",
        *_choices("exact"),
    ],
    "text": [
        "<upper|lower|initcap|reverse|trim|ltrim|rtrim|quote|soundex|hex|md5|sha1|mask|mask_hash>({string})",
        "<mask_first_n|mask_last_n|mask_show_first_n|mask_show_last_n>({text}, <1|2>)",
        "concat({scalar}, {scalar})",
        "({string} ¦¦ {string})",
        "concat_ws({text}, <{string}|{words}>, {string})",
        "substr({string}, {small}<|, {small}>)",
        "substring_index({string}, <','|' '|{text}>, {small})",
        "<lpad|rpad>(<{string}|{int}>, {small}, {text})",
        "repeat({text}, {small})",
        "concat('[', space({small}), chr(65 + abs({small}) % 26))",
        "<replace|translate>({string}, {text}, {text})",
        f"regexp_replace({{string}}, {_PATTERN}, <'-'|''|'[$0]'>)",
        f"regexp_extract({{string}}, {_PATTERN}, 0)",
        "elt({small}, {string}, {scalar})",
        "CAST(<{scalar}|{binary}> AS <string|varchar(3)|char(5)>)",
        "<bin|hex>({int})",
        "conv(<{numeral}|{int}>, <10|16|2>, <2|16|-10|36>)",
        "format_number({numeric}, <0|2|5|'#,##0.0#'>)",
        "printf(<'%d'|'%05d'|'%x'>, {int})",
        "printf(<'%s'|'%8s'|'%.2s'>, {scalar})",
        "printf(<'%f'|'%.2f'|'%e'>, {real})",
        "<base64|hex>(<{binary}|aes_encrypt({binary}, '0123456789abcdef')|unhex({numeral})>)",
        "sha2({text}, <256|512>)",
        "decode({binary}, 'UTF-8')",
        f"date_format({{when}}, {_DATE_PATTERN})",
        "array_join({list}, <','|''><|, '?'>)",
        "{words}[{small}]",
        f"get_json_object({_JSON}, '$<[1]|[2]|[2][0]|[*]|.a>')",
        f"xpath_string({_XML}, 'a/b<|[2]>')",
        "parse_url(concat('http://h.org/p?k=', {numeral}, '#r'), <'HOST'|'PATH'|'QUERY'|'REF'|'QUERY', 'k'>)",
        "named_struct('a', {string}, 'b', {scalar}).a",
        *_choices("string"),
        "<coalesce|nvl>({string}, <{numeric}|{time}>)",
    ],
    "numeral": ["CAST({numeric} AS string)"],
    "timetext": [
        "CAST({time} AS string)",
        f"from_unixtime(<{{small}}|1700000000><|, {_DATE_PATTERN}>)",
        "add_months({when}, {small})",
        "last_day({when})",
        "next_day({when}, <'MO'|'sunday'>)",
        "trunc({when}, <'MM'|'YEAR'|'Q'>)",
    ],
    "binary": ["CAST({string} AS binary)", "encode({string}, 'UTF-8')", "unbase64(base64({binary}))"],
    "boolean": [
        *(f"({{{left}}} {_COMPARE} {{{right}}})" for left, right in [("number", "numeric"), ("numeric", "numeric")]),
        *(f"({{{left}}} {_COMPARE} {{{right}}})" for left, right in [("string", "string"), ("time", "when")]),
        *(f"({{{family}}} <|NOT> IN ({{{family}}}, <{{{family}}}|NULL>))" for family in ["exact", "string", "time"]),
        *(f"({{{family}}} <|NOT> BETWEEN {{{family}}} AND {{{family}}})" for family in ["numeric", "string", "time"]),
        "({boolean} <AND|OR|=|‹> {boolean})",
        "(NOT {boolean})",
        "({boolean} IS <|NOT> <TRUE|FALSE>)",
        "(<{scalar}|{list}|{map}> IS <|NOT> NULL)",
        "({string} <|NOT> LIKE <'a%'|'%b_c'|'_'|'%'|{text}>)",
        "({string} LIKE <ANY|ALL> ('a%', '%b%'))",
        f"({{string}} RLIKE {_PATTERN})",
        "array_contains(<{ints}, CAST({small} AS int)|{words}, CAST({text} AS string)>)",
        "(<{ints} = {ints}|{words} = {words}|{map} = {map}>)",
        "CAST(<{number}|{text}> AS boolean)",
        *_choices("boolean"),
    ],
    "date": [
        "CAST({when} AS date)",
        "to_date({when})",
        "<date_add|date_sub>({when}, {small})",
        "({date} <+|-> INTERVAL <'1' MONTH|'1-1' YEAR TO MONTH|({small}) YEAR>)",
        *_choices("date"),
    ],
    "timestamp": [
        "CAST({when} AS timestamp)",
        "({time} <+|-> INTERVAL <'1' DAY|'90' MINUTE|'1.5' SECOND|'1 2:3:4.5' DAY TO SECOND|({small}) HOUR>)",
        "({timestamp} <+|-> <INTERVAL '13' MONTH|({time} - {time})>)",
        f"<from_utc_timestamp|to_utc_timestamp>({{when}}, {_ZONE})",
        "floor({timestamp} TO <YEAR|QUARTER|MONTH|WEEK|DAY|HOUR|MINUTE|SECOND>)",
        *_choices("time"),
    ],
    "ints": [
        "array(CAST({small} AS int), CAST({int} AS int))",
        "<sort_array|array_distinct>({ints})",
        "array_<union|intersect|except>({ints}, {ints})",
        "array_remove({ints}, 1)",
        "array_slice({ints}, <0|1>, <1|2>)",
        "map_values({map})",
    ],
    "words": [
        f"split({{string}}, {_PATTERN})",
        "array(CAST({string} AS string), {scalar})",
        "<sort_array|array_distinct>({words})",
        "map_keys(<{map}|str_to_map({text})>)",
        f"xpath({_XML}, 'a/b/text()')",
    ],
    "map": ["map(nvl(CAST({text} AS string), 'k'), CAST({small} AS int))"],
}

# The characters that shapes use for choices have stand-ins.
STAND_INS = str.maketrans("‹›¦", "<>|")
