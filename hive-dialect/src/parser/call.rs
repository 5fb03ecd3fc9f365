//! Function calls and windows.

use super::Parser;
use super::name::{is_name, qualified, unqualified};
use crate::ast::{
    Call, Expr, ExprKind, FrameBound, FrameUnits, NullTreatment, OrderItem, Span, WindowFrame, WindowSpec,
};
use crate::lexer::Kind;
use crate::{Error, Result};

const NULL_TREATMENTS: [(&str, NullTreatment); 2] =
    [("IGNORE NULLS", NullTreatment::Ignore), ("RESPECT NULLS", NullTreatment::Respect)];

/// A plain call that stands for other syntax.
pub(super) fn call_of(name: &str, place: Span, args: Vec<Expr>) -> Call {
    Call { name: unqualified(name, place), args, distinct: false, nulls: None, within_group: Vec::new(), over: None }
}

pub(super) fn function(name: &str, place: Span, args: Vec<Expr>) -> ExprKind {
    ExprKind::Call(Box::new(call_of(name, place, args)))
}

impl Parser<'_> {
    pub fn at_call(&self) -> bool {
        let qualified = self.ahead(1).is(".") && matches!(self.ahead(2).kind, Kind::Word | Kind::Quoted);
        self.ahead(if qualified { 3 } else { 1 }).is("(") && is_name(self.peek())
    }

    pub fn call(&mut self) -> Result<Call> {
        let first = self.ident_for("a function")?;
        let name = qualified(first, self.clause(".", Self::any_word)?);
        self.expect("(")?;
        let distinct = self.choose(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false);
        let mut args = if self.at(")") { Vec::new() } else { self.list(Self::expr_or_star)? };
        // Standard SQL's spelling, which Hive lacks, has only one meaning.
        if name.name == "substring" && args.len() == 1 && self.eat("FROM") {
            args.push(self.expr()?);
            args.extend(self.clause("FOR", Self::expr)?);
        }
        let nulls = self.choose(&NULL_TREATMENTS);
        self.expect(")")?;
        let nulls = nulls.or_else(|| self.choose(&NULL_TREATMENTS));
        let within_group = self.list_clause("WITHIN GROUP", |p| {
            p.in_parens(|p| {
                p.expect("ORDER BY")?;
                p.list(Self::order_item)
            })
        })?;
        if self.at("FILTER ( WHERE") {
            return Err(Error::new("Hive has no FILTER clause; put CASE inside the aggregate", self.here()));
        }
        let over = self.clause("OVER", Self::window_spec)?;
        Ok(Call { name, args, distinct, nulls, within_group, over })
    }

    /// A window's name, or its definition in parentheses.
    pub fn window_spec(&mut self) -> Result<WindowSpec> {
        let start = self.here();
        let enclosed = self.eat("(");
        let has_base = !enclosed || (is_name(self.peek()) && !self.ahead(1).is("BY") && !self.at_frame());
        let base = has_base.then(|| self.ident_for("a window")).transpose()?;
        let mut spec = WindowSpec { base, partition_by: Vec::new(), order_by: Vec::new(), frame: None, span: start };
        if enclosed {
            self.window_keys(&mut spec)?;
            spec.frame = self.at_frame().then(|| self.frame()).transpose()?;
            self.expect(")")?;
        }
        spec.span = self.since(start);
        Ok(spec)
    }

    fn window_keys(&mut self, spec: &mut WindowSpec) -> Result<()> {
        let clustered = self.eat("CLUSTER BY");
        if clustered || self.eat_any(&["PARTITION BY", "DISTRIBUTE BY"]) {
            spec.partition_by = self.enclosable_list(Self::expr)?;
        }
        if clustered {
            let ascending = |expr: &Expr| OrderItem { expr: expr.clone(), descending: false, nulls_first: None };
            if spec.partition_by.iter().any(has_window_or_query) {
                return Err(Error::unsupported("a window or subquery in a window's CLUSTER BY", self.since(spec.span)));
            }
            spec.order_by = spec.partition_by.iter().map(ascending).collect();
        } else if self.eat("ORDER BY") {
            spec.order_by = self.list(Self::order_item)?;
        } else if self.eat("SORT BY") {
            spec.order_by = self.enclosable_list(Self::order_item)?;
        }
        Ok(())
    }

    fn at_frame(&self) -> bool {
        self.peek().is_any(&["ROWS", "RANGE"])
    }

    fn frame(&mut self) -> Result<WindowFrame> {
        let units = self.expect_choice(&[("ROWS", FrameUnits::Rows), ("RANGE", FrameUnits::Range)])?;
        if !self.eat("BETWEEN") {
            return Ok(WindowFrame { units, start: self.frame_bound()?, end: FrameBound::CurrentRow });
        }
        let start = self.frame_bound()?;
        self.expect("AND")?;
        Ok(WindowFrame { units, start, end: self.frame_bound()? })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.peek().kind != Kind::Number {
            let named = self.choose(&[
                ("UNBOUNDED PRECEDING", FrameBound::UnboundedPreceding),
                ("CURRENT ROW", FrameBound::CurrentRow),
                ("UNBOUNDED FOLLOWING", FrameBound::UnboundedFollowing),
            ]);
            return named.ok_or_else(|| self.expected("a whole number, UNBOUNDED or CURRENT ROW"));
        }
        let distance = self.unsigned()?;
        self.expect_choice(&[
            ("PRECEDING", FrameBound::Preceding(distance)),
            ("FOLLOWING", FrameBound::Following(distance)),
        ])
    }
}

/// Copying such a key at each level of nesting would double the tree each time.
#[recursive::recursive]
fn has_window_or_query(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(call) if call.over.is_some())
        || expr.subquery().is_some()
        || expr.children().into_iter().any(has_window_or_query)
}
