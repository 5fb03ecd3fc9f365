//! A format, as literal text and specifiers: `%[index$][flags][width][.precision]conversion`.

use std::sync::LazyLock;

use hive_serde::{Error, Result};
use regex::{Captures, Regex};

use super::conversion::{Operand, Specifier};
use crate::string::check_generated;

pub(super) struct Template(Vec<Piece>);

enum Piece {
    Literal(String),
    /// A specifier, and the index of its operand.
    Field(Specifier, usize),
}

impl Template {
    pub fn parse(format: &str) -> Result<Self> {
        static PIECE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s)[^%]+|%(?:([0-9]+)\$)?([-#+ 0,(<]*)([0-9]+)?(?:\.([0-9]+))?(.?)")
                .expect("the pattern is valid")
        });
        let (mut pieces, mut next, mut last) = (Vec::new(), 0, None);
        for groups in PIECE.captures_iter(format) {
            let invalid = || Error::invalid(format!("printf: '{}' is not a valid specifier", &groups[0]));
            let Some(conversion) = groups.get(5) else {
                pieces.push(Piece::Literal(groups[0].to_owned()));
                continue;
            };
            pieces.push(match conversion.as_str().chars().next().ok_or_else(invalid)? {
                '%' => Piece::Literal("%".to_owned()),
                'n' => Piece::Literal("\n".to_owned()),
                't' | 'T' => return Err(Error::Unsupported("printf's conversion %t".to_owned())),
                letter if "bBhHsScCdoxXeEfgGaA".contains(letter) => {
                    let (width, precision) = (number(&groups, 3)?.unwrap_or(0), number(&groups, 4)?);
                    if !groups[2].contains('<') {
                        last = number(&groups, 1)?.map_or(Some(next), |place| place.checked_sub(1));
                        next += usize::from(groups.get(1).is_none());
                    }
                    let specifier = Specifier { flags: groups[2].to_owned(), width, precision, letter };
                    Piece::Field(specifier, last.ok_or_else(invalid)?)
                }
                _ => return Err(invalid()),
            });
        }
        Ok(Self(pieces))
    }

    pub fn write(&self, operands: &[Operand<'_>], out: &mut String) -> Result<()> {
        for piece in &self.0 {
            match piece {
                Piece::Literal(text) => out.push_str(text),
                Piece::Field(specifier, index) => {
                    let missing = || Error::invalid(format!("printf: the format wants at least {} values", index + 1));
                    specifier.write(operands.get(*index).ok_or_else(missing)?, out)?;
                }
            }
        }
        Ok(())
    }
}

fn number(groups: &Captures<'_>, group: usize) -> Result<Option<usize>> {
    let number = groups.get(group).map(|digits| digits.as_str().parse().unwrap_or(usize::MAX));
    check_generated(number.unwrap_or(0), 1)?;
    Ok(number)
}
