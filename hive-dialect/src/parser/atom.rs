//! What stands between operators.

use super::Parser;
use super::call::function;
use super::name::{is_name, qualified};
use crate::Result;
use crate::ast::{CaseArm, Expr, ExprKind, Literal};
use crate::lexer::Kind;

/// The units of `EXTRACT(unit FROM x)`, with their functions.
const PARTS: [(&str, &str); 10] = [
    ("YEAR", "year"),
    ("QUARTER", "quarter"),
    ("MONTH", "month"),
    ("WEEK", "weekofyear"),
    ("DAY", "day"),
    ("HOUR", "hour"),
    ("MINUTE", "minute"),
    ("SECOND", "second"),
    ("DAYOFWEEK", "dayofweek"),
    ("DOW", "dayofweek"),
];

/// The types whose names also serve as functions, as in `int('1')`.
const CONVERSIONS: [&str; 11] =
    ["BIGINT", "BINARY", "BOOLEAN", "DATE", "DOUBLE", "FLOAT", "INT", "SMALLINT", "STRING", "TIMESTAMP", "TINYINT"];

impl Parser<'_> {
    /// An expression, or `*` or `t.*`.
    pub fn expr_or_star(&mut self) -> Result<Expr> {
        let start = self.here();
        let is_qualifier = |at: usize| is_name(self.ahead(at)) && self.ahead(at + 1).is(".");
        let Some(parts) = (0..3).find(|&n| self.ahead(2 * n).is("*") && (0..n).all(|i| is_qualifier(2 * i))) else {
            return self.expr();
        };
        let mut names = Vec::new();
        for _ in 0..parts {
            names.push(self.ident()?);
            self.expect(".")?;
        }
        self.expect("*")?;
        let mut names = names.into_iter();
        let table = names.next().map(|first| qualified(first, names.next()));
        Ok(Expr { kind: ExprKind::Star(table), span: self.since(start) })
    }

    /// An atom with its subscripts and fields.
    pub fn postfixed(&mut self) -> Result<Expr> {
        let start = self.here();
        let mut expr = self.atom()?;
        loop {
            let kind = if self.eat(".") {
                ExprKind::Field { base: Box::new(expr), field: self.any_word()? }
            } else if self.eat("[") {
                let index = Box::new(self.expr()?);
                self.expect("]")?;
                ExprKind::Index { base: Box::new(expr), index }
            } else {
                return Ok(expr);
            };
            expr = self.node(kind, start)?;
        }
    }

    fn atom(&mut self) -> Result<Expr> {
        let start = self.here();
        let kind = if let Some(literal) = self.literal()? {
            ExprKind::Literal(literal)
        } else if self.at_subquery() {
            ExprKind::Subquery(Box::new(self.subquery()?))
        } else if self.at("(") {
            let mut items = self.paren_list(Self::expr)?;
            if items.len() == 1 { items.remove(0).kind } else { function("struct", start, items) }
        } else if let Some(kind) = self.keyword_form()? {
            kind
        } else if self.at_call() {
            ExprKind::Call(Box::new(self.call()?))
        } else {
            ExprKind::Column(self.ident_for("an expression")?)
        };
        let expr = self.node(kind, start)?;

        // `30 days`: after a plain number or a string, a unit is never an alias.
        if matches!(expr.kind, ExprKind::Literal(Literal::Number { suffix: None, .. } | Literal::String(_)))
            && let Some(unit) = self.interval_unit()?
        {
            return self.node(ExprKind::Interval { value: Box::new(expr), unit }, start);
        }
        Ok(expr)
    }

    fn keyword_form(&mut self) -> Result<Option<ExprKind>> {
        let (token, next) = (self.peek(), self.ahead(1));
        let rule = if self.eat("CASE") {
            Self::case
        } else if token.is("INTERVAL") && (matches!(next.kind, Kind::Number | Kind::String) || next.is_any(&["(", "-"]))
        {
            Self::interval
        } else if !next.is("(") {
            let niladic = self.eat_any(&["CURRENT_DATE", "CURRENT_TIMESTAMP"]);
            return Ok(niladic.then(|| function(&token.text.to_lowercase(), token.span(), Vec::new())));
        } else if self.eat("EXISTS") {
            return Ok(Some(ExprKind::Exists(Box::new(self.subquery()?))));
        } else if self.eat("CAST") {
            return self.in_parens(Self::cast).map(Some);
        } else if token.is_any(&CONVERSIONS) {
            Self::conversion
        } else if token.is("EXTRACT") && self.ahead(3).is("FROM") {
            Self::extract
        } else if token.is("FLOOR") {
            Self::floor
        } else if token.is("TRIM") {
            Self::trim
        } else {
            return Ok(None);
        };
        rule(self).map(Some)
    }

    fn case(&mut self) -> Result<ExprKind> {
        let operand = if self.at("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut arms = Vec::new();
        while arms.is_empty() || self.at("WHEN") {
            self.expect("WHEN")?;
            let when = self.expr()?;
            self.expect("THEN")?;
            arms.push(CaseArm { when, then: self.expr()? });
        }
        let otherwise = self.clause("ELSE", Self::expr)?.map(Box::new);
        self.expect("END")?;
        Ok(ExprKind::Case { operand, arms, otherwise })
    }

    fn cast(&mut self) -> Result<ExprKind> {
        let operand = Box::new(self.expr()?);
        self.expect("AS")?;
        Ok(ExprKind::Cast { operand, ty: self.data_type()?, format: self.clause("FORMAT", Self::string)? })
    }

    fn conversion(&mut self) -> Result<ExprKind> {
        let ty = self.data_type()?;
        Ok(ExprKind::Cast { operand: Box::new(self.in_parens(Self::expr)?), ty, format: None })
    }

    fn interval(&mut self) -> Result<ExprKind> {
        self.expect("INTERVAL")?;
        let start = self.here();
        let negative = self.eat("-");
        let mut value = match self.literal()? {
            Some(literal) => self.node(ExprKind::Literal(literal), start)?,
            None => self.in_parens(Self::expr)?,
        };
        if negative {
            value = self.node(ExprKind::Unary { op: crate::ast::UnaryOp::Minus, operand: Box::new(value) }, start)?;
        }
        let unit = self.interval_unit()?.ok_or_else(|| self.expected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND"))?;
        Ok(ExprKind::Interval { value: Box::new(value), unit })
    }

    fn time_part(&mut self, parts: &[(&'static str, &'static str)]) -> Result<(&'static str, &'static str)> {
        let part = parts.iter().find(|(unit, _)| self.eat_unit(unit));
        part.copied().ok_or_else(|| self.expected_one_of(parts.iter().map(|(unit, _)| *unit)))
    }

    /// `EXTRACT(unit FROM x)`
    fn extract(&mut self) -> Result<ExprKind> {
        let place = self.advance().span();
        self.in_parens(|p| {
            let (_, name) = p.time_part(&PARTS)?;
            p.expect("FROM")?;
            Ok(function(name, place, vec![p.expr()?]))
        })
    }

    /// `FLOOR(x [TO unit])`
    fn floor(&mut self) -> Result<ExprKind> {
        let place = self.advance().span();
        self.in_parens(|p| {
            let args = p.exprs()?;
            let name = match p.clause("TO", |p| p.time_part(&PARTS[..8]))? {
                Some((unit, _)) => format!("floor_{}", unit.to_lowercase()),
                None => "floor".to_owned(),
            };
            Ok(function(&name, place, args))
        })
    }

    /// `TRIM(args)` or `TRIM([LEADING | TRAILING | BOTH] [characters] FROM text)`
    fn trim(&mut self) -> Result<ExprKind> {
        let place = self.advance().span();
        self.in_parens(|p| {
            let is_column = p.ahead(1).is_any(&[")", ",", "."]);
            let sides = [("LEADING", "ltrim"), ("TRAILING", "rtrim"), ("BOTH", "trim")];
            let side = if is_column { None } else { p.choose(&sides) };
            let mut args = if p.at("FROM") { Vec::new() } else { p.exprs()? };
            if side.is_some() || p.at("FROM") {
                p.expect("FROM")?;
                args.insert(0, p.expr()?);
            }
            Ok(function(side.unwrap_or("trim"), place, args))
        })
    }
}
