//! For how long each cause has held a host's calls.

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

    pub fn change_to(&mut self, next: Option<Cause>, now: f64) {
        if let Some((cause, since)) = std::mem::replace(&mut self.present, next.map(|cause| (cause, now))) {
            self.ended_ms.get_mut(cause as usize).into_iter().for_each(|ms| *ms += now - since);
        }
    }
}
