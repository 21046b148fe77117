//! The changes of a host that `observe` hears of.

use crate::call::observation::HostChange;
use crate::host::{Cause, Limits, Stats};

/// A rate rises without a break, so it is told of only when it has moved by this factor.
const RATE_STEP: f64 = 1.1;

#[derive(Debug, Default)]
pub struct HostChanges {
    /// What `observe` was last told.
    told: Option<Stats>,
    /// The caller's rate and concurrency at the last look.
    settings: Option<(f64, (u32, bool))>,
}

impl HostChanges {
    pub fn since_last(&mut self, stats: Stats, limits: &Limits, now: f64) -> impl Iterator<Item = HostChange> {
        let settings = (limits.requests_per_second, (limits.concurrency, limits.is_auto));
        let former = self.settings.replace(settings).unwrap_or(settings);
        let (is_rate_set, is_concurrency_set) = (former.0 != settings.0, former.1 != settings.1);
        let told = self.told.get_or_insert(Stats { paused_until: None, trouble: None, ..stats });
        let pause = stats.paused_until.filter(|until| Some(*until) > told.paused_until);
        told.paused_until = pause.or(told.paused_until);

        let Stats { requests_per_second, concurrency, trouble, .. } = stats;
        let ratio = requests_per_second / told.requests_per_second;
        // The gaps between the probes of a host that is down are no rate.
        let rate = (ratio.max(1.0 / ratio) > RATE_STEP && trouble.is_none()).then(|| {
            told.requests_per_second = requests_per_second;
            let why = match 1000.0 / requests_per_second {
                interval_ms if interval_ms > 0.0 && interval_ms <= limits.crawl_delay_ms * RATE_STEP => "crawl-delay",
                _ if is_rate_set => "configured",
                _ if requests_per_second == limits.requests_per_second && requests_per_second.is_finite() => {
                    "configured"
                }
                _ if ratio < 1.0 => "failures",
                _ => "trial",
            };
            HostChange::Rate { requests_per_second, why }
        });
        let why = match std::mem::replace(&mut told.concurrency, concurrency) {
            former if concurrency == former => None,
            _ if is_concurrency_set => Some("configured"),
            former if concurrency > former => Some("trial"),
            _ => Some(if stats.has_connection_limit { "failures" } else { "latency" }),
        };
        let health = (std::mem::replace(&mut told.trouble, trouble) != trouble).then_some(match trouble {
            Some(Cause::Blocked) => HostChange::Health { health: "blocked", why: "failures" },
            Some(_) => HostChange::Health { health: "down", why: "failures" },
            None => HostChange::Health { health: "up", why: "probe" },
        });
        let pause = pause.map(|until| HostChange::Pause { ms: until - now });
        [pause, rate, why.map(|why| HostChange::Concurrency { concurrency, why }), health].into_iter().flatten()
    }
}
