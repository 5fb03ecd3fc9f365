//! Reads the records of a text file, one after another.

use std::collections::BTreeSet;

use super::Block;
use super::framing::Framing;
use super::input::Input;
use crate::Result;

pub(super) struct Lines {
    pub input: Input,
    pub framing: Framing,
    /// Records that start here or later are another split's.
    pub end: u64,
    pub footer: usize,
}

impl Lines {
    pub fn skip(&mut self, mut count: usize) -> Result<()> {
        while count > 0 {
            if let Some(frame) = self.framing.first(self.input.window(), self.input.at_end()) {
                self.input.advance(frame.next);
                count -= 1;
            } else if !self.input.grow()? {
                break;
            }
        }
        Ok(())
    }

    /// Skips the records that start before `offset`, and notes some starts on the way.
    pub fn walk_to(&mut self, offset: u64, starts: &mut BTreeSet<u64>) -> Result<()> {
        while self.input.offset() < offset {
            if let Some(frame) = self.framing.first(self.input.window(), self.input.at_end()) {
                self.input.advance(frame.next);
            } else if self.input.grow()? {
                starts.insert(self.input.offset());
            } else {
                break;
            }
        }
        Ok(())
    }

    pub fn block(&mut self, most: usize) -> Result<Option<Block>> {
        while self.input.offset() < self.end {
            self.input.top_up(self.end)?;
            let block = self.block_in_window(most.max(1));
            if !block.records.is_empty() {
                return Ok(Some(block));
            }
            if !self.input.grow()? {
                break;
            }
        }
        Ok(None)
    }

    fn block_in_window(&mut self, most: usize) -> Block {
        let (bytes, offset) = (self.input.window().clone(), self.input.offset());
        let (mut records, mut positions) = (Vec::new(), Vec::new());
        let (mut at, mut owned) = (0, 0);
        loop {
            let position = offset + at as u64;
            let wanted = owned < most && position < self.end;
            if !wanted && records.len() - owned >= self.footer {
                break;
            }
            let Some(frame) = self.framing.first(&bytes[at..], self.input.at_end()) else { break };
            records.push(at + frame.record.start..at + frame.record.end);
            positions.push(position as i64);
            (at, owned) = (at + frame.next, owned + usize::from(wanted));
        }
        let count = owned.min(records.len().saturating_sub(self.footer));
        self.input.advance(positions.get(count).map_or(at, |next| (*next as u64 - offset) as usize));
        records.truncate(count);
        positions.truncate(count);
        Block { bytes, records, positions }
    }
}
