//! Seeded random joins, subqueries and windows over the tables t0 to t5.

use itertools::Itertools;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// All have the same columns, so that a rule which goes by name takes the wrong one.
pub const LAYOUTS: [&str; 6] = [
    "(id INT, k INT, s STRING, p INT) CLUSTERED BY (k) SORTED BY (k) INTO 4 BUCKETS STORED AS ORC",
    "(id INT, k INT, s STRING, p INT) CLUSTERED BY (k) SORTED BY (k, id) INTO 4 BUCKETS STORED AS PARQUET",
    "(id INT, k INT, s STRING) PARTITIONED BY (p INT) CLUSTERED BY (k) INTO 2 BUCKETS",
    "(id INT, k INT, s STRING, p INT) CLUSTERED BY (k) INTO 4 BUCKETS TBLPROPERTIES ('bucketing_version'='1')",
    "(id INT, k INT, s STRING) PARTITIONED BY (p INT) STORED AS PARQUET",
    "(id INT, k INT, s STRING, p INT) CLUSTERED BY (k) INTO 8 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional'='true')",
];

pub struct Generator(StdRng);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices.choose(&mut self.0).unwrap()
    }

    fn number(&mut self, below: usize) -> usize {
        self.0.random_range(0..below)
    }

    pub fn rows(&mut self, count: usize) -> String {
        let mut value =
            |below| if self.0.random_bool(0.1) { "NULL".to_owned() } else { self.number(below).to_string() };
        (0..count).map(|id| format!("({id}, {}, concat('s', {}), {})", value(16), value(5), value(4))).join(", ")
    }

    fn key(&mut self) -> &'static str {
        self.pick(&["k", "k", "k", "id", "p"])
    }

    fn condition(&mut self, alias: &str) -> String {
        let (key, a, b) = (self.key(), self.number(8), self.number(16));
        match self.number(7) {
            0 => format!("{alias}.{key} IN ({a}, {b})"),
            1 => format!("({alias}.{key} = {a} OR {alias}.s = 's1')"),
            2 => format!("{alias}.{key} IS NOT NULL"),
            3 => format!(
                "{alias}.{key} {}IN (SELECT k FROM t{} WHERE id < {b})",
                self.pick(&["", "NOT "]),
                self.number(6)
            ),
            4 => format!(
                "{}EXISTS (SELECT 1 FROM t{} e WHERE e.k = {alias}.{key} AND e.p <> {alias}.p)",
                self.pick(&["", "NOT "]),
                self.number(6)
            ),
            _ => format!("{alias}.{key} {} {a}", self.pick(&["<", ">=", "<>"])),
        }
    }

    fn relation(&mut self) -> String {
        let (table, key) = (format!("t{}", self.number(LAYOUTS.len())), self.key());
        match self.number(10) {
            0 => format!("(SELECT min(id) id, k, max(s) s, max(p) p FROM {table} GROUP BY k)"),
            1 => format!(
                "(SELECT id, k, s, p FROM (SELECT *, row_number() OVER (PARTITION BY {key} ORDER BY s DESC, id) n FROM {table}) w WHERE n = 1)"
            ),
            2 => format!("(SELECT id, k, s, max(id) OVER (PARTITION BY {key}) p FROM {table})"),
            3 => format!("(SELECT * FROM {table} WHERE id < 9 UNION ALL SELECT k, id, s, p FROM t{})", self.number(6)),
            4 => "twice".to_owned(),
            _ => table,
        }
    }

    pub fn query(&mut self) -> String {
        let relations = 1 + self.number(4);
        let mut from = format!("{} r0", self.relation());
        for right in 1..relations {
            let kind = self.pick(&["JOIN", "JOIN", "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]);
            let mut on = format!(
                "r{}.{} {} r{right}.{}",
                self.number(right),
                self.key(),
                self.pick(&["=", "=", "=", "=", "<=>"]),
                self.key()
            );
            if self.0.random_bool(0.3) {
                on += &format!(
                    " AND r{}.{} {} r{right}.{}",
                    self.number(right),
                    self.key(),
                    self.pick(&["=", "<", "+ 1 ="]),
                    self.key()
                );
            }
            from += &format!(" {kind} {} r{right} ON {on}", self.relation());
        }
        let mut conditions = vec!["true".to_owned()];
        for _ in 0..self.number(3) {
            let alias = format!("r{}", self.number(relations));
            conditions.push(self.condition(&alias));
        }
        let (first, second) = (self.number(relations), self.number(relations));
        format!(
            "WITH twice AS (SELECT max(id) id, k, min(s) s, p FROM t4 GROUP BY k, p) \
             SELECT r{first}.k, count(*), sum(r{second}.id), max(r{second}.s) FROM {from} WHERE {} GROUP BY r{first}.k",
            conditions.join(" AND ")
        )
    }
}
