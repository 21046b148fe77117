//! A host's permit that outlasts its call, under `holdUntil: 'body'`.

use super::hosts::{Client, HostId};
use crate::call::attempt::Context;
use crate::call::body::LeastSpeed;
use crate::host::Ticket;

/// A body with no time limit keeps its permit through this much silence. Its reader may have died.
const LONGEST_SILENCE_MS: f64 = 600_000.0;

/// It is a lease, which each part of the body renews. So a body that nobody reads gives it up when its time is over.
#[derive(Debug)]
pub struct BodyPermit {
    host: HostId,
    ticket: Ticket,
    lease_ms: f64,
}

impl BodyPermit {
    pub(super) fn new(host: HostId, ticket: Ticket, client: &mut Client, cx: &Context) -> Self {
        let lease_ms = LeastSpeed::first_limit_ms(cx.operation, cx.now).min(LONGEST_SILENCE_MS);
        let permit = Self { host, ticket, lease_ms };
        permit.renew(client, cx.now);
        permit
    }

    pub fn renew(&self, client: &mut Client, now: f64) {
        if let Some(entry) = client.host_mut(&self.host) {
            entry.model.lease(self.ticket, now + self.lease_ms);
        }
    }

    /// Gives the tasks to wake.
    pub fn release(self, client: &mut Client, now: f64) -> Vec<u32> {
        let woken = client.host_mut(&self.host).map(|entry| {
            entry.model.leave(self.ticket, now);
            std::iter::from_fn(|| entry.model.next_wakeup()).collect()
        });
        client.release(self.host);
        woken.unwrap_or_default()
    }
}
