//! The quotas that a response reports, in any of the dialects in use.

use super::announcement::{Announcement, REQUESTS, RateLimit, tightest_request_quota};
use super::date::{SMALLEST_EPOCH_MS, SMALLEST_EPOCH_SECONDS, parse_date};
use super::dialects::{BUCKET, Count, DIALECTS, Dialect, Reset};
use super::duration::{parse_count, parse_duration, parse_number, time_until, whole_ms};
use super::fields::{bare_item, members, unquoted, value_of};
use super::map::Headers;

/// What a bare number in a reset header means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ResetUnit {
    #[default]
    Auto,
    Seconds,
    Ms,
    EpochSeconds,
    EpochMs,
}

/// Every policy in the headers. `now` is epoch milliseconds.
pub fn parse_rate_limits(headers: Headers, now: f64, unit: ResetUnit) -> Vec<Announcement> {
    if !headers.tells_of_limits() {
        return Vec::new();
    }
    let mut reader = Reader { headers, server_time: headers.server_time(now), unit, found: Vec::new() };
    reader.read_combined_field();
    DIALECTS.iter().for_each(|dialect| reader.read_dialect(dialect));
    reader.found
}

/// The tightest quota of requests in the headers.
pub fn parse_rate_limit(headers: Headers, now: f64, unit: ResetUnit) -> Option<RateLimit> {
    tightest_request_quota(&parse_rate_limits(headers, now, unit))
}

struct Reader<'a> {
    headers: Headers<'a>,
    server_time: f64,
    unit: ResetUnit,
    found: Vec<Announcement>,
}

impl Reader<'_> {
    fn add(&mut self, name: Option<&str>, unit: &str, refills: bool, counts: RateLimit) {
        let RateLimit { limit, remaining, reset_ms } = counts;
        let name = name.filter(|name| !name.is_empty()).map(String::from);
        let limit = limit.filter(|limit| *limit > 0.0);
        let is_by_resource = name.is_some() && self.headers.get(BUCKET).is_some();
        let announcement =
            Announcement { name, unit: unit.into(), limit, remaining, reset_ms, refills, is_by_resource };
        if !self.found.contains(&announcement) {
            self.found.push(announcement);
        }
    }

    /// `RateLimit`, as a dictionary (IETF draft 7) or as a list of named policies (draft 8 and later).
    fn read_combined_field(&mut self) {
        let Some(field) = self.headers.get("ratelimit") else { return };
        // Close separates the dictionary's entries with semicolons.
        let entry = |key| value_of(field, ',', key).or_else(|| value_of(field, ';', key)).map(bare_item);
        let entries = ["limit", "remaining", "reset"].map(entry);
        let [limit, remaining, reset] = entries;
        if let Some(remaining) = remaining.and_then(parse_count) {
            let reset_ms = reset.and_then(|reset| self.reset_ms(reset, self.unit));
            self.add(None, REQUESTS, false, RateLimit { limit: limit.and_then(parse_count), remaining, reset_ms });
        }
        let is_dictionary = entries.iter().any(Option::is_some);
        for member in members(field, ',').take(MAX_POLICIES) {
            let name = policy_name(member);
            // In a dictionary, `a=1` is an entry that we do not know, and no policy.
            if name.is_some() || !is_dictionary {
                self.read_policy(name, member);
            }
        }
    }

    fn read_policy(&mut self, name: Option<&str>, member: &str) {
        let parameter = |key, later_key| value_of(member, ';', key).or_else(|| value_of(member, ';', later_key));
        let Some(remaining) = parameter("r", "a").and_then(parse_count) else { return };
        let reset_ms = parameter("t", "w").and_then(|reset| self.reset_ms(reset, self.unit));
        let policies = self.headers.get("ratelimit-policy").unwrap_or_default();
        let policy = members(policies, ',').find(|policy| policy_name(policy) == name).unwrap_or_default();
        let limit = value_of(policy, ';', "q").and_then(parse_count);
        // The drafts spell the default unit both ways.
        let unit = value_of(policy, ';', "qu").map(unquoted).filter(|unit| !matches!(*unit, "" | "request"));
        self.add(name, unit.unwrap_or(REQUESTS), false, RateLimit { limit, remaining, reset_ms });
    }

    fn read_dialect(&mut self, dialect: &Dialect) {
        let headers = self.headers;
        let (counts, limits) = match dialect.count {
            Count::Remaining(name) | Count::Used(name) => (headers.get(name), None),
            Count::UsedOfLimit => headers.get(dialect.limit).and_then(|both| both.split_once('/')).unzip(),
        };
        let Some(counts) = counts else { return };
        let limits = limits.or(headers.get(dialect.limit)).unwrap_or_default();
        let names = dialect.named_by.iter().find_map(|name| headers.get(name)).or(dialect.name);
        // Lists run in parallel, one member for each policy.
        for (index, count) in members(counts, ',').enumerate().take(MAX_POLICIES) {
            let (count, limit) = (parse_count(bare_item(count)), parse_count(nth(limits, index)));
            let remaining = match dialect.count {
                Count::Remaining(_) => count,
                Count::Used(_) | Count::UsedOfLimit => limit.zip(count).map(|(limit, used)| (limit - used).max(0.0)),
            };
            if let Some(remaining) = remaining.filter(|_| limit != Some(0.0) || dialect.obeys_zero) {
                let counts = RateLimit { limit, remaining, reset_ms: self.time_to(&dialect.reset, index) };
                self.add(names.map(|names| nth(names, index)), dialect.unit, dialect.refills, counts);
            }
        }
    }

    /// The time to the reset of the policy at `index`.
    fn time_to(&self, reset: &Reset, index: usize) -> Option<f64> {
        let get = |name| self.headers.get(name);
        match *reset {
            Reset::Unstated => None,
            Reset::In(name) => {
                let resets = get(name)?;
                let to_date = parse_date(resets).map(|instant| time_until(instant, self.server_time));
                to_date.or_else(|| self.reset_ms(nth(resets, index), self.unit))
            }
            Reset::InOrAfter(name, after) => get(after)
                .and_then(|seconds| self.reset_ms(nth(seconds, 0), ResetUnit::Seconds))
                .or_else(|| self.time_to(&Reset::In(name), index)),
            Reset::Within(ms) => Some(ms),
            Reset::WithinMsIn(name) => self.reset_ms(get(name)?, ResetUnit::Ms),
            Reset::Aligned(lengths) => {
                let length = lengths.get(index)?;
                Some(time_until(((self.server_time / length).floor() + 1.0) * length, self.server_time))
            }
        }
    }

    fn reset_ms(&self, text: &str, unit: ResetUnit) -> Option<f64> {
        let Some(number) = parse_number(text) else { return parse_duration(text).map(whole_ms) };
        let (as_ms, as_seconds) = (number.times(1.0), number.times(1000.0));
        Some(whole_ms(match unit {
            ResetUnit::Auto if as_ms >= SMALLEST_EPOCH_MS => as_ms - self.server_time,
            ResetUnit::Auto if as_ms >= SMALLEST_EPOCH_SECONDS => as_seconds - self.server_time,
            ResetUnit::Auto | ResetUnit::Seconds => as_seconds,
            ResetUnit::Ms => as_ms,
            ResetUnit::EpochSeconds => as_seconds - self.server_time,
            ResetUnit::EpochMs => as_ms - self.server_time,
        }))
    }
}

/// Matching members across lists is quadratic, and no server has more policies than this.
const MAX_POLICIES: usize = 32;

/// The name that opens a member. Some servers leave it out, and begin with a parameter.
fn policy_name(member: &str) -> Option<&str> {
    Some(bare_item(member)).filter(|item| item.starts_with('"') || !item.contains('=')).map(unquoted)
}

/// The bare member at `index` of a list; the last, if the list is shorter.
fn nth(list: &str, index: usize) -> &str {
    bare_item(members(list, ',').take(index + 1).last().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: f64 = 1_768_478_400_000.0;

    fn parse(lines: &str, unit: ResetUnit) -> Option<RateLimit> {
        parse_rate_limit(Headers(lines), NOW, unit)
    }

    #[test]
    fn the_reset_unit_settles_what_a_number_means() {
        for (unit, reset, expected) in [
            (ResetUnit::Ms, "1500", 1500.0),
            (ResetUnit::Seconds, "1768478402", 1_768_478_402_000.0),
            (ResetUnit::EpochSeconds, "1768478402", 2000.0),
            (ResetUnit::EpochMs, "1768478402000", 2000.0),
            (ResetUnit::EpochMs, "5", 0.0),
        ] {
            let quota = parse(&format!("x-ratelimit-remaining:1\nx-ratelimit-reset:{reset}"), unit).unwrap();
            assert_eq!(quota.reset_ms, Some(expected), "{unit:?}");
        }
    }

    #[test]
    fn parallel_lists_give_the_tightest_policy() {
        let lines = "x-ratelimit-limit:1, 15000\nx-ratelimit-remaining:0, 0\nx-ratelimit-reset:1, 900";
        let expected = RateLimit { limit: Some(15000.0), remaining: 0.0, reset_ms: Some(900_000.0) };
        assert_eq!(parse(lines, ResetUnit::Auto), Some(expected));
    }

    #[test]
    fn the_least_remaining_counts_wherever_it_stands() {
        for field in [r#""a";r=2;t=1, "b";r=9;t=50"#, r#""a";r=2;t=1, "b";r=2;t=0"#] {
            let quota = parse(&format!("ratelimit:{field}"), ResetUnit::Auto).unwrap();
            assert_eq!((quota.remaining, quota.reset_ms), (2.0, Some(1000.0)), "{field}");
        }
    }

    #[test]
    fn a_reset_may_be_an_http_date() {
        let lines = "x-ratelimit-remaining:0\nx-ratelimit-reset:Thu, 15 Jan 2026 12:00:09 GMT";
        assert_eq!(parse(lines, ResetUnit::Auto).unwrap().reset_ms, Some(9000.0));
    }

    #[test]
    fn a_negative_or_endless_count_is_no_quota() {
        assert_eq!(parse("x-ratelimit-remaining:-1\nx-ratelimit-reset:5", ResetUnit::Auto), None);
        assert_eq!(parse(&format!("x-ratelimit-remaining:{}", "9".repeat(400)), ResetUnit::Auto), None);
    }
}
