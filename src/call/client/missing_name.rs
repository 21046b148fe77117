//! A name that does not exist. One item of a list spends its attempts on it, and the others share its end.

use super::machine::Sign;
use super::route::ClientRoute;
use crate::call::action::Action;
use crate::call::attempt::Context;
use crate::call::route::Progress;
use crate::host::MINUTE_MS;
use crate::retry::{Category, Reason, Stop};

/// The other items look this often at what has become of that one.
const LOOK_MS: f64 = 250.0;

impl ClientRoute<'_, '_> {
    /// Whether an item has found no such name. A name that has worked is more likely to be back soon, as a host that
    /// is down is.
    pub(super) fn is_name_in_doubt(&self, sign: Sign) -> bool {
        let is_new = self.call.host(self.client).is_some_and(|host| !host.model.status().has_served());
        sign == Sign::NoName && self.collection.is_some() && is_new
    }

    /// Notes how an attempt failed that was the host's, and got no answer.
    pub(super) fn note_name(&mut self, sign: Sign, cx: &Context) {
        let (task, is_in_doubt) = (self.call.task, self.is_name_in_doubt(sign));
        let Some(host) = self.call.host_id().and_then(|host| self.client.host_mut(host)) else { return };
        if !is_in_doubt {
            host.name_tester = None;
        } else if *host.name_tester.get_or_insert(task) == task && cx.operation.attempts_left() == 0 {
            host.name_missing_until = cx.now + MINUTE_MS;
        }
    }

    /// Lets another item take over, if this one was testing the name.
    pub(super) fn stop_testing_name(&mut self) {
        let task = self.call.task;
        if let Some(host) = self.call.host_id().and_then(|host| self.client.host_mut(host)) {
            host.name_tester.take_if(|tester| *tester == task);
        }
    }

    /// Complete unless another item is testing the name.
    pub(super) fn wait_for_name(&mut self, cx: &mut Context) -> Progress {
        let Some(host) = self.call.host(self.client).filter(|_| self.collection.is_some()) else { return Ok(None) };
        let (is_missing, tester) = (cx.now < host.name_missing_until, host.name_tester);
        if host.model.status().has_served() || !(is_missing || tester.is_some_and(|it| it != self.call.task)) {
            return Ok(None);
        }
        if is_missing {
            self.call.circumstances.is_name_missing = true;
            cx.operation.record_category(Category::Dns);
            return Err(Stop::for_now(Reason::AttemptLimit, 0.0).into());
        }
        self.leave_host(cx);
        self.call.admission.wait_outside(true, false, cx);
        cx.operation.check_limits(cx.now)?;
        Ok(Some(Action::Wait.until(cx.deadline().min(cx.now + LOOK_MS))))
    }
}
