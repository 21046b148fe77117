//! What happens around each request. retryGet does nothing there, so its wasm holds none of a client's code.

use super::action::{Redirect, Step};
use super::attempt::{Attempt, Context, Exit};
use super::input::{Failure, Head, Input};
use crate::headers::Headers;
use crate::retry::{Assessment, Dialect, Policy, Stop};

/// A step that must be carried out first, or `None` when a phase is complete.
pub type Progress = Result<Option<Step>, Exit>;

/// `admit` and `complete` begin with `Input::Done`, and get the result of each step that they ask for.
pub trait Route {
    fn assess(&mut self, head: &Head, policy: &Policy) -> Assessment {
        Assessment::of_response(head.status, Headers(&head.headers), head.received_at, policy, Dialect::Base)
    }

    /// Begins a step, and gives the time for which the process has stood still since the last.
    fn stopped_ms(&mut self, _now: f64) -> f64 {
        0.0
    }

    /// Corrects the assessment of an error, if this route knows it better.
    fn reassess(&mut self, _failure: &Failure, _assessment: &mut Assessment) {}

    /// Whether a transport's error is hidden in a `RetryError`, since it may quote the request.
    fn wraps_errors(&self) -> bool {
        false
    }

    /// Whether the caller wants a record instead of a response.
    fn wants_record(&self) -> bool {
        false
    }

    /// Complete when the request may leave at once.
    fn admit(&mut self, _input: Input, _cx: &mut Context) -> Progress {
        Ok(None)
    }

    /// A request is about to leave.
    fn depart(&mut self, cx: &mut Context) -> Attempt {
        Attempt::begin(cx)
    }

    /// Moves the end of an attempt whose time has run out, if the host has turned out to be that slow.
    fn extend(&mut self, _attempt: &mut Attempt, _cx: &mut Context) -> bool {
        false
    }

    /// Looks for a wait in the body of a failed response, if it may have one. `input` is `None` at first.
    fn peek(&mut self, _input: Option<Input>, _attempt: &mut Attempt, _cx: &mut Context) -> Option<Step> {
        None
    }

    /// Whether `shouldRetry` has no say on the attempt.
    fn is_final(&self) -> bool {
        false
    }

    /// Hears of an attempt's headers, error or timeout.
    fn report(&mut self, _attempt: &mut Attempt, _cx: &mut Context) {}

    /// What to make of the response, if it may be a redirect that this route follows itself.
    fn redirect(&self, _attempt: &Attempt) -> Option<Redirect> {
        None
    }

    /// Turns to the request that a redirect leads to, which `admit` is then asked about.
    fn follow(&mut self, _cx: &mut Context) {}

    /// Whether the attempt is not to be judged: another request must follow at once, or a permanent failure may yet turn
    /// out to be the host's. If so, `admit` is asked next. `may_retry` is false if `shouldRetry` has decided.
    fn appeal(&mut self, _attempt: &Attempt, _may_retry: bool, _cx: &mut Context) -> Result<bool, Stop> {
        Ok(false)
    }

    /// The attempt is over, and another will follow.
    fn back_off(&mut self, _attempt: &Attempt, _cx: &mut Context) {}

    /// Everything between that and the decision on the attempt.
    fn complete(&mut self, _input: Input, _attempt: &mut Attempt, _cx: &mut Context) -> Progress {
        Ok(None)
    }

    /// Reads the body of the response that ends the call, if that is wanted. `input` is `None` at first.
    fn read_failure(&mut self, _input: Option<Input>, _attempt: &mut Attempt, _cx: &mut Context) -> Option<Step> {
        None
    }

    /// Shows that the call is alive, if it holds a permit. Gives the time at which it must do so again.
    fn renew(&mut self, _cx: &mut Context) -> f64 {
        f64::INFINITY
    }

    /// For how long the host is known to admit nothing.
    fn closed_for(&self, _now: f64) -> f64 {
        0.0
    }

    /// Gives back all that the call holds.
    fn finish(&mut self, stop: Stop, _cx: &mut Context) -> Stop {
        stop
    }
}

/// Each request leaves at once.
pub struct Direct;

impl Route for Direct {}
