//! One version of a resource, and whether an answer to a range continues it. Two versions must never be joined.

use super::facts::ResponseFacts;
use crate::headers::{ContentRange, Headers};
use crate::retry::Fingerprint;

/// A partial download stores `Version::resource`, so its recipe is fixed.
const RESOURCE_DIGITS: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    /// What `If-Range` takes.
    pub validator: String,
    pub size: Option<f64>,
    /// A digest of where it came from. A validator says nothing of another resource that a redirect may lead to.
    pub resource: String,
}

/// What the answer to a range holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// A body from its start.
    Whole,
    /// The next bytes of the same version.
    Rest(ContentRange),
    /// Something else, or something that could be either.
    Neither,
}

impl Version {
    /// Of a 200. `None` if its body cannot be continued.
    pub fn of(response: &ResponseFacts) -> Option<Self> {
        let headers = Headers(&response.headers);
        let validator = headers.range_validator()?;
        Some(Self {
            validator: validator.into(),
            size: headers.content_length(),
            resource: resource(response, validator),
        })
    }

    /// Judges the answer to a range from `offset`. Some servers ignore `If-Range`, and some send a part as a 200.
    pub fn judge(&self, status: u16, response: &ResponseFacts, offset: f64) -> Answer {
        let (headers, is_tag) = (Headers(&response.headers), is_tag(&self.validator));
        let named = self.validator_in(headers);
        let is_other = self.is_other(response);
        // RFC 9110, 15.3.7: the answer to `If-Range` must repeat an ETag, but need not repeat a date.
        let is_same = !is_other && !headers.is_encoded() && (named.is_some() || (status == 206 && !is_tag));
        let range = match (status, headers.get("content-range"), headers.content_length()) {
            (200 | 206, Some(_), _) => headers.content_range(),
            (200, None, Some(length)) if self.size == Some(offset + length) => {
                Some(ContentRange { start: offset, end: offset + length, size: self.size })
            }
            (200, None, length) if is_other || (length.is_some() && length == self.size) => return Answer::Whole,
            _ => None,
        };
        let Some(range) = range else { return Answer::Neither };
        let size = self.size.or(range.size);
        let fits = size.is_none_or(|size| range.end <= size && range.size.is_none_or(|stated| stated == size));
        if status == 200 && range.start == 0.0 && range.size == Some(range.end) {
            Answer::Whole
        } else if is_same && fits && range.start == offset {
            Answer::Rest(ContentRange { size, ..range })
        } else {
            Answer::Neither
        }
    }

    /// Whether a 416 agrees that this version ends at `offset`.
    pub fn ends_at(&self, response: &ResponseFacts, offset: f64) -> bool {
        !self.is_other(response) && Headers(&response.headers).unsatisfied_size().is_none_or(|size| size == offset)
    }

    fn is_other(&self, response: &ResponseFacts) -> bool {
        self.validator_in(Headers(&response.headers)).is_some_and(|it| it != self.validator)
            || resource(response, &self.validator) != self.resource
    }

    fn validator_in<'a>(&self, headers: Headers<'a>) -> Option<&'a str> {
        headers.get(if is_tag(&self.validator) { "etag" } else { "last-modified" })
    }
}

fn is_tag(validator: &str) -> bool {
    validator.starts_with('"')
}

/// Mirrors differ in their hosts, and signed links in their queries. A date alone is too weak to excuse another query.
/// Without a redirect, the query is the caller's own, and is the same in every request.
fn resource(response: &ResponseFacts, validator: &str) -> String {
    let path = response.url.splitn(4, '/').nth(3).unwrap_or_default();
    let ignores_query = is_tag(validator) || !response.is_redirected;
    let path = if ignores_query { path.split('?').next().unwrap_or_default() } else { path };
    let mut digest = Fingerprint::of(&[b"/", path.as_bytes()]).finish();
    digest.truncate(RESOURCE_DIGITS);
    digest
}

#[cfg(test)]
mod tests {
    use super::*;

    const DATE: &str = "last-modified:Thu, 15 Jan 2026 12:00:00 GMT\ndate:Thu, 15 Jan 2026 13:00:00 GMT";
    const TAG: &str = "etag:\"a\"";

    fn response(headers: String, url: &str) -> ResponseFacts {
        ResponseFacts { headers, url: url.into(), is_redirected: true }
    }

    fn rest(end: f64) -> Answer {
        Answer::Rest(ContentRange { start: 40.0, end, size: Some(100.0) })
    }

    #[test]
    fn a_part_must_start_at_the_offset_and_be_of_the_same_version() {
        use Answer::{Neither, Whole};
        for (first, status, later, lines, expected) in [
            (TAG, 206, TAG, "content-range:bytes 40-99/100\ncontent-length:60", rest(100.0)),
            (TAG, 206, TAG, "content-range:bytes 40-49/100", rest(50.0)),
            (TAG, 206, TAG, "content-range:bytes 40-99/*", rest(100.0)),
            (TAG, 206, TAG, "content-range:bytes 40-100/*", Neither),
            (TAG, 206, TAG, "content-range:bytes 40-99/100\ncontent-length:100", Neither),
            (TAG, 206, TAG, "content-range:bytes 39-99/100", Neither),
            (TAG, 206, TAG, "content-range:bytes 40-100/100", Neither),
            (TAG, 206, TAG, "content-range:bytes 40-99/101", Neither),
            (TAG, 206, TAG, "content-range:bytes 40-99/100\ncontent-encoding:gzip", Neither),
            (TAG, 206, TAG, "content-length:60", Neither),
            (TAG, 206, "etag:\"b\"", "content-range:bytes 40-99/100", Neither),
            (TAG, 206, "", "content-range:bytes 40-99/100", Neither),
            (DATE, 206, "", "content-range:bytes 40-99/100", rest(100.0)),
            (DATE, 206, "last-modified:Fri, 16 Jan 2026 12:00:00 GMT", "content-range:bytes 40-99/100", Neither),
            (TAG, 200, TAG, "content-range:bytes 40-99/100", rest(100.0)),
            (TAG, 200, TAG, "content-length:60", rest(100.0)),
            (TAG, 200, "", "content-length:60", Neither),
            (TAG, 200, TAG, "content-length:70", Neither),
            (TAG, 200, TAG, "", Neither),
            (TAG, 200, TAG, "content-length:100", Whole),
            (TAG, 200, TAG, "content-range:bytes 0-99/100", Whole),
            (TAG, 200, "etag:\"b\"", "", Whole),
            (TAG, 200, "etag:\"b\"", "content-range:bytes 40-99/100", Neither),
        ] {
            let version = Version::of(&response(format!("{first}\ncontent-length:100"), "")).unwrap();
            let answer = version.judge(status, &response(format!("{later}\n{lines}"), ""), 40.0);
            assert_eq!(answer, expected, "{first}: {status} {later} {lines}");
        }
    }

    #[test]
    fn a_part_must_be_of_the_same_resource() {
        for (validator, url, is_same) in [
            (TAG, "https://mirror.test/v1?signature=2", true),
            (TAG, "https://a.test/v2?signature=1", false),
            (DATE, "https://mirror.test/v1?signature=1", true),
            (DATE, "https://a.test/v1?signature=2", false),
        ] {
            let version = Version::of(&response(validator.into(), "https://a.test/v1?signature=1")).unwrap();
            let part = response(format!("{validator}\ncontent-range:bytes 40-99/100"), url);
            assert_eq!(version.judge(206, &part, 40.0) == rest(100.0), is_same, "{validator} {url}");
        }
    }
}
