//! The shapes of trees, refusals and limits. What statements do is tested by scripts.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::ast::*;
use crate::split_script;

/// An expression with every operator's operands in parentheses.
fn shape(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Column(name) => return name.to_string(),
        ExprKind::Literal(Literal::Number { digits: text, .. } | Literal::String(text)) => return text.clone(),
        ExprKind::Binary { op, .. } => op.symbol().to_owned(),
        ExprKind::Unary { op, .. } => format!("{op:?}"),
        ExprKind::Call(call) => call.name.to_string(),
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    format!("{head}({})", expr.children().into_iter().map(shape).join(" "))
}

fn refusal(text: &str) -> String {
    parse_statement(text).expect_err(text).message
}

#[test]
fn operators_bind_as_in_hive() {
    for (text, expected) in [
        ("a or b and not c = d or e", "Or(a And(b Not(=(c d))) e)"),
        ("a + b is null", "Is(+(a b))"),
        ("a is null = b is null", "=(Is(a) Is(b))"),
        ("a = b < c", "=(a <(b c))"),
        ("-a ^ b * c + d || e || f & g | h", "|(&(concat(+(*(^(Minus(a) b) c) d) e f) g) h)"),
        ("a not between b and c and d", "And(Between(a b c) d)"),
        ("a is distinct from b", "Not(<=>(a b))"),
        ("!f(x) and a ! like b", "And(Not(f(x)) Not(like(a b)))"),
        ("a.b[0].c", "Field(Index(Field(a) 0))"),
        ("date + 30 days - interval(5) day", "-(+(date Interval(30)) Interval(5))"),
        ("((select 1) + 1)", "+(Subquery() 1)"),
        ("((select 1) union (select 2))", "Subquery()"),
        ("'it''s' \"!\"", "its!"),
        ("_iso-8859-1 0xE9", "é"),
        ("substring(s from 1 for int(n))", "substring(s 1 Cast(n))"),
        ("trim(leading 'x' from s)", "ltrim(s x)"),
        ("floor(t to week) = extract(weeks from t)", "=(floor_week(t) weekofyear(t))"),
    ] {
        assert_eq!(shape(&parse_expression(text).expect(text)), expected, "{text}");
    }
}

#[test]
fn keywords_serve_as_aliases() {
    let query =
        parse_query("select a year, count(*)count, b sort, c limit, date from (select 1)views sort by a").unwrap();
    let QueryBody::Select(select) = &query.body else { panic!("{query:?}") };
    let Projection::Items(items) = &select.projection else { panic!("{select:?}") };
    assert_eq!(items.iter().flat_map(|item| &item.aliases).join(" "), "year count sort limit");
    assert_eq!(query.sort_by.len(), 1);
}

#[test]
fn parentheses_around_a_whole_list_are_not_a_struct() {
    assert_eq!(parse_query("select * from t sort by (a desc, b)").unwrap().sort_by.len(), 2);
    assert_eq!(parse_query("select * from t distribute by (a, b) limit 1").unwrap().distribute_by.len(), 2);
    assert_eq!(shape(&parse_query("select * from t cluster by (a) + 1").unwrap().cluster_by[0]), "+(a 1)");
}

#[test]
fn references_leave_out_ctes_in_scope() {
    let text = "with a as (select * from a), b as (select f(1) from a) \
                insert into t select * from b, d.b where exists (with c as (select 1) select * from c) and x in (from c select 1)";
    let statement = parse_statement(text).unwrap();
    let references = statement.references();
    assert_eq!(references.tables().join(" "), "a d.b c t");
    assert_eq!(references.functions.iter().join(" "), "f");
}

#[test]
fn stored_expressions_keep_their_text() {
    let statement = parse_statement("create table t (a int default -1, b int check ((a) > (0)) enable)").unwrap();
    let Statement::Ddl(ddl) = statement else { panic!("{statement:?}") };
    let Ddl::CreateTable(table) = *ddl else { panic!("{ddl:?}") };
    let sources = table.constraints.iter().filter_map(|constraint| match &constraint.kind {
        ConstraintKind::Default(expr) | ConstraintKind::Check(expr) => Some(&expr.source),
        _ => None,
    });
    assert_eq!(sources.collect_vec(), ["-1", "(a) > (0)"]);
}

#[test]
fn what_generated_sql_brings_is_within_the_limits() {
    let repeat = |item: &str, separator: &str, count: usize| vec![item; count].join(separator);
    for text in [
        format!("select x in ({})", repeat("1", ",", 10_000)),
        format!("select {}", repeat("a = 1", " or ", 10_000)),
        format!("select {}", repeat("a", " + ", 2_000)),
        format!("select case {} end", repeat("when a then 1", " ", 5_000)),
        format!("select {}1{}", "if(a, 1, ".repeat(500), ")".repeat(500)),
        repeat("select 1", " union all ", 5_000),
        format!("insert into t values {}", repeat("(1, 'a')", ",", 100_000)),
    ] {
        assert!(parse_statement(&text).is_ok_and(|statement| statement.references().read.is_empty()));
    }
}

#[test]
fn depth_past_a_limit_is_refused() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(20_000), close.repeat(20_000));
    let wide_and_deep = format!("{}1{}", "(".repeat(100), format!("{})", " + 1".repeat(100)).repeat(100));
    let tails =
        [deep("(", ")"), deep("not ", ""), deep("(select ", ")"), deep("", "+1"), deep("", "[0]"), wide_and_deep];
    for tail in tails {
        assert!(refusal(&format!("select {tail}")).contains("limit"));
    }
    assert!(refusal(&format!("select * from {}", deep("(", ")"))).contains("limit"));
    assert!(refusal(&format!("create table t (a {})", deep("array<", ">"))).contains("limit"));
}

const SAMPLES: [&str; 10] = [
    "with c ( a ) as ( select /*+ mapjoin(t) */ distinct t . * , case when a then 1 else - 2 end x from t ) select 1",
    "select sum ( a ) over ( w partition by a order by b rows between 1 preceding and current row ) from ( t join u on a )",
    "from t tablesample ( bucket 1 out of 2 on a ) lateral view outer explode ( a ) v as b insert into u select b limit 1 , 2",
    "select transform ( a ) row format delimited fields terminated by 'é' using 'cat' as ( a int ) group by a grouping sets ( ( ) )",
    "create external table t ( a map < int , struct < `b` : decimal ( 3 , 1 ) > > not null , check ( a > 1 ) disable ) stored as orc",
    "alter table t partition ( a = - 1 , b ) change column a b int comment '\\u00e9' after c cascade",
    "merge into t using u on a when matched and b then delete when not matched then insert values ( default , _utf8 0x41 )",
    "explain cbo select interval '1' day , cast ( a as char ( 1 ) format 'x' ) , a like any ( 'a' ) , trim ( both from a )",
    "describe formatted t partition ( a = 1 ) a . $elem$ ; show tables in d like 'a' ; msck table t sync partitions ( a < 1 )",
    "( select 1 ) union all ( values ( 1 a ) , ( 2 ) ) order by 1 desc nulls last -- c",
];

fn check_text(text: &str) {
    for piece in split_script(text).map(|piece| piece.text).chain([text.to_owned()]) {
        match parse_statement(&piece) {
            Ok(statement) => assert!(statement.references().tables().all(|name| name.span.end <= piece.len())),
            Err(error) => assert!(error.render(&piece, 1).starts_with("line "), "{error:?}"),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_text_panics(text in r#"(select |[a-e0-9_.'"`\\/*+$(){};\n é😀-]|0x|_utf8 |\\u){0,24}"#) {
        check_text(&text);
    }

    #[test]
    fn no_edit_of_a_statement_panics(sample in 0..SAMPLES.len(), edits in prop::collection::vec(any::<(u8, u16, u16)>(), 1..4)) {
        let words = SAMPLES.iter().flat_map(|sample| sample.split(' ')).collect_vec();
        let mut edited = SAMPLES[sample].split(' ').collect_vec();
        for (edit, at, word) in edits {
            let (at, word) = (usize::from(at) % edited.len(), words[usize::from(word) % words.len()]);
            match edit % 4 {
                0 => edited[at] = word,
                1 => edited[at] = "",
                2 => edited.insert(at, word),
                _ => edited.truncate(at + 1),
            }
        }
        check_text(&edited.join(" "));
    }
}

#[test]
fn the_samples_parse() {
    for piece in SAMPLES.iter().flat_map(|sample| split_script(sample)) {
        assert!(parse_statement(&piece.text).is_ok(), "{:?}", parse_statement(&piece.text));
    }
}
