//! A canary: a GET or HEAD that succeeded before, sent in a waiting call's turn to see whether the host still serves it.

use super::permit::Permit;
use super::route::ClientRoute;
use crate::call::action::Event;
use crate::call::attempt::Context;
use crate::call::input::Input;
use crate::host::Signal;
use crate::retry::{Assessment, Category, Verdict, assess_error};

impl ClientRoute<'_, '_> {
    /// Tells the host what the canary met, and gives back its permit. It is no attempt of the call's.
    pub(super) fn finish_canary(&mut self, input: &Input, cx: &mut Context) {
        match self.at_host(cx, |_, _, permit, cx| assess(input, permit, cx)).flatten() {
            // An answer such as a 401 proves nothing, since the host may give it before reaching what fails the others.
            Some(it) if Signal::of(&it) == Signal::Answered && it.verdict != Verdict::Success => {
                self.at_host(cx, |_, _, permit, _| permit.host.drop_canary());
            }
            Some(it) => {
                let blame = self.tell_scopes(&it, true, cx);
                self.at_host(cx, |_, _, permit, cx| permit.report(&it, blame, cx));
            }
            None => {}
        }
        cx.events.push(Event::EndCanary);
        self.leave_scope(cx);
        self.at_host(cx, |_, _, permit, cx| permit.release(cx));
    }
}

fn assess(input: &Input, permit: &mut Permit, cx: &Context) -> Option<Assessment> {
    let policy = &cx.operation.policy;
    match input {
        Input::Response(head) => Some(permit.assess(head, policy)),
        Input::Error(failure) => {
            Some(assess_error(&failure.error, failure.response.as_ref().map(|head| permit.assess(head, policy))))
        }
        // The end of the call's own time says nothing about the host.
        _ if cx.operation.remaining_ms(cx.now) <= 0.0 => None,
        _ => Some(Assessment::failure(Verdict::Temporary, Category::Timeout)),
    }
}
