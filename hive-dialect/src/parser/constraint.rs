//! Constraints, and the column lists that hold them.

use super::Parser;
use crate::Result;
use crate::ast::{ColumnDef, Constraint, ConstraintKind, Ident};

const ON_COLUMN: [&str; 7] = ["CONSTRAINT", "NOT NULL", "DEFAULT", "CHECK", "PRIMARY KEY", "UNIQUE", "REFERENCES"];

impl Parser<'_> {
    /// `(column or constraint, ...)`. The constraints are added to `constraints`.
    pub fn table_elements(&mut self, constraints: &mut Vec<Constraint>) -> Result<Vec<ColumnDef>> {
        let elements = self.paren_list(|p| {
            if !p.at_table_constraint() {
                return p.constrained_column(constraints).map(Some);
            }
            constraints.push(p.constraint(None)?);
            Ok(None)
        })?;
        Ok(elements.into_iter().flatten().collect())
    }

    pub fn at_table_constraint(&self) -> bool {
        let named = self.at("CONSTRAINT") && self.ahead(2).is_any(&["PRIMARY", "FOREIGN", "UNIQUE", "CHECK"]);
        named || ["PRIMARY KEY", "FOREIGN KEY", "UNIQUE (", "CHECK ("].iter().any(|phrase| self.at(phrase))
    }

    /// `name type [constraints] [COMMENT 'text']`
    pub fn constrained_column(&mut self, constraints: &mut Vec<Constraint>) -> Result<ColumnDef> {
        let mut column = self.column()?;
        while ON_COLUMN.iter().any(|phrase| self.at(phrase)) {
            constraints.push(self.constraint(Some(&column.name))?);
        }
        if column.comment.is_none() {
            column.comment = self.clause("COMMENT", Self::string)?;
        }
        Ok(column)
    }

    /// A constraint on `column`, or one that names its own columns.
    pub fn constraint(&mut self, column: Option<&Ident>) -> Result<Constraint> {
        let start = self.here();
        let name = self.clause("CONSTRAINT", Self::ident)?;
        let mut columns: Vec<Ident> = column.into_iter().cloned().collect();
        let kind = if self.eat("CHECK") {
            let condition = |p: &mut Self| p.with_source(Self::expr);
            let enclosed = self.at_enclosed_condition();
            ConstraintKind::Check(if enclosed { self.in_parens(condition)? } else { condition(self)? })
        } else if column.is_some() && self.eat("NOT NULL") {
            ConstraintKind::NotNull
        } else if column.is_some() && self.eat("DEFAULT") {
            ConstraintKind::Default(self.with_source(Self::operand)?)
        } else if column.is_some() && self.at("REFERENCES") {
            self.references()?
        } else {
            let keys = [
                ("PRIMARY KEY", Some(ConstraintKind::PrimaryKey)),
                ("UNIQUE", Some(ConstraintKind::Unique)),
                ("FOREIGN KEY", None),
            ];
            let kind = self.expect_choice(&keys)?;
            if column.is_none() {
                columns = self.idents()?;
            }
            kind.map_or_else(|| self.references(), Ok)?
        };
        Ok(Constraint {
            name,
            kind,
            columns,
            enable: self.choose(&[("ENABLE", true), ("ENFORCED", true), ("DISABLE", false), ("NOT ENFORCED", false)]),
            validate: self.choose(&[("VALIDATE", true), ("NOVALIDATE", false)]),
            rely: self.choose(&[("RELY", true), ("NORELY", false)]),
            span: self.since(start),
        })
    }

    fn at_enclosed_condition(&self) -> bool {
        self.at_enclosed_list() || self.after_parens().is_some_and(|next| next.is(","))
    }

    fn references(&mut self) -> Result<ConstraintKind> {
        self.expect("REFERENCES")?;
        Ok(ConstraintKind::ForeignKey { table: self.object_name()?, columns: self.idents()? })
    }
}
