//! Operators, by precedence climbing.

use recursive::recursive;

use super::Parser;
use super::call::function;
use crate::Result;
use crate::ast::{BinaryOp, Expr, ExprKind, IsTest, Quantifier, Span, UnaryOp};
use crate::lexer::Kind;

/// Hive's precedence, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Lowest,
    Or,
    And,
    Not,
    Is,
    Equality,
    Comparison,
    BitOr,
    BitAnd,
    Concat,
    Additive,
    Multiplicative,
    BitXor,
}

#[derive(Clone, Copy)]
enum Infix {
    Or,
    And,
    Concat,
    Is,
    IsDistinct,
    Between,
    In,
    Binary(BinaryOp),
}

const SYMBOLS: [(&str, BinaryOp, Level); 17] = [
    ("=", BinaryOp::Eq, Level::Equality),
    ("==", BinaryOp::Eq, Level::Equality),
    ("<>", BinaryOp::NotEq, Level::Equality),
    ("!=", BinaryOp::NotEq, Level::Equality),
    ("<=>", BinaryOp::NullSafeEq, Level::Equality),
    ("<", BinaryOp::Lt, Level::Comparison),
    ("<=", BinaryOp::LtEq, Level::Comparison),
    (">", BinaryOp::Gt, Level::Comparison),
    (">=", BinaryOp::GtEq, Level::Comparison),
    ("|", BinaryOp::BitOr, Level::BitOr),
    ("&", BinaryOp::BitAnd, Level::BitAnd),
    ("+", BinaryOp::Add, Level::Additive),
    ("-", BinaryOp::Subtract, Level::Additive),
    ("*", BinaryOp::Multiply, Level::Multiplicative),
    ("/", BinaryOp::Divide, Level::Multiplicative),
    ("%", BinaryOp::Modulo, Level::Multiplicative),
    ("^", BinaryOp::BitXor, Level::BitXor),
];

/// These bind like comparisons, and NOT may come before them.
const PREDICATES: [(&str, Infix); 5] = [
    ("IN", Infix::In),
    ("BETWEEN", Infix::Between),
    ("LIKE", Infix::Binary(BinaryOp::Like)),
    ("RLIKE", Infix::Binary(BinaryOp::RLike)),
    ("REGEXP", Infix::Binary(BinaryOp::RLike)),
];

const QUANTIFIERS: [(&str, Quantifier); 3] =
    [("ANY", Quantifier::Any), ("SOME", Quantifier::Any), ("ALL", Quantifier::All)];

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.expr_above(Level::Lowest)
    }

    /// An expression without an infix operator.
    pub fn operand(&mut self) -> Result<Expr> {
        self.expr_above(Level::BitXor)
    }

    pub fn exprs(&mut self) -> Result<Vec<Expr>> {
        self.list(Self::expr)
    }

    /// Whether parentheses come next that enclose a whole list, as in `SORT BY (a, b)` but not `SORT BY (a) + 1, b`.
    pub fn at_enclosed_list(&self) -> bool {
        const GOES_ON: [&str; 12] =
            ["AND", "OR", "NOT", "IS", "IN", "BETWEEN", "LIKE", "RLIKE", "REGEXP", "DIV", "ASC", "DESC"];
        !self.at_subquery()
            && self.after_parens().is_some_and(|next| match next.kind {
                Kind::Symbol => next.is_any(&[")", ";"]),
                _ => !next.is_any(&GOES_ON) && !next.is("NULLS"),
            })
    }

    /// A list that may be enclosed in parentheses.
    pub fn enclosable_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.at_enclosed_list() { self.paren_list(item) } else { self.list(item) }
    }

    /// Finishes a node that began at `start`.
    pub fn node(&mut self, kind: ExprKind, start: Span) -> Result<Expr> {
        self.grow()?;
        Ok(Expr { kind, span: self.since(start) })
    }

    /// An expression whose operators all bind tighter than `floor`.
    #[recursive]
    fn expr_above(&mut self, floor: Level) -> Result<Expr> {
        self.nested(|p| {
            let start = p.here();
            let mut left = p.prefixed()?;
            while let Some((infix, level)) = p.peek_infix().filter(|(_, level)| *level > floor) {
                let kind = p.infix(left, infix, level)?;
                left = p.node(kind, start)?;
            }
            Ok(left)
        })
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let token = self.peek();
        let (op, floor) = match token.text {
            "-" => (UnaryOp::Minus, Level::BitXor),
            "+" => (UnaryOp::Plus, Level::BitXor),
            "~" => (UnaryOp::BitNot, Level::BitXor),
            _ if token.text == "!" || token.is("NOT") => (UnaryOp::Not, Level::Not),
            _ => return self.postfixed(),
        };
        self.advance();
        let operand = Box::new(self.expr_above(floor)?);
        self.node(ExprKind::Unary { op, operand }, token.span())
    }

    fn peek_infix(&self) -> Option<(Infix, Level)> {
        let token = self.peek();
        match token.kind {
            Kind::Symbol if matches!(token.text, "," | ")") => None,
            Kind::Symbol if token.is("||") => Some((Infix::Concat, Level::Concat)),
            Kind::Symbol if !token.is("!") => {
                SYMBOLS.iter().find(|(symbol, ..)| token.is(symbol)).map(|&(_, op, level)| (Infix::Binary(op), level))
            }
            _ if token.is("AND") => Some((Infix::And, Level::And)),
            _ if token.is("OR") => Some((Infix::Or, Level::Or)),
            _ if token.is("DIV") => Some((Infix::Binary(BinaryOp::IntegerDivide), Level::Multiplicative)),
            _ if self.at("IS DISTINCT") || self.at("IS NOT DISTINCT") => Some((Infix::IsDistinct, Level::Equality)),
            _ if token.is("IS") => Some((Infix::Is, Level::Is)),
            _ => {
                let word = if token.is_any(&["NOT", "!"]) { self.ahead(1) } else { token };
                PREDICATES.iter().find(|(text, _)| word.is(text)).map(|&(_, infix)| (infix, Level::Comparison))
            }
        }
    }

    fn infix(&mut self, left: Expr, infix: Infix, level: Level) -> Result<ExprKind> {
        let place = self.here();
        let negated = self.eat_any(&["NOT", "!"]);
        let operator = self.advance().text;
        let chain = |p: &mut Self, first: Expr| -> Result<Vec<Expr>> {
            let mut operands = vec![first, p.expr_above(level)?];
            while p.eat(operator) {
                operands.push(p.expr_above(level)?);
            }
            Ok(operands)
        };
        Ok(match infix {
            Infix::Or => ExprKind::Or(chain(self, left)?),
            Infix::And => ExprKind::And(chain(self, left)?),
            Infix::Concat => function("concat", place, chain(self, left)?),
            Infix::Is => self.is_test(left)?,
            Infix::IsDistinct => {
                let same = self.eat("NOT");
                self.expect("DISTINCT FROM")?;
                self.binary(left, BinaryOp::NullSafeEq, level, !same)?
            }
            Infix::Between => {
                let low = Box::new(self.expr_above(level)?);
                self.expect("AND")?;
                ExprKind::Between { operand: Box::new(left), low, high: Box::new(self.expr_above(level)?), negated }
            }
            Infix::In if self.at_subquery() => {
                ExprKind::InSubquery { operand: Box::new(left), query: Box::new(self.subquery()?), negated }
            }
            Infix::In => ExprKind::InList { operand: Box::new(left), list: self.paren_list(Self::expr)?, negated },
            Infix::Binary(op) => match self.quantifier(level) {
                Some(quantifier) => self.quantified(left, op, quantifier, negated)?,
                None => self.binary(left, op, level, negated)?,
            },
        })
    }

    fn binary(&mut self, left: Expr, op: BinaryOp, level: Level, negated: bool) -> Result<ExprKind> {
        let start = left.span;
        // Hive 3 read `a IS NULL = b IS NULL` as two tests, and Hive 4 refuses it.
        let floor =
            if matches!(left.kind, ExprKind::Is { .. }) && level == Level::Equality { Level::Not } else { level };
        let kind = ExprKind::Binary { op, left: Box::new(left), right: Box::new(self.expr_above(floor)?) };
        Ok(if negated {
            ExprKind::Unary { op: UnaryOp::Not, operand: Box::new(self.node(kind, start)?) }
        } else {
            kind
        })
    }

    fn is_test(&mut self, operand: Expr) -> Result<ExprKind> {
        let negated = self.eat("NOT");
        let tests =
            [("NULL", IsTest::Null), ("TRUE", IsTest::True), ("FALSE", IsTest::False), ("UNKNOWN", IsTest::Null)];
        Ok(ExprKind::Is { operand: Box::new(operand), test: self.expect_choice(&tests)?, negated })
    }

    fn quantifier(&mut self, level: Level) -> Option<Quantifier> {
        (level <= Level::Comparison && self.ahead(1).is("(")).then(|| self.choose(&QUANTIFIERS)).flatten()
    }

    fn quantified(&mut self, left: Expr, op: BinaryOp, quantifier: Quantifier, negated: bool) -> Result<ExprKind> {
        let operand = Box::new(left);
        match op {
            BinaryOp::Like => {
                Ok(ExprKind::LikeQuantified { operand, quantifier, patterns: self.paren_list(Self::expr)?, negated })
            }
            BinaryOp::RLike => Err(crate::Error::unsupported("RLIKE with ANY or ALL", self.here())),
            _ => Ok(ExprKind::Quantified { operand, op, quantifier, query: Box::new(self.subquery()?) }),
        }
    }
}
