//! The run-length encodings.
//!
//! Unlike Java's writer, this one ends a run of literals only for repeats that save more than the two headers cost,
//! and packs distances from the smallest value whenever they are narrower than the values. Longer and tighter runs are
//! smaller and quicker to read, and are often not worth compressing at all.

use crate::orc::encoding::{DELTA, DIRECT, MAX_RUN, PATCHED_BASE, SHORT_REPEAT, WIDTHS, width_code};
use crate::varint::{self, zigzag};

/// About what it costs to interrupt literals for a run of repeats.
const INTERRUPTION_BITS: u32 = 64;
/// A run has room for 31 patches, two of which may be needed to bridge gaps.
const MAX_OUTLIERS: usize = 25;
const MAX_GAP: usize = 255;

enum Segment<'a, T> {
    Repeats(T, usize),
    Literals(&'a [T]),
}

/// Cuts values into runs of at least `least` repeats, and what lies between them.
fn segments<T: Copy + PartialEq>(values: &[T], least: usize, mut emit: impl FnMut(Segment<T>)) {
    let (mut start, mut at) = (0, 0);
    while at + least <= values.len() {
        // Searching backwards passes most of `least` values at one mismatch.
        let value = values[at + least - 1];
        if let Some(other) = values[at..at + least].iter().rposition(|other| *other != value) {
            at += other + 1;
            continue;
        }
        let count = values[at..].iter().take_while(|other| **other == value).count();
        if start < at {
            emit(Segment::Literals(&values[start..at]));
        }
        emit(Segment::Repeats(value, count));
        (start, at) = (at + count, at + count);
    }
    if start < values.len() {
        emit(Segment::Literals(&values[start..]));
    }
}

/// The older encoding, shared by bytes and integers: a byte that counts repeats or literals, and then those.
fn encode_simply<T: Copy + PartialEq>(values: &[T], step: &[u8], out: &mut Vec<u8>, put: impl Fn(&mut Vec<u8>, T)) {
    for block in values.chunks(128) {
        segments(block, 3, |segment| match segment {
            Segment::Repeats(value, count) => {
                out.push(count as u8 - 3);
                out.extend_from_slice(step);
                put(out, value);
            }
            Segment::Literals(values) => {
                out.push((values.len() as u8).wrapping_neg());
                values.iter().for_each(|value| put(out, *value));
            }
        });
    }
}

pub(super) fn encode_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    encode_simply(bytes, &[], out, Vec::push);
}

pub(super) fn encode_v1(values: &[i64], is_signed: bool, out: &mut Vec<u8>) {
    encode_simply(values, &[0], out, |out, value| varint::write(out, stored(value, is_signed)));
}

fn stored(value: i64, is_signed: bool) -> u64 {
    if is_signed { zigzag(value) } else { value as u64 }
}

fn bits_of(number: u64) -> u32 {
    (u64::BITS - number.leading_zeros()).max(1)
}

struct Shape {
    min: i64,
    max: i64,
    /// The largest step, if the values never change direction.
    largest_step: Option<u64>,
}

impl Shape {
    fn of(values: &[i64]) -> Self {
        let (min, max) =
            values.iter().fold((i64::MAX, i64::MIN), |(min, max), value| (min.min(*value), max.max(*value)));
        let is_monotonic = max.checked_sub(min).is_some() && (values.is_sorted() || values.iter().rev().is_sorted());
        let steps = values.windows(2).map(|pair| pair[0].abs_diff(pair[1]));
        Self { min, max, largest_step: is_monotonic.then(|| steps.max().unwrap_or(0)) }
    }
}

pub(super) struct Version2<'a> {
    pub out: &'a mut Vec<u8>,
    pub is_signed: bool,
    pub aligned_bits: u32,
}

impl Version2<'_> {
    pub fn encode(&mut self, values: &[i64]) {
        for block in values.chunks(MAX_RUN) {
            let shape = Shape::of(block);
            let width = self.width(bits_of(shape.largest_step.unwrap_or(shape.max.abs_diff(shape.min))));
            let least = (INTERRUPTION_BITS / width).max(3) as usize;
            segments(block, least, |segment| match segment {
                Segment::Repeats(value, count) => self.repeats(value, count),
                Segment::Literals(values) if values.len() == block.len() => self.literals(values, &shape),
                Segment::Literals(values) => self.literals(values, &Shape::of(values)),
            });
        }
    }

    fn width(&self, bits: u32) -> u32 {
        match bits {
            _ if bits > self.aligned_bits => WIDTHS[width_code(bits)],
            ..=8 => bits.next_power_of_two(),
            _ => bits.next_multiple_of(8),
        }
    }

    fn header(&mut self, kind: u8, code: usize, count: usize) {
        self.out.extend([kind << 6 | (code as u8) << 1 | ((count - 1) >> 8) as u8, (count - 1) as u8]);
    }

    fn repeats(&mut self, value: i64, count: usize) {
        match count {
            ..3 => self.direct(&[value; 2][..count], self.width(bits_of(stored(value, self.is_signed)))),
            3..=10 => {
                let value = stored(value, self.is_signed);
                let length = bits_of(value).div_ceil(8) as usize;
                self.out.push(SHORT_REPEAT << 6 | (length as u8 - 1) << 3 | (count as u8 - 3));
                self.out.extend_from_slice(&value.to_be_bytes()[8 - length..]);
            }
            _ => self.delta_header(0, count, value, 0),
        }
    }

    fn literals(&mut self, values: &[i64], shape: &Shape) {
        if shape.min == shape.max {
            return self.repeats(shape.min, values.len());
        }
        let width = self.width(bits_of(stored(shape.min, self.is_signed) | stored(shape.max, self.is_signed)));
        match shape.largest_step {
            Some(step) if values.len() > 3 => self.deltas(values, step),
            _ => self.patched_base(values, shape, width).unwrap_or_else(|| self.direct(values, width)),
        }
    }

    fn direct(&mut self, values: &[i64], width: u32) {
        self.header(DIRECT, width_code(width), values.len());
        pack(values.iter().map(|value| stored(*value, self.is_signed)), width, self.out);
    }

    fn delta_header(&mut self, code: usize, count: usize, first: i64, step: i64) {
        self.header(DELTA, code, count);
        varint::write(self.out, stored(first, self.is_signed));
        varint::write(self.out, zigzag(step));
    }

    fn deltas(&mut self, values: &[i64], largest_step: u64) {
        // The first step gives the direction, so it must not be zero.
        let leading = values.iter().take_while(|value| **value == values[0]).count() - 1;
        if leading > 0 {
            self.repeats(values[0], leading);
        }
        let values = &values[leading..];
        let step = values[1] - values[0];
        let steps = values[1..].windows(2).map(|pair| pair[0].abs_diff(pair[1]));
        if steps.clone().all(|other| other == step.unsigned_abs()) {
            return self.delta_header(0, values.len(), values[0], step);
        }
        // The code of the width 1 means that all steps are the same.
        let width = self.width(bits_of(largest_step).max(2));
        self.delta_header(width_code(width), values.len(), values[0], step);
        pack(steps, width, self.out);
    }

    /// Writes nothing unless that is shorter than values of `direct_width`.
    fn patched_base(&mut self, values: &[i64], shape: &Shape, direct_width: u32) -> Option<()> {
        let full_bits = Some(bits_of(shape.max.abs_diff(shape.min))).filter(|bits| *bits <= 48)?;
        let base_length = Some((bits_of(shape.min.unsigned_abs()) + 1).div_ceil(8)).filter(|length| *length < 8)?;
        let distances = values.iter().map(|value| (value - shape.min) as u64);
        let width = self.width(usual_bits(distances.clone(), full_bits));
        let patch_width = WIDTHS[width_code(full_bits.saturating_sub(width))];
        let patches = patches(distances.clone(), width, patch_width, full_bits > width);
        let gap_width = patches.iter().map(|patch| bits_of(patch >> patch_width)).max()?;
        let entry_width = WIDTHS[width_code(patch_width + gap_width)];
        let overhead = 24 + 8 * base_length as usize + patches.len() * entry_width as usize;
        if width + patch_width > 64 || values.len() * width as usize + overhead >= values.len() * direct_width as usize
        {
            return None;
        }
        self.header(PATCHED_BASE, width_code(width), values.len());
        self.out.push((base_length as u8 - 1) << 5 | width_code(patch_width) as u8);
        self.out.push((gap_width as u8 - 1) << 5 | patches.len() as u8);
        let base = shape.min.unsigned_abs() | u64::from(shape.min < 0) << (8 * base_length - 1);
        self.out.extend_from_slice(&base.to_be_bytes()[8 - base_length as usize..]);
        pack(distances.map(|distance| distance & ((1 << width) - 1)), width, self.out);
        pack(patches.into_iter(), entry_width, self.out);
        Some(())
    }
}

/// The bits that all but a few numbers need, if those few need at least four more.
fn usual_bits(numbers: impl ExactSizeIterator<Item = u64> + Clone, full_bits: u32) -> u32 {
    let allowed = MAX_OUTLIERS.min(numbers.len() / 20);
    if full_bits <= 4 || numbers.clone().filter(|number| number >> (full_bits - 4) != 0).nth(allowed).is_some() {
        return full_bits;
    }
    let mut numbers: Vec<u64> = numbers.collect();
    bits_of(*numbers.select_nth_unstable_by(allowed, |left, right| right.cmp(left)).1)
}

/// Each is the gap since the one before, and the bits that did not fit. Readers insist on at least one.
fn patches(numbers: impl Iterator<Item = u64>, width: u32, patch_width: u32, are_needed: bool) -> Vec<u64> {
    if !are_needed {
        return vec![0];
    }
    let (mut patches, mut last) = (Vec::new(), 0);
    for (index, number) in numbers.enumerate().filter(|(_, number)| number >> width != 0) {
        while index - last > MAX_GAP {
            patches.push((MAX_GAP as u64) << patch_width);
            last += MAX_GAP;
        }
        patches.push(((index - last) as u64) << patch_width | number >> width);
        last = index;
    }
    patches
}

/// Packs numbers from the highest bit down, and pads the last byte.
fn pack(numbers: impl Iterator<Item = u64>, width: u32, out: &mut Vec<u8>) {
    let (mut word, mut free) = (0, u64::BITS);
    for number in numbers {
        if width < free {
            free -= width;
            word |= number << free;
        } else {
            let rest = width - free;
            out.extend_from_slice(&(word | number >> rest).to_be_bytes());
            free = u64::BITS - rest;
            word = number.checked_shl(free).unwrap_or(0);
        }
    }
    out.extend_from_slice(&word.to_be_bytes()[..(u64::BITS - free).div_ceil(8) as usize]);
}
