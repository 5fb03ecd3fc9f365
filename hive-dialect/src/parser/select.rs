//! One SELECT, from its select list to QUALIFY.

use hive_serde::HiveType;

use super::Parser;
use crate::Result;
use crate::ast::{
    ColumnDef, Expr, FromClause, GroupBy, Grouping, Hint, NamedWindow, Projection, Select, SelectItem, Span, Transform,
};
use crate::lexer::Kind;

impl Parser<'_> {
    /// `from` is a FROM clause that was written first.
    pub fn select(&mut self, from: Option<FromClause>) -> Result<Select> {
        let start = self.here();
        let (mut hints, mut distinct) = (Vec::new(), false);
        let projection = if self.eat_any(&["MAP", "REDUCE"]) {
            let args = self.list(Self::expr_or_star)?;
            self.transform(args, start)?
        } else {
            self.expect("SELECT")?;
            if self.peek().kind == Kind::Hint {
                hints = parse_hints(self.advance().text);
            }
            distinct = self.choose(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false);
            self.projection()?
        };
        Ok(Select {
            hints,
            distinct,
            projection,
            from: if from.is_some() { from } else { self.clause("FROM", Self::joined_relations)? },
            lateral_views: self.lateral_views()?,
            filter: self.clause("WHERE", Self::expr)?,
            group_by: self.clause("GROUP BY", Self::group_by)?,
            having: self.clause("HAVING", Self::expr)?,
            windows: self.list_clause("WINDOW", |p| p.list(Self::named_window))?,
            qualify: self.clause("QUALIFY", Self::expr)?,
            span: self.since(start),
        })
    }

    fn projection(&mut self) -> Result<Projection> {
        let start = self.here();
        if !self.at("TRANSFORM (") {
            return self.list(Self::select_item).map(Projection::Items);
        }
        self.advance();
        let args = self.paren_list(Self::expr_or_star)?;
        self.transform(args, start)
    }

    fn select_item(&mut self) -> Result<SelectItem> {
        if self.at("FROM") {
            return Err(self.expected("an expression"));
        }
        let expr = self.expr_or_star()?;
        let aliases = if matches!(expr.kind, crate::ast::ExprKind::Star(_)) {
            Vec::new()
        } else if self.at("AS (") {
            self.advance();
            self.idents()?
        } else {
            self.alias()?.into_iter().collect()
        };
        Ok(SelectItem { expr, aliases })
    }

    fn transform(&mut self, args: Vec<Expr>, start: Span) -> Result<Projection> {
        let input_format = self.row_format()?;
        let record_writer = self.clause("RECORDWRITER", Self::text)?;
        self.expect("USING")?;
        Ok(Projection::Transform(Box::new(Transform {
            args,
            input_format,
            record_writer,
            command: self.text()?,
            columns: self.list_clause("AS", |p| match p.at("(") {
                true => p.paren_list(Self::script_column),
                false => p.list(Self::script_column),
            })?,
            output_format: self.row_format()?,
            record_reader: self.clause("RECORDREADER", Self::text)?,
            span: self.since(start),
        })))
    }

    fn script_column(&mut self) -> Result<ColumnDef> {
        let name = self.ident()?;
        let ty = if self.at_type() { self.data_type()? } else { HiveType::String };
        Ok(ColumnDef { name, ty, comment: self.clause("COMMENT", Self::string)? })
    }

    fn group_by(&mut self) -> Result<GroupBy> {
        let start = self.here();
        let (keys, grouping) = if self.eat("( )") {
            (Vec::new(), Grouping::Plain)
        } else if self.at("ROLLUP (") || self.at("CUBE (") {
            let grouping = if self.advance().is("CUBE") { Grouping::Cube } else { Grouping::Rollup };
            (self.paren_list(Self::expr)?, grouping)
        } else {
            let keys = if self.at("GROUPING SETS") { Vec::new() } else { self.exprs()? };
            let grouping = match self.clause("GROUPING SETS", |p| p.paren_list(Self::grouping_set))? {
                Some(sets) => Some(Grouping::Sets(sets)),
                None => self.choose(&[("WITH ROLLUP", Grouping::Rollup), ("WITH CUBE", Grouping::Cube)]),
            };
            (keys, grouping.unwrap_or(Grouping::Plain))
        };
        Ok(GroupBy { keys, grouping, span: self.since(start) })
    }

    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        if self.eat("( )") {
            Ok(Vec::new())
        } else if self.after_parens().is_some_and(|next| next.is_any(&[",", ")"])) {
            self.paren_list(Self::expr)
        } else {
            Ok(vec![self.expr()?])
        }
    }

    fn named_window(&mut self) -> Result<NamedWindow> {
        let name = self.ident()?;
        self.expect("AS")?;
        Ok(NamedWindow { name, spec: self.window_spec()? })
    }
}

/// Hints never change a result, so what is not `name(args)` is passed over as a comment.
fn parse_hints(comment: &str) -> Vec<Hint> {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|w| !w.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let hint = |text: &str| {
        let (name, args) = text.split_once('(')?;
        Some(Hint { name: words(name).pop()?, args: words(args) })
    };
    comment.split(')').filter_map(hint).collect()
}
