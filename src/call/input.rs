//! What a driver tells a call: facts, with no judgement of them.

use crate::fleet::Reply;
use crate::retry::{ErrorChain, Outcome, Peer};

#[derive(Debug)]
pub enum Input {
    /// The first input, and the result of an action that has no value.
    Done,
    /// The step's `until` has come.
    Timer,
    Woken,
    Response(Head),
    Error(Box<Failure>),
    Body(Body),
    Peeked(Box<Peeked>),
    /// `None` if the store failed.
    Stored(Option<Reply>),
    Number(f64),
    /// `None` if the function gave no boolean.
    Choice(Option<bool>),
    /// One of the caller's signals has aborted.
    Aborted,
    /// One of the caller's functions has thrown.
    HookFailed,
    /// As the first input: the request cannot be built.
    Malformed,
    /// As the first input: an item of a collection has a bad option of its own.
    BadOption,
}

/// A response up to its body.
#[derive(Clone, Debug)]
pub struct Head {
    pub status: u16,
    /// In the form of `headers::Headers`.
    pub headers: String,
    /// Epoch milliseconds, against which the headers' dates are measured.
    pub received_at: f64,
}

/// The start of a failed response's body, and the wait that `waitHint` found in the response.
#[derive(Debug, Default)]
pub struct Peeked {
    pub body: String,
    pub hint_ms: Option<f64>,
}

/// What the transport threw.
#[derive(Debug, Default)]
pub struct Failure {
    pub error: ErrorChain,
    /// The response that the error carries.
    pub response: Option<Head>,
    /// The outcome, if the error is the `RetryError` of a call nested in this one.
    pub nested: Option<Outcome>,
    /// The server that was asked, if that is known.
    pub peer: Option<Peer>,
}

/// How the reading of a body ended.
#[derive(Debug)]
pub enum Body {
    Record,
    /// The stream failed.
    Broken(ErrorChain),
    /// The stream failed, and the reading waits to hear whether the body goes on in another response.
    Interrupted(ErrorChain),
    /// It is no record.
    Refused(Refusal),
}

/// What a `ContentError` said, if there was one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Refusal {
    pub retry: bool,
    pub is_rate_limit: bool,
    pub wait_ms: Option<f64>,
}
