//! For how long each cause has held a host's calls.

use super::hosts::{Client, HostId};
use crate::host::Cause;

#[derive(Debug, Default)]
pub struct Waits {
    /// In the order of `Cause::ALL`.
    ended_ms: [f64; Cause::ALL.len()],
    /// What holds them now, and since when.
    present: Option<(Cause, f64)>,
}

impl Waits {
    pub fn total_ms(&self, cause: Cause, now: f64) -> f64 {
        let present_ms = self.present.filter(|it| it.0 == cause).map_or(0.0, |(_, since)| now - since);
        self.ended_ms.get(cause as usize).map_or(0.0, |ms| ms + present_ms)
    }

    fn change_to(&mut self, next: Option<Cause>, now: f64) {
        if let Some((cause, since)) = std::mem::replace(&mut self.present, next.map(|cause| (cause, now))) {
            self.ended_ms.get_mut(cause as usize).into_iter().for_each(|ms| *ms += now - since);
        }
    }
}

impl Client {
    /// Follows each step of a call for the host. `is_ending` says that the call will wait no more.
    pub(super) fn note_waits(&mut self, host: &HostId, is_ending: bool, now: f64) {
        let Some(entry) = self.host(host) else { return };
        let in_scope = |scope: &Option<HostId>| self.host(scope.as_ref()?)?.model.status().holding_queue(now);
        let cause = match self.machine.is_down() {
            _ if is_ending && entry.users <= 1 => None,
            true => Some(Cause::Local),
            false => (entry.model.status().holding_queue(now))
                .or_else(|| in_scope(&entry.part_scope))
                .or_else(|| in_scope(&entry.site).filter(|_| entry.sibling.is_member())),
        };
        self.host_mut(host).into_iter().for_each(|entry| entry.waits.change_to(cause, now));
    }
}
