//! The headers that say which bytes of which version a response holds.

use super::date::parse_date;
use super::map::Headers;

/// The headers that are read here, separated by spaces.
pub const RANGE_NAMES: &str = "accept-ranges content-encoding content-length content-range date etag last-modified";

/// The bytes from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContentRange {
    pub start: f64,
    pub end: f64,
    /// Of the whole body; `None` if the server does not know it.
    pub size: Option<f64>,
}

impl<'a> Headers<'a> {
    pub fn content_length(self) -> Option<f64> {
        self.get("content-length").and_then(whole)
    }

    pub fn is_encoded(self) -> bool {
        self.get("content-encoding").is_some_and(|it| !it.is_empty() && !it.eq_ignore_ascii_case("identity"))
    }

    /// `None` also if it contradicts itself or the length.
    pub fn content_range(self) -> Option<ContentRange> {
        let (unit, range) = self.get("content-range")?.split_once(' ')?;
        let (span, size) = range.split_once('/')?;
        let (first, last) = span.split_once('-')?;
        let (start, end) = (whole(first)?, whole(last)? + 1.0);
        let size = if size == "*" { None } else { Some(whole(size)?) };
        let has_its_length = self.get("content-length").is_none_or(|it| whole(it) == Some(end - start));
        let is_sound = unit.eq_ignore_ascii_case("bytes") && start < end && size.is_none_or(|size| end <= size);
        (is_sound && has_its_length).then_some(ContentRange { start, end, size })
    }

    /// The whole body's size, as a 416 states it.
    pub fn unsatisfied_size(self) -> Option<f64> {
        whole(self.get("content-range")?.split_once("*/")?.1)
    }

    /// What `If-Range` takes. `None` unless equal validators mean equal bytes.
    pub fn range_validator(self) -> Option<&'a str> {
        if self.is_encoded() || self.get("accept-ranges").is_some_and(|unit| unit.eq_ignore_ascii_case("none")) {
            return None;
        }
        if let Some(tag) = self.get("etag") {
            return (tag.len() > 1 && tag.starts_with('"') && tag.ends_with('"')).then_some(tag);
        }
        // A file can change twice within the second that its date names.
        let modified = self.get("last-modified")?;
        (parse_date(self.get("date")?)? - parse_date(modified)? >= 1000.0).then_some(modified)
    }
}

fn whole(text: &str) -> Option<f64> {
    text.parse::<u64>().ok().filter(|number| *number < 1 << 53).map(|number| number as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_strong_validator_of_unencoded_bytes_counts() {
        let dated =
            |date| format!("last-modified:Thu, 15 Jan 2026 12:00:00 GMT\ndate:Thu, 15 Jan 2026 12:00:0{date} GMT");
        for (lines, counts) in [
            ("etag:\"a\"", true),
            ("etag:W/\"a\"", false),
            ("etag:\"a\"\ncontent-encoding:gzip", false),
            ("etag:\"a\"\naccept-ranges:none", false),
            (&dated(1), true),
            (&dated(0), false),
            (&(dated(1) + "\netag:W/\"a\""), false),
            ("", false),
        ] {
            assert_eq!(Headers(lines).range_validator().is_some(), counts, "{lines}");
        }
    }
}
