//! The stored form of a host's state: `forbear`, a version, and the fields in a fixed order, separated by spaces.
//!
//! Each field is a whole number of thousandths, so times are microseconds on the store's clock. A time that has
//! never been set is `-`. Any change to the fields needs a new version, and the old ones must stay readable.

use super::state::State;
use super::{NEVER, StoreFault};
use crate::headers::MAX_PARSED_MS;
use crate::headers::fields::split;

const PREFIX: &str = "forbear ";
const VERSION: u64 = 1;
/// Turns are booked and clocks disagree by less than this, and no gap is longer.
const FURTHEST_MS: f64 = 600_000.0;
/// Larger counts are stored as this, which is as good as endless.
const LARGEST_COUNT: f64 = 1e12;

/// The kind of a stored number, which sets its valid range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// A time in the past or the near future.
    Moment,
    /// A time that the server chose.
    Deadline,
    Gap,
    Count,
    Share,
}

impl Field {
    fn is_time(self) -> bool {
        matches!(self, Self::Moment | Self::Deadline)
    }

    fn largest(self, store_now: f64) -> f64 {
        match self {
            Self::Moment => store_now + FURTHEST_MS,
            Self::Deadline => store_now + 2.0 * MAX_PARSED_MS,
            Self::Gap => FURTHEST_MS,
            Self::Count => LARGEST_COUNT,
            Self::Share => 1.0,
        }
    }
}

pub trait Fields {
    fn fields(&mut self, visit: &mut dyn FnMut(Field, &mut f64));
}

/// `offset` is the store's clock minus ours.
pub fn encode(mut state: State, offset: f64, now: f64) -> String {
    let mut text = String::from(PREFIX);
    push_number(&mut text, VERSION);
    state.fields(&mut |field, value| {
        text.push(' ');
        if *value == NEVER {
            text.push('-');
        } else {
            let stored = if field.is_time() { *value + offset } else { *value };
            push_number(&mut text, (stored.min(field.largest(now + offset)) * 1000.0 + 0.5) as u64);
        }
    });
    text
}

pub fn decode(text: &str, offset: f64, store_now: f64) -> Result<State, StoreFault> {
    let mut words = split(text.strip_prefix(PREFIX).ok_or(StoreFault::Corrupt)?, b' ');
    match words.next().and_then(number) {
        Some(VERSION) => {}
        Some(version) if version > VERSION => return Err(StoreFault::NewerVersion),
        _ => return Err(StoreFault::Corrupt),
    }
    let (mut state, mut valid) = (State::NEW, true);
    state.fields(&mut |field, value| {
        let word = words.next().unwrap_or_default();
        match number(word).map(|thousandths| thousandths as f64 / 1000.0) {
            // The extra thousandth is for rounding.
            Some(stored) if stored <= field.largest(store_now) + 0.001 => {
                *value = if field.is_time() { stored - offset } else { stored };
            }
            _ => valid &= word == "-" && field.is_time(),
        }
    });
    if valid && words.next().is_none() { Ok(state) } else { Err(StoreFault::Corrupt) }
}

/// Whether a store's value can be used, at `store_now` epoch milliseconds. Any text is safe to pass.
pub fn check_stored(text: &str, store_now: f64) -> Result<(), StoreFault> {
    decode(text, 0.0, store_now).map(drop)
}

fn number(word: &str) -> Option<u64> {
    let mut digits = word.bytes().map(|byte| byte.is_ascii_digit().then(|| u64::from(byte - b'0')));
    let first = digits.next()??;
    digits.try_fold(first, |number, digit| number.checked_mul(10)?.checked_add(digit?))
}

fn push_number(text: &mut String, number: u64) {
    if number >= 10 {
        push_number(text, number / 10);
    }
    text.push(char::from(b'0' + (number % 10) as u8));
}
