//! Continuing a body from where it broke off, in this call or in an earlier run.

use super::facts::{Progress, ResponseFacts};
use super::version::{Answer, Version};
use crate::headers::ContentRange;

/// An attempt has made real progress if it got this much further than any before it, or this share of the whole.
const PROGRESS_BYTES: f64 = 16_384.0;
const PROGRESS_SHARE: f64 = 1.0 / 64.0;
/// A download that was being continued and must start afresh, as when its file changes, gets credit for the same
/// bytes again, but only so often.
const FRESH_STARTS: u32 = 3;
/// After this many parts that were too small to count as progress, each further one costs an attempt.
const SMALL_PARTS: u32 = 1000;

/// A break after which the body can be continued.
#[derive(Clone, Copy, Debug)]
pub struct Break {
    pub has_progressed: bool,
    /// Whether the response held all that it promised, which was less than the rest.
    pub is_end_of_part: bool,
}

#[derive(Debug, Default)]
pub struct Resumption {
    /// The version of a body that waits for its rest, and how much of it has come.
    pending: Option<(Version, f64)>,
    /// That of the body that is being read, once it has been continued.
    continued: Option<Version>,
    /// Where the latest part said that it would end.
    part_end: Option<f64>,
    furthest: f64,
    /// Whether the server has honoured a range since the last fresh start.
    has_continued: bool,
    fresh_starts: u32,
    small_parts: u32,
}

impl Resumption {
    /// `stored` is what an earlier run has kept: a version, and how many of its bytes.
    pub fn new(stored: Option<(Version, f64)>) -> Self {
        Self { furthest: stored.as_ref().map_or(0.0, |it| it.1), pending: stored, ..Self::default() }
    }

    /// The offset and the validator that the next request must carry.
    pub fn range(&self) -> Option<(f64, &str)> {
        self.pending.as_ref().map(|(version, offset)| (*offset, version.validator.as_str()))
    }

    pub fn continued(&self) -> Option<&Version> {
        self.continued.as_ref()
    }

    /// Notes a break in the body of a GET, which began with the 200 `first`. `None` if it cannot be continued.
    pub fn note_break(&mut self, first: &ResponseFacts, Progress { bytes, is_whole, .. }: Progress) -> Option<Break> {
        let version = self.continued.take().or_else(|| Version::of(first))?;
        if is_whole || bytes == 0.0 || version.size.is_some_and(|size| bytes >= size) {
            return None;
        }
        let enough = version.size.map_or(PROGRESS_BYTES, |size| PROGRESS_BYTES.min(size * PROGRESS_SHARE));
        let has_progressed = bytes >= self.furthest + enough;
        (self.furthest, self.pending) = (self.furthest.max(bytes), Some((version, bytes)));
        let is_end_of_part = self.part_end == Some(bytes) && (has_progressed || self.small_parts < SMALL_PARTS);
        self.small_parts += u32::from(is_end_of_part && !has_progressed);
        Some(Break { has_progressed, is_end_of_part })
    }

    /// Takes the answer to the range. `None` if none was asked for, or if the status says nothing about it.
    pub fn take_answer(&mut self, status: u16, response: &ResponseFacts) -> Option<Answer> {
        let (version, offset) = self.pending.as_ref()?;
        let answer = match status {
            200 | 206 => version.judge(status, response, *offset),
            // If no response has stated the size, only a refused request for more shows that the body is complete.
            416 if version.size.is_none() && self.part_end == Some(*offset) && version.ends_at(response, *offset) => {
                Answer::Rest(ContentRange { start: *offset, end: *offset, size: Some(*offset) })
            }
            201..300 | 416 => Answer::Neither,
            _ => return None,
        };
        if let Answer::Rest(ContentRange { end, size, .. }) = answer {
            self.continued = self.pending.take().map(|(version, _)| Version { size, ..version });
            (self.part_end, self.has_continued) = (Some(end), true);
        }
        Some(answer)
    }

    /// Starts afresh.
    pub fn give_up(&mut self) {
        if std::mem::take(&mut self.has_continued) && self.fresh_starts < FRESH_STARTS {
            (self.furthest, self.fresh_starts) = (0.0, self.fresh_starts + 1);
        }
        (self.pending, self.continued, self.part_end) = (None, None, None);
    }
}
