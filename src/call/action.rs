//! What a call asks of its driver.

use super::observation::Observation;
use crate::fleet::{StoreFault, Write};
use crate::retry::{Category, Outcome};

/// The driver begins `action`, and steps the call again at the first of its result, `until`, a wake-up or an abort.
#[derive(Debug, PartialEq)]
pub struct Step {
    pub action: Action,
    pub until: f64,
}

/// Each names the input that is its result. Any but `Continue` abandons the action before it.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// Keep waiting for the result of the last action.
    Continue,
    /// Nothing, until the timer or a wake-up.
    Wait,
    /// Nothing, until the timer.
    Sleep,
    /// Call the `sleep` option: `Done`.
    CallSleep {
        ms: f64,
    },
    /// Call `beforeAttempt`: `Done`.
    BeforeAttempt {
        attempt: u32,
        last_status: Option<u16>,
    },
    /// Read the host's key in the store, or compare and set it: `Stored`.
    Exchange(Option<Write>),
    /// Call `beforeSend` on the request or the canary that is about to leave: `Done`.
    BeforeSend {
        is_canary: bool,
    },
    /// Send the request: `Response` or `Error`.
    Send,
    /// Call `beforeAttempt` on the canary, whose signature or token may have expired: `Done`.
    BeforeCanary,
    /// Send the request that was kept as the canary: `Response` or `Error`.
    SendCanary,
    /// Read the start of the failed response's body, and leave the whole of it for the caller: `Done`.
    Peek,
    /// Stop that reading, and show what came to `waitHint`, if there is one: `Peeked`.
    EndPeek,
    /// Call `requestsPerAttempt` on the response: `Number`.
    CountRequests,
    /// Make the request that the response redirects to, and give it to `ClientCall::redirect`: `Choice`, which is
    /// false if it names no location, or `Error`.
    Redirect(Redirect),
    /// Turn the response into a record, by `ClientCall::body_plan`: `Body`.
    Read,
    /// Go on reading the body that broke off from this response, up to its whole size, which is infinite while
    /// it is unknown: `Body`.
    ReadRest {
        size: f64,
    },
    /// Let the reading of a body that broke off fail: `Body`.
    EndRead,
    /// Call `shouldRetry`: `Choice`.
    ShouldRetry {
        attempt: u32,
        category: Option<Category>,
    },
    /// Draw a random number from 0 to 1: `Number`.
    DrawJitter,
    Finish(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redirect {
    AsItIs,
    WithoutBody,
    /// As a GET, which has no body either.
    AsGet,
    /// If the response names a location, that is an error.
    TooMany,
}

impl Action {
    pub fn until(self, until: f64) -> Step {
        Step { action: self, until }
    }
}

/// Something to do at once, before the step's action, which has no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    /// Another call, which waits, should be stepped with `Input::Woken`.
    Wake {
        task: u32,
    },
    /// A collection has room for another item, since one has had its first turn or a host has stalled.
    Room,
    /// Abort the request with a `TimeoutError`, which becomes the attempt's error.
    TimedOut,
    /// Keep this request as its host's canary.
    KeepCanary,
    /// Abort the canary, and forget what it left.
    EndCanary,
    /// Fetch robots.txt for the request's origin, apart from this call, and give it to `RobotsCache::settle`.
    FetchRobots,
    /// Let the reading of a body that broke off fail, without waiting for it.
    AbandonRead,
    /// Something for `observe`.
    Observed(Observation),
    /// Release the response unread.
    Discard,
    /// Forget what the attempt left. Another request follows at once, and takes its place.
    AskAgain,
    /// The attempt is over, and another follows after `wait_ms`.
    Retry {
        attempt: u32,
        status: Option<u16>,
        category: Option<Category>,
        wait_ms: f64,
    },
    StoreFault(StoreFault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    pub delivery: Delivery,
}

/// What the caller gets. The values themselves are the driver's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Response,
    Record,
    /// The attempt's error unchanged, with any response that it carries unread.
    AttemptError,
    /// The abort's reason, or what one of the caller's functions threw.
    Interruption,
    RetryError,
    /// A `RetryError` whose cause is the attempt's error, with nothing in it that could be secret.
    WrappedError,
}

impl Delivery {
    pub fn is_retry_error(self) -> bool {
        matches!(self, Self::RetryError | Self::WrappedError)
    }
}
