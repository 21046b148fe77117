//! A quota as a server announces it.

/// The unit of a quota that names none.
pub const REQUESTS: &str = "requests";

/// One policy, as it stood when a response was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Announcement {
    /// The server's name for the bucket or policy. Parallel lists, such as Brave's, give several without one.
    pub name: Option<String>,
    pub unit: String,
    /// Never 0.
    pub limit: Option<f64>,
    pub remaining: f64,
    pub reset_ms: Option<f64>,
    /// Whether the quota comes back steadily until the reset, rather than all at once then.
    pub refills: bool,
    /// Whether each channel, guild or webhook has a quota of this name to itself, as at Discord.
    pub is_by_resource: bool,
}

impl Announcement {
    pub fn is_spent(&self) -> bool {
        self.remaining < 1.0
    }

    /// Whether it says enough to tell how fast it refills.
    pub fn refills_steadily(&self) -> bool {
        self.refills && self.limit.is_some() && self.reset_ms.is_some()
    }

    /// The time from a spent quota to its next unit.
    pub fn next_unit_ms(&self) -> Option<f64> {
        let steps = self.limit.filter(|_| self.refills).unwrap_or(1.0);
        self.reset_ms.map(|reset| (reset / steps).ceil())
    }

    /// A refusal's wait hint takes precedence, so a spent window must not hold the next request for longer.
    pub fn yield_to_hint(&mut self, hint_ms: f64) {
        // What is left of another unit may be too little for the call.
        if (self.is_spent() || self.unit != REQUESTS) && !self.refills_steadily() && self.next_unit_ms() > Some(hint_ms)
        {
            self.reset_ms = Some(hint_ms);
        }
    }
}

/// Makes a refusal's wait into a spent quota of requests with a name, which holds only the calls that draw on it.
pub fn spend_named_quota(quotas: &mut Vec<Announcement>, wait_ms: f64) {
    let index = quotas.iter().position(|it| it.name.is_some() && it.unit == REQUESTS);
    let (name, limit) = index.map(|index| quotas.remove(index)).map_or((None, None), |it| (it.name, it.limit));
    let (name, unit) = (name.or_else(|| Some("shared".into())), REQUESTS.into());
    let reset_ms = Some(wait_ms);
    quotas
        .insert(0, Announcement { name, unit, limit, remaining: 0.0, reset_ms, refills: false, is_by_resource: true });
}

/// The counts of a quota of requests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateLimit {
    pub limit: Option<f64>,
    pub remaining: f64,
    pub reset_ms: Option<f64>,
}

impl RateLimit {
    pub fn is_spent(&self) -> bool {
        self.remaining < 1.0
    }

    fn is_tighter_than(&self, other: &Self) -> bool {
        self.remaining < other.remaining || (self.remaining == other.remaining && self.reset_ms > other.reset_ms)
    }
}

/// The quota of requests with the least remaining, and of those the one with the latest reset.
pub fn tightest_request_quota(announcements: &[Announcement]) -> Option<RateLimit> {
    announcements
        .iter()
        .filter(|it| it.unit == REQUESTS)
        .map(|it| RateLimit { limit: it.limit, remaining: it.remaining, reset_ms: it.reset_ms })
        .reduce(|tightest, quota| if quota.is_tighter_than(&tightest) { quota } else { tightest })
}
