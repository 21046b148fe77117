//! A call's turn at a scope, which comes before its turn at the host.

use crate::call::attempt::Context;
use crate::call::client::permit::Permit;
use crate::call::client::route::ClientRoute;
use crate::call::client::state::ScopeTurn;
use crate::call::client::turn::Admission;
use crate::call::input::Input;
use crate::call::route::Progress;
use crate::host::Demand;

impl ClientRoute<'_, '_> {
    /// Complete when the call has a valid turn at its scope, or needs none.
    pub(in crate::call::client) fn pass_scope(&mut self, input: Input, cx: &mut Context) -> Progress {
        if !self.call.scope.as_ref().is_some_and(|turn| turn.admission.is_busy()) {
            // A turn would go to waste while the host is closed, and as a probe it would hold up the others.
            let is_closed = self
                .call
                .host(self.client)
                .is_some_and(|it| it.model.status().closed_for(&self.call.demand(), cx.now) > 0.0);
            let wanted = self.scope_to_pass(cx).filter(|_| !is_closed);
            let epoch =
                wanted.and_then(|(number, _)| self.client.entry(number)).map(|scope| scope.model.status().epoch());
            match &self.call.scope {
                Some(turn) if Some(turn.number) != wanted.map(|it| it.0) => self.leave_scope(cx),
                Some(turn) if turn.granted_in == epoch => return Ok(None),
                Some(turn) if turn.granted_in.is_some() => self.leave_scope(cx),
                _ => {}
            }
            let Some((number, unseen_attempts)) = wanted else { return Ok(None) };
            let round = self.round_at(number);
            let admission = self.call.admission.for_scope(unseen_attempts, round);
            self.call
                .scope
                .get_or_insert_with(|| Box::new(ScopeTurn { number, admission, ticket: None, granted_in: None }));
        }
        self.leave_host(cx);
        let advance = |turn: &mut Admission, permit: &mut Permit, cx: &mut Context| {
            turn.advance(input, permit, cx).map(|step| (step, permit.host.status().epoch()))
        };
        let Some((step, epoch)) = self.at_scope(cx, advance).transpose()? else { return Ok(None) };
        if let Some(turn) = self.call.scope.as_mut().filter(|_| step.is_none()) {
            turn.granted_in = Some(epoch);
            if let (Some(round), Some(site)) = (self.call.round, self.client.entry_mut(turn.number)) {
                // A probe may be taken from far back in the queue, so the site moves on by one round at most.
                site.siblings.round = site.siblings.round.max(round - 1.0).min(site.siblings.round + 1.0);
            }
        }
        Ok(step)
    }

    /// Gives back the call's place or permit at its scope.
    pub(in crate::call::client) fn leave_scope(&mut self, cx: &mut Context) {
        self.at_scope(cx, |admission, permit, cx| admission.step_out(permit, cx));
        self.call.scope = None;
    }

    /// A site's hosts take turns, so that each of them meets a limit of its own at the same time. `None` for a part.
    fn round_at(&mut self, scope: usize) -> Option<f64> {
        let (host, site) = self.client.entry_pair(self.call.host_id()?.number(), scope)?;
        host.site.as_ref().filter(|it| it.number() == scope)?;
        Some(*self.call.round.get_or_insert_with(|| host.sibling.next_round(&site.siblings)))
    }

    fn at_scope<T>(
        &mut self,
        cx: &mut Context,
        act: impl FnOnce(&mut Admission, &mut Permit, &mut Context) -> T,
    ) -> Option<T> {
        let demand = Demand { priority: self.call.demand.priority, ..Demand::PLAIN };
        let ScopeTurn { number, admission, ticket, .. } = self.call.scope.as_deref_mut()?;
        let entry = self.client.entry_mut(*number)?;
        let (host, reset_unit, collection) = (&mut entry.model, entry.reset_unit, self.collection.as_deref_mut());
        let announced = &mut Vec::new();
        let mut permit = Permit { host, ticket, demand, announced, collection, reset_unit, random: self.random };
        let result = act(admission, &mut permit, cx);
        permit.wake_waiters(cx);
        Some(result)
    }
}
