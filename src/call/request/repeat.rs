//! Making a client's request safe to repeat.

use crate::retry::{Policy, Repeat, needs_idempotency_key};

#[derive(Clone, Copy, Debug, Default)]
pub struct RepeatSettings {
    pub idempotency_key: bool,
    pub repeatable: Option<bool>,
}

/// A request as its caller made it.
#[derive(Clone, Copy, Debug)]
pub struct RequestFacts<'a> {
    /// In upper case.
    pub method: &'a str,
    pub has_idempotency_key: bool,
    pub has_stream_body: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeySource {
    Random,
    /// The request's hash followed by its id, since a later run must send the same key.
    Hash,
}

/// Of a body that is sent again only if it never left, this much is held for that case.
const HELD_BYTES: f64 = 8.0 * 1024.0 * 1024.0;

impl RepeatSettings {
    /// Past this size, the body of a `Request` is streamed. An item's is held whole, since its id is a hash of it.
    pub fn most_held_bytes(self, request: RequestFacts, is_item: bool) -> f64 {
        let has_key = request.has_idempotency_key || (self.idempotency_key && needs_idempotency_key(request.method));
        let repeat = Repeat::of(request.method, has_key, false, self.repeatable);
        if repeat == Repeat::IfUnsent && !is_item { HELD_BYTES } else { f64::INFINITY }
    }

    /// Fits `policy` to the request, and says what idempotency key to give it.
    pub fn apply(self, request: RequestFacts, has_journal: bool, policy: &mut Policy) -> Option<KeySource> {
        let adds_key = self.idempotency_key && needs_idempotency_key(request.method) && !request.has_idempotency_key;
        policy.has_throwaway_key = adds_key && !has_journal && self.repeatable.is_none();
        let has_key = request.has_idempotency_key || adds_key;
        policy.set_repeat(Repeat::of(request.method, has_key, request.has_stream_body, self.repeatable));
        adds_key.then_some(if has_journal { KeySource::Hash } else { KeySource::Random })
    }
}
