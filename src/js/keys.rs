//! The property names that the core reads and writes. JavaScript learns them once, and is then given numbers.

use crate::headers::fields::split;

macro_rules! keys {
    ($($key:ident $name:literal)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[expect(clippy::enum_variant_names, reason = "hostKey and idempotencyKey are options")]
        pub enum Key { $($key,)* }

        pub const NAMES: &str = concat!($($name, " ",)*);
    };
}

// The order matters: what an object may hold is given as a range of these.
keys! {
    Id "id"
    Attempts "attempts" BudgetMs "budgetMs" Signal "signal" AttemptTimeoutMs "attemptTimeoutMs"
    BodyTimeoutMs "bodyTimeoutMs" MaxWaitMs "maxWaitMs" Backoff "backoff" RetryStatuses "retryStatuses"
    ShouldRetry "shouldRetry" RequestsPerAttempt "requestsPerAttempt" ReturnLastResponse "returnLastResponse"
    OnEvent "onEvent" Random "random" BeforeAttempt "beforeAttempt" IdempotencyKey "idempotencyKey"
    Repeatable "repeatable"
    Fetch "fetch" UserAgent "userAgent" PerHost "perHost" HostKey "hostKey" Store "store"

    BaseMs "baseMs" CapMs "capMs" Jitter "jitter"
    Concurrency "concurrency" RequestsPerSecond "requestsPerSecond" MaxQueue "maxQueue" Adaptive "adaptive"
    ResetUnit "resetUnit"

    Now "now" Sleep "sleep" Date "date" Retry "retry" Read "read" AcceptStatuses "acceptStatuses"
    MaxBodyBytes "maxBodyBytes" MaxPending "maxPending" Journal "journal"

    Method "method" Url "url" Reason "reason" Category "category" Status "status" ElapsedMs "elapsedMs"
    WaitedMs "waitedMs" NextEligibleAt "nextEligibleAt" Type "type" Attempt "attempt" WaitMs "waitMs"
    Outcome "outcome" Ok "ok" Value "value" Error "error" Response "response" LastStatus "lastStatus"
    Result "result" IsNew "isNew" Limit "limit" Remaining "remaining" ResetMs "resetMs"
    Operations "operations" Results "results" Skipped "skipped" Hosts "hosts" InFlight "inFlight" Queued "queued"
    PausedUntil "pausedUntil" Host "host" Fault "fault" Cause "cause" Expected "expected" TtlMs "ttlMs"
    Written "written"

    StatusCode "statusCode" Headers "headers" Name "name" Code "code" Length "length" Then "then" Kind "kind"
    Aborted "aborted" AbortReason "abortReason" AddEventListener "addEventListener" Request "request"
    Get "get" Set "set" Delete "delete" Exchange "exchange" Origin "origin" SafeUrl "safeUrl"
    Malformed "malformed" IsStream "isStream" MayHaveBody "mayHaveBody"
    OfferUserAgent "offerUserAgent" SetIdempotencyKey "setIdempotencyKey" HasIdempotencyKey "hasIdempotencyKey"
    FreezeBody "freezeBody" Chunks "chunks" Next "next" Send "send" Peer "peer"
}

impl Key {
    pub fn name(self) -> &'static str {
        split(NAMES, b' ').nth(self as usize).unwrap_or_default()
    }

    /// Whether `name` is that of a key from `self` to `last`.
    pub fn range_has(self, last: Self, name: &str) -> bool {
        split(NAMES, b' ')
            .position(|known| known == name)
            .is_some_and(|at| (self as usize..=last as usize).contains(&at))
    }
}
