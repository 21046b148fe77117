//! The evidence that hosts under one parent domain share a limit.
//!
//! Hosts that are refused together join their site, and are paced as one. That is a trial: a host that keeps being the
//! first to be refused has a limit of its own, and leaves.

use crate::host::SIGNIFICANT;

/// Two hosts were refused together if no more than this time passed, and so many requests were served, in between.
const TOGETHER_MS: f64 = 1000.0;
const SERVED_BETWEEN: u32 = 1;

/// The last two labels of an origin's name, with a wildcard before them; `None` for an address or a single label.
pub fn site_name(origin: &str) -> Option<String> {
    let mut labels = origin.split_once("://")?.1.split(':').next()?.trim_end_matches('.').rsplit('.');
    let (last, second) = (labels.next()?, labels.next()?);
    last.parse::<u8>().is_err().then(|| format!("*.{second}.{last}"))
}

/// What a site remembers of its hosts, which it knows by number.
#[derive(Debug, Default)]
pub struct Site {
    /// The host that was refused last and when, and how many requests have been served since.
    refused: Option<(usize, f64)>,
    served_since: u32,
    is_served_since_strike: bool,
    /// The host with which its trouble last began.
    struck: Option<usize>,
    /// The hosts take turns in rounds, with one call of each in a round. This is the number of the present round.
    pub round: f64,
}

impl Site {
    pub fn note_served(&mut self, sent_at: f64) {
        self.is_served_since_strike = true;
        self.served_since += u32::from(self.refused.is_some_and(|(_, at)| sent_at >= at));
        self.refused = self.refused.filter(|_| self.served_since <= SERVED_BETWEEN);
    }

    /// Notes a refusal, and says whether it came together with another host's.
    pub fn note_refused(&mut self, host: usize, sent_at: f64, now: f64) -> bool {
        self.served_since = 0;
        self.refused.replace((host, now)).is_some_and(|(other, at)| other != host && sent_at - at < TOGETHER_MS)
    }
}

/// One host's standing in its site.
#[derive(Debug, Default)]
pub struct Sibling {
    is_member: bool,
    /// The evidence, as a log-likelihood ratio, that it has a limit of its own.
    strikes: f64,
    is_served_since_strike: bool,
    /// How often it has been refused together with another, and how often it must be before it joins.
    coincidences: u32,
    coincidences_needed: u32,
    /// The last round in which one of its calls has a place.
    round: f64,
}

impl Sibling {
    pub fn is_member(&self) -> bool {
        self.is_member
    }

    pub fn is_new(&self) -> bool {
        self.coincidences_needed == 0
    }

    pub fn note_served(&mut self) {
        self.is_served_since_strike = true;
    }

    /// The round in which its next call has its turn.
    pub fn next_round(&mut self, site: &Site) -> f64 {
        self.round = self.round.max(site.round) + 1.0;
        self.round
    }

    pub fn note_coincidence(&mut self) {
        self.coincidences = self.coincidences.saturating_add(1);
        self.is_member |= self.coincidences >= self.coincidences_needed;
    }

    /// Notes that new trouble at the site begins with this `host`, which is one of so many `hosts`.
    pub fn strike(&mut self, host: usize, site: &mut Site, hosts: u32) {
        // The rest of a run of failures is no new trouble.
        if !std::mem::take(&mut site.is_served_since_strike) {
            return;
        }
        let (is_repeated, was_served) =
            (site.struck.replace(host) == Some(host), std::mem::take(&mut self.is_served_since_strike));
        // Under a shared limit, each member is as likely as any other to be refused first.
        self.strikes = match (is_repeated, was_served) {
            (true, _) => self.strikes + f64::from(hosts.max(2)).ln(),
            (false, false) => self.strikes + 1.0,
            (false, true) => 0.0,
        };
        if self.strikes >= SIGNIFICANT {
            // Each time that it leaves, it takes twice the evidence to bring it back.
            let coincidences_needed = self.coincidences_needed.max(1).saturating_mul(2);
            *self = Self { coincidences_needed, ..Self::default() };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_is_the_last_two_labels_of_a_name() {
        for origin in ["https://shop.test", "http://a.b.shop.test:8080", "https://www.shop.test."] {
            assert_eq!(site_name(origin).as_deref(), Some("*.shop.test"));
        }
        for origin in ["http://127.0.0.1:80", "http://[::ffff:1]:80", "http://localhost", "null", ""] {
            assert_eq!(site_name(origin), None, "{origin}");
        }
    }
}
