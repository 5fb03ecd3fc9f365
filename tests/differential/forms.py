"""The shapes of well-typed expressions, by the family of their result.

In a shape, `{family}` is an argument and `<a|b>` is a choice. A family is one that `values.py` gives to columns and
constants, or a union of those.
"""

from __future__ import annotations

# The functions that no shape calls by name.
LEFT_OUT = {
    "they depend on the session, on chance or on files": """current_catalog current_database current_date
        current_groups current_schema current_timestamp current_user logged_in_user version uuid rand surrogate_key
        in_file""",
    "they call Java": "reflect reflect2 java_method",
    "they estimate": "approx_distinct histogram_numeric ngrams context_ngrams",
    "they are Hive's own helpers": "deserialize replicate_rows",
    "they have a syntax of their own": "cast_format index likeall likeany is_not_distinct_from",
}

UNIONS = {
    "int": ["small", "integer"],
    "exact": ["small", "integer", "decimal"],
    "numeric": ["small", "integer", "decimal", "real"],
    "number": ["small", "integer", "decimal", "decimal", "real", "numeral"],
    "string": ["text", "text", "numeral", "timetext"],
    "time": ["date", "timestamp"],
    "when": ["date", "timestamp", "timetext"],
    "scalar": ["small", "integer", "decimal", "real", "text", "numeral", "date", "timestamp", "boolean"],
    "list": ["ints", "words", "reals"],
}

# The characters that shapes use for choices have stand-ins.
STAND_INS = str.maketrans("‹›¦", "<>|")

_COMPARE = "<=|==|!=|‹›|‹|‹=|›|›=|‹=›|IS DISTINCT FROM>"
_DECIMAL = "decimal<(5,2)|(10,0)|(38,18)|(3,3)|(20,5)>"
_PATTERN = r"<'a'|'^a.*'|'[a-z]+'|'(.)(.)'|'\\d+'|','|''|'l+¦b$'|'\\s*'|'\\W'|'(?i)A\\b'>"
_DATE_PATTERN = "<'yyyy-MM-dd'|'yyyyMMddHHmmss'|'EEE, d MMM yy'|'HH:mm:ss.SSS'|'D'|'yyyy-MM-dd HH:mm:ss'|'YYYY-ww h a'|"
_DATE_PATTERN += "'yyyyMMdd'|'yyyy-M-d'|'yyyy/MM/dd'|'yyyy-MM-dd HH:mm'|'yyyy-MM'|'MMMM EEEE u W k K z'>"
_SQL_PATTERN = "<'yyyy-mm-dd'|'yyyy-mm-dd hh24:mi:ss'|'yyyy-mm-dd hh24:mi:ss.ff'|'dd mon rr hh12 am'|'iyyy-iw-id'>"
_ZONE = "<'UTC'|'America/Los_Angeles'|'Asia/Kolkata'|'GMT+8'|'PST'>"
_JSON = "concat('[1,\"', {string}, '\",[2.50,null]]')"
_XML = "concat('‹a›‹b›', nvl({numeral}, ''), '‹/b›‹b›2‹/b›‹/a›')"
_KEY = "'0123456789abcdef'"
# A length, which must stay small.
_COUNT = "<n|ti|3|0>"


def _choices(family: str) -> list[str]:
    slot = f"{{{family}}}"
    return [
        f"if({{boolean}}, {slot}, <{slot}|NULL>)",
        f"<coalesce|nvl|nullif|greatest|least>({slot}, {slot})",
        f"CASE WHEN {{boolean}} THEN {slot} WHEN {{boolean}} THEN {slot}<| ELSE {slot}> END",
        f"CASE {{int}} WHEN <0|1|{{small}}> THEN {slot} ELSE {slot} END",
    ]


SHAPES = {
    "small": [
        "<length|char_length|character_length|octet_length>({text})",
        "size(<{list}|{map}>)",
        "<instr|locate|position|find_in_set|levenshtein>({string}, {string})",
        "field({string}, {string}, {string})",
        "<quarter|month|weekofyear|day|dayofmonth|dayofweek|hour|minute|second>({when})",
        "<month({months})|hour({duration})|second({duration})>",
        "width_bucket({numeric}, <0|-1.5|10>, <5|100D>, <1|4>)",
        "CAST(<{number}|{boolean}> AS tinyint)",
        "sign({decimal})",
        "<{ints}[<0|1|{small}>]|{map}[{text}]|{struct}.a>",
        "<array_max|array_min>({ints})",
    ],
    "integer": [
        "({int} <+|-|*|%|DIV|&|¦|^> {int})",
        "<pmod|mod>({int}, {int})",
        "<abs|negative|positive|factorial|~>({int})",
        "<shiftleft|shiftright|shiftrightunsigned>({int}, {small})",
        "<round|bround>({int}, <-1|-2|0|n>)",
        "<floor|ceil|ceiling>(<{real}|{numeral}|{int}>)",
        "CAST(<{number}|{text}|{boolean}> AS <smallint|int|bigint>)",
        "<hash|murmur_hash>(<{scalar}|{list}|{map}|{binary}><|, {scalar}>)",
        "<ascii|crc32>({text})",
        "<locate|instr>({string}, {string}, {small})",
        "<year|unix_timestamp|to_unix_timestamp>({when})",
        f"<unix_timestamp|to_unix_timestamp>({{timetext}}, {_DATE_PATTERN})",
        "to_epoch_milli(<{timestamp}|{instant}>)",
        "datediff({when}, {when})",
        "<mask|mask_first_n|mask_show_last_n>({int})",
        f"<xpath_short|xpath_int|xpath_long>({_XML}, '<sum(a/b)|a/b>')",
        *_choices("int"),
    ],
    "real": [
        "({number} <+|-|*|/|%> <{real}|{numeral}>)",
        "(<{real}|{numeral}> <+|-|*|/|%> {number})",
        "({int} / {int})",
        "<sqrt|cbrt|exp|ln|log|log2|log10|sin|cos|tan|asin|acos|atan|sinh|cosh|tanh|degrees|radians>({number})",
        "<power|pow|log|pmod>(<{real}|e()|pi()>, {number})",
        "<abs|sign|negative|positive|round|bround>(<{real}|{numeral}>)",
        "<round|bround|trunc>({real}, <0|1|2|-1|7|n>)",
        "CAST(<{number}|{text}|{boolean}> AS <float|double>)",
        "months_between({when}, {when}<||, false>)",
        f"<xpath_float|xpath_double|xpath_number>({_XML}, '<sum(a/b)|a/b>')",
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
        "<upper|ucase|lower|lcase|initcap|reverse|trim|ltrim|rtrim|quote|soundex>({string})",
        "<hex|md5|sha|sha1|mask|mask_hash>({string})",
        "<trim|ltrim|rtrim>({string}, {text})",
        "<mask_first_n|mask_last_n|mask_show_first_n|mask_show_last_n>({text}, <1|2>)",
        "concat({scalar}, {scalar})",
        "({string} ¦¦ {string})",
        "concat_ws({text}, <{string}|{words}>, {string})",
        "<substr|substring|mid>({string}, {small}<|, {small}>)",
        "substring_index({string}, <','|' '|{text}>, {small})",
        f"<lpad|rpad>(<{{string}}|{{int}}>, <abs(n)|7|{_COUNT}>, {{text}})",
        f"<repeat({{text}}, {_COUNT})|space({_COUNT})|chr({{numeric}})>",
        "<replace|translate>({string}, {text}, {text})",
        f"regexp_replace({{string}}, {_PATTERN}, <'-'|''|'[$0]'>)",
        f"regexp_extract({{string}}, {_PATTERN}, 0)",
        "elt({small}, {string}, {scalar})",
        "CAST(<{scalar}|{scalar}|{binary}|{instant}|{months}|{duration}> AS <string|varchar(3)|char(5)>)",
        "<bin|hex>({int})",
        "conv(<{numeral}|{int}>, <10|16|2>, <2|16|-10|36>)",
        "format_number({numeric}, <0|2|5|'#,##0.0#'|'#.##'|'000'|'0.0%'|'0.00E0'>)",
        "printf(<'%d'|'%05d'|'%x'|'%,d'|'%+o'|'%-6d.'|'%(d'>, {int})",
        "printf(<'%s'|'%8s'|'%.2s'>, {scalar})",
        "printf(<'%f'|'%.2f'|'%e'|'%,.0f'|'%g'|'%08.3f'>, <{real}|{decimal}>)",
        f"<base64|hex>(<{{binary}}|aes_encrypt({{binary}}, {_KEY})|unhex({{numeral}})|unbase64({{string}})>)",
        "sha2({text}, <256|512>)",
        "decode({binary}, <'UTF-8'|'ISO-8859-1'>)",
        f"date_format({{when}}, {_DATE_PATTERN})",
        f"CAST({{time}} AS string FORMAT {_SQL_PATTERN})",
        "array_join({list}, <','|''><|, '?'>)",
        "<{words}[{small}]|{struct}.b|typeof({scalar})>",
        f"get_json_object({_JSON}, '$<[1]|[2]|[2][0]|[*]|.a>')",
        f"xpath_string({_XML}, 'a/b<|[2]>')",
        "parse_url(concat('http://h.org/p?k=', {numeral}, '#r'), <'HOST'|'PATH'|'QUERY'|'REF'|'QUERY', 'k'>)",
        *_choices("string"),
        "<coalesce|nvl>({string}, <{numeric}|{time}>)",
    ],
    "numeral": ["CAST({numeric} AS string)"],
    "timetext": [
        "CAST({time} AS string)",
        f"from_unixtime(<{{int}}|1700000000><|, {_DATE_PATTERN}>)",
        "add_months({when}, {small}<||, 'yyyy-MM-dd HH:mm'>)",
        "last_day({when})",
        "next_day({when}, <'MO'|'sunday'>)",
        "trunc({when}, <'MM'|'YEAR'|'Q'>)",
    ],
    "binary": [
        "CAST({string} AS binary)",
        "encode({string}, <'UTF-8'|'UTF-16'>)",
        "unbase64(base64({binary}))",
        f"aes_decrypt(aes_encrypt({{binary}}, {_KEY}), {_KEY})",
    ],
    "boolean": [
        *(f"({{{left}}} {_COMPARE} {{{right}}})" for left, right in [("number", "numeric"), ("numeric", "numeric")]),
        *(f"({{{left}}} {_COMPARE} {{{right}}})" for left, right in [("string", "string"), ("time", "when")]),
        *(f"({{{family}}} <|NOT >IN ({{{family}}}, <{{{family}}}|NULL>))" for family in ["exact", "string", "time"]),
        *(f"({{{family}}} <|NOT >BETWEEN {{{family}}} AND {{{family}}})" for family in ["numeric", "string", "time"]),
        "({NUMERIC} <|NOT >IN (<1|1.0|'1'|0.1|2.5D>, <0|-1|'x'|100.1|4000000000>))",
        "({STRING} <|NOT >IN (<'a'|'ab'|'ab '|1>, <''|'007'|'hello world'|1.5>))",
        "({boolean} <AND|OR|=|‹> {boolean})",
        "(<NOT|!> {boolean})",
        "<istrue|isfalse|isnottrue|isnotfalse>({boolean})",
        "<isnull|isnotnull>(<{scalar}|{list}|{map}>)",
        "({string} <|NOT >LIKE <'a%'|'%b_c'|'_'|'%'|{text}>)",
        "({string} LIKE <ANY|ALL> ('a%', '%b%'))",
        f"({{string}} <RLIKE|REGEXP> {_PATTERN})",
        "array_contains(<{ints}, CAST({small} AS int)|{words}, CAST({text} AS string)>)",
        "(<{ints} = {ints}|{words} = {words}|{map} = {map}|{struct} = {struct}|{duration} ‹ {duration}>)",
        "CAST(<{number}|{text}> AS boolean)",
        f"<xpath_boolean({_XML}, 'a/b › 2')|isnull(assert_true(id ›= 0))>",
        *_choices("boolean"),
    ],
    "date": [
        "CAST(<{when}|{instant}> AS date)",
        "to_date({when})",
        "<date_add|date_sub>({when}, {small})",
        "({date} <+|-> {months})",
        "<mask({date}, 'X', 'x', 'n', -1, 1, -1, 5, <-1|2000>)|datetime_legacy_hybrid_calendar({date})>",
        "CAST({timetext} AS date FORMAT <'yyyy-mm-dd'|'yyyy-mm-dd hh24:mi:ss.ff'>)",
        *_choices("date"),
    ],
    "timestamp": [
        "CAST(<{when}|{instant}> AS timestamp)",
        "CAST(CAST({timestamp} AS string FORMAT 'yyyy-mm-dd hh24:mi') AS timestamp FORMAT 'yyyy-mm-dd hh24:mi')",
        "({time} <+|-> {duration})",
        "({timestamp} <+|-> {months})",
        f"<from_utc_timestamp|to_utc_timestamp>({{when}}, {_ZONE})",
        "<floor_year|floor_quarter|floor_month|floor_week|floor_day|floor_hour|floor_minute|floor_second>({timestamp})",
        *_choices("time"),
    ],
    "instant": ["CAST({when} AS timestamp with local time zone)"],
    "months": ["(INTERVAL ({small}) <YEAR|MONTH>)", "({months} <+|-> {months})"],
    "duration": [
        "(INTERVAL ({small}) <DAY|HOUR|MINUTE|SECOND>)",
        "({time} - {time})",
        "<({duration} + {duration})|({duration} - {duration})|negative({duration})>",
    ],
    "ints": [
        "array(CAST({small} AS int), CAST({int} AS int))",
        "<sort_array|array_distinct>({ints})",
        "<array_union|array_intersect|array_except>({ints}, {ints})",
        "array_remove({ints}, 1)",
        "array_slice({ints}, <0|1>, <1|2>)",
        "map_values({map})",
        "sort_array_by(array({struct}, {struct}), <'a'|'b'><|, 'DESC'>).a",
    ],
    "words": [
        f"split({{string}}, {_PATTERN})",
        "array(CAST({string} AS string), {scalar})",
        "<sort_array|array_distinct>({words})",
        "map_keys(<{map}|str_to_map({text}<|, ' ', 'a'>)>)",
        f"xpath({_XML}, 'a/b/text()')",
        "sentences({string})[0]",
    ],
    "reals": ["array({real}, {numeric})", "<sort_array|array_distinct>({reals})"],
    "map": ["map(<{text}|nvl(CAST({text} AS string), 'k')>, CAST({small} AS int))"],
    "struct": [
        "named_struct('<a|A>', CAST({small} AS int), 'b', CAST({string} AS string))",
        "named_struct('a', struct(CAST({int} AS int)).col1, 'b', extract_union(create_union(1, 0, s), 1))",
        "json_read(concat('{\"a\":', nvl(n, 'null'), ',\"b\":\"x\"}'), 'struct‹a:int,b:string›')",
    ],
}

_STATISTIC = "<std|stddev|stddev_pop|stddev_samp|variance|var_pop|var_samp>"
_PAIR = "<corr|covar_pop|covar_samp|regr_avgx|regr_avgy|regr_count|regr_intercept|regr_r2|regr_slope|regr_sxx|regr_sxy|"
_PAIR += "regr_syy>"
_FRAME = "(PARTITION BY part ORDER BY id<| ROWS <2|UNBOUNDED> PRECEDING| ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING>)"

AGGREGATES = [
    "<min|max|count>(<{scalar}|{scalar}|{binary}|{list}|{struct}>)",
    "<sum|avg>(<{number}|{number}|{text}>)",
    "sort_array(<collect_list|collect_set>({scalar}))",
    f"{_STATISTIC}({{NUMBER}})",
    f"{_PAIR}({{NUMERIC}}, {{NUMERIC}})",
    "<percentile({INT}, <0.5|array(0, 0.3, 1)>)|percentile_approx({NUMERIC}, 0.5)>",
    "<percentile_cont|percentile_disc>(<0.25|0.5>) WITHIN GROUP (ORDER BY {NUMERIC})",
]

WINDOWS = [
    f"<min|max|count|first_value|last_value>({{scalar}}) OVER {_FRAME}",
    f"<first_value|last_value>({{scalar}}, true) OVER {_FRAME}",
    f"<sum|avg>({{number}}) OVER {_FRAME}",
    "<lag|lead>({scalar}<|, 2|, 0>) OVER w",
    "<lag|lead>(<{int}, 1, {int}|{string}, 1, {string}>) OVER w",
    "<row_number()|ntile(3)> OVER w",
]

_KEYS = "<{NUMERIC} AS k|{STRING} AS k|{TIME} AS k|{SCALAR} AS k>"
_SIDES = [("numeric", "numeric"), ("number", "numeric"), ("string", "string"), ("time", "when")]

# Keys of every type. `queries.py` makes the queries of every form.
QUERIES = [
    "SELECT id FROM edge WHERE <|NOT >({SCALAR} IS NULL OR {boolean})",
    f"SELECT k, count(*), grouping(k) FROM (SELECT {_KEYS} FROM edge) e GROUP BY ROLLUP (k)",
    "SELECT part, count(DISTINCT <{SCALAR}|{SCALAR}, {SCALAR}>), <sum|avg>(DISTINCT {EXACT}) FROM edge GROUP BY part",
    f"SELECT id FROM (SELECT id, {_KEYS} FROM edge) e ORDER BY k<| DESC><| NULLS FIRST| NULLS LAST>, id LIMIT 20",
    "SELECT id, <rank|dense_rank|percent_rank|cume_dist>() OVER (<|PARTITION BY {SCALAR} >ORDER BY {SCALAR}) FROM edge",
    "SELECT id, count(*) OVER (ORDER BY <{NUMERIC}|{DATE}> RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM edge",
    "SELECT id, v.* FROM edge LATERAL VIEW <|OUTER ><explode({LIST})|explode({MAP})|posexplode({LIST})|"
    "inline(array({STRUCT}))|stack(2, {EXACT}, NULL)|json_tuple(concat('{\"a\":', {NUMERAL}, '}'), 'a', 'b')|"
    "parse_url_tuple(concat('http://h.org/', {TEXT}), 'HOST', 'PATH')> v",
    *(
        shape.replace("LEFT_KEY", f"{{{left.upper()}}}").replace("RIGHT_KEY", f"{{{right.upper()}}}")
        for left, right in _SIDES
        for shape in [
            "SELECT l.id, r.id AS other FROM (SELECT id, LEFT_KEY AS k FROM edge) l <|LEFT >JOIN"
            " (SELECT id, RIGHT_KEY AS k FROM edge) r ON l.k = r.k",
            "SELECT LEFT_KEY AS k FROM edge <UNION ALL|UNION|INTERSECT> SELECT RIGHT_KEY AS k FROM edge",
        ]
    ),
]
