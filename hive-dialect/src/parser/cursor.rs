//! The parser's state, and the steps that every rule is made of.
//!
//! A *phrase* is keywords and symbols separated by spaces, such as `"IF NOT EXISTS"` or `"CAST ("`.

use std::str::FromStr;

use itertools::Itertools;

use super::parens::Parens;
use crate::ast::{Span, WithSource};
use crate::lexer::{Kind, Token, tokenize};
use crate::limits::{MAX_EXPRESSION_DEPTH, MAX_NESTING, MAX_QUERY_NESTING};
use crate::{Error, Result};

pub(super) struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    parens: Parens,
    position: usize,
    nesting: usize,
    query_nesting: usize,
    /// The height of the tallest tree that the innermost open expression has read so far.
    height: usize,
}

impl<'a> Parser<'a> {
    /// Reads all of `source` by one rule.
    pub fn whole<T>(source: &'a str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let tokens = tokenize(source)?;
        let parens = Parens::of(&tokens);
        let mut parser = Self { source, tokens, parens, position: 0, nesting: 0, query_nesting: 0, height: 0 };
        let tree = rule(&mut parser)?;
        while parser.eat(";") {}
        match parser.peek().kind {
            Kind::End => Ok(tree),
            _ => Err(parser.expected("the end of the statement")),
        }
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        token
    }

    /// The place of the next token.
    pub fn here(&self) -> Span {
        self.peek().span()
    }

    /// From `start` to the last token read.
    pub fn since(&self, start: Span) -> Span {
        Span::new(start.start, self.tokens[self.position.saturating_sub(1)].span().end.max(start.start))
    }

    /// The number of tokens in `phrase`, if it comes next.
    fn measure(&self, phrase: &str) -> Option<usize> {
        let (mut rest, mut count) = (phrase, 0);
        loop {
            let token = self.ahead(count);
            let (word, after) = rest.split_at_checked(token.text.len())?;
            if token.kind == Kind::End || !token.is(word) {
                return None;
            }
            count += 1;
            if after.is_empty() {
                return Some(count);
            }
            rest = after.strip_prefix(' ')?;
        }
    }

    pub fn at(&self, phrase: &str) -> bool {
        self.measure(phrase).is_some()
    }

    pub fn at_end(&self) -> bool {
        self.peek().kind == Kind::End || self.at(";")
    }

    /// Whether the next token is a parenthesis that holds a query.
    pub fn at_subquery(&self) -> bool {
        self.parens.holds_query(self.position)
    }

    /// The token after the parenthesis that closes the next one.
    pub fn after_parens(&self) -> Option<Token<'a>> {
        self.parens.close(self.position).map(|close| self.tokens[close + 1])
    }

    pub fn eat(&mut self, phrase: &str) -> bool {
        self.measure(phrase).inspect(|count| self.position += count).is_some()
    }

    pub fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// The value of the first phrase that comes next.
    pub fn choose<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, value)| value.clone())
    }

    pub fn expect_choice<T: Clone>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.choose(choices).ok_or_else(|| self.expected_one_of(choices.iter().map(|(phrase, _)| *phrase)))
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.eat(phrase) {
            return Ok(());
        }
        let missing = phrase.split(' ').find(|word| !self.eat(word)).unwrap_or(phrase);
        Err(match missing.starts_with(char::is_alphabetic) {
            true => self.expected(missing),
            false => self.expected(&format!("'{missing}'")),
        })
    }

    pub fn expected(&self, what: &str) -> Error {
        let token = self.peek();
        let shown: String = token.text.lines().next().unwrap_or_default().chars().take(40).collect();
        let found = match token.kind {
            Kind::End => "the end of the statement".to_owned(),
            Kind::String | Kind::Quoted => shown,
            _ => format!("'{shown}'"),
        };
        Error::new(format!("expected {what}, found {found}"), token.span())
    }

    pub fn expected_one_of<'p>(&self, phrases: impl IntoIterator<Item = &'p str>) -> Error {
        let mut phrases = phrases.into_iter().collect_vec();
        let last = phrases.pop().unwrap_or_default();
        self.expected(&format!("{} or {last}", phrases.join(", ")))
    }

    /// What follows `phrase`, if the phrase comes next.
    pub fn clause<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(phrase).then(|| rule(self)).transpose()
    }

    /// Like [`Self::clause`], for a list that is empty without its phrase.
    pub fn list_clause<T>(&mut self, phrase: &str, rule: impl FnOnce(&mut Self) -> Result<Vec<T>>) -> Result<Vec<T>> {
        Ok(self.clause(phrase, rule)?.unwrap_or_default())
    }

    /// One or more items, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn in_parens<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = rule(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    pub fn paren_list<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.in_parens(|p| p.list(item))
    }

    /// A whole number without a sign.
    pub fn unsigned<T: FromStr>(&mut self) -> Result<T> {
        let token = self.peek();
        if token.kind != Kind::Number || !token.text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(self.expected("a whole number"));
        }
        self.advance().text.parse().map_err(|_| Error::new("this number is too large here", token.span()))
    }

    pub fn with_source<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<WithSource<T>> {
        let start = self.here();
        let tree = rule(self)?;
        let span = self.since(start);
        Ok(WithSource { tree, source: self.source[span.start..span.end].to_owned(), span })
    }

    /// Runs a rule that can reach itself again.
    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(Error::new(format!("nesting is deeper than the limit of {MAX_NESTING} levels"), self.here()));
        }
        self.nesting += 1;
        let siblings = std::mem::take(&mut self.height);
        let tree = rule(self)?;
        self.height = self.height.max(siblings);
        self.nesting -= 1;
        Ok(tree)
    }

    pub fn nested_query<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.query_nesting == MAX_QUERY_NESTING {
            let message = format!("queries are nested deeper than the limit of {MAX_QUERY_NESTING} levels");
            return Err(Error::new(message, self.here()));
        }
        self.query_nesting += 1;
        let tree = rule(self)?;
        self.query_nesting -= 1;
        Ok(tree)
    }

    /// Counts a node that is put on top of all that the open expression has read.
    pub fn grow(&mut self) -> Result<()> {
        self.height += 1;
        if self.height > MAX_EXPRESSION_DEPTH {
            let message = format!("the expression is deeper than the limit of {MAX_EXPRESSION_DEPTH} operators");
            return Err(Error::new(message, self.here()));
        }
        Ok(())
    }
}
