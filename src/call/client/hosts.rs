//! The hosts that a client remembers, in bounded memory.

use super::host_changes::HostChanges;
use super::machine::Machine;
use super::scope::{Part, Sibling, Site, site_name};
use super::stoppage::Stoppage;
use super::waits::Waits;
use crate::call::request::RobotsCache;
use crate::fleet::Member;
use crate::headers::{Ceiling, ResetUnit};
use crate::host::{Cause, Limits, NEVER, Slowdown, Stats};
use crate::retry::Fingerprint;
use slab::Slab;
use std::collections::HashMap;

/// Past this, idle hosts are forgotten. A host that is in use or paused never is.
const HOSTS_KEPT: usize = 4096;
/// How many hosts each newcomer looks at for one to forget.
const SWEEP_STEPS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub operations: f64,
    pub attempts: f64,
    pub results: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HostSettings {
    pub limits: Limits,
    pub reset_unit: ResetUnit,
}

/// Keeps its host in memory until it is given back to `Client::release`.
#[derive(Debug)]
pub struct HostId(usize);

impl HostId {
    /// Small, and given to another host once this one is forgotten.
    pub fn number(&self) -> usize {
        self.0
    }
}

#[derive(Debug)]
pub struct HostEntry {
    pub key: String,
    /// The key as stores and `stats()` may see it.
    pub public_key: String,
    pub counts: Counts,
    pub reset_unit: ResetUnit,
    pub model: Member,
    /// The caller's limits and the server's, of which the model has the stricter.
    given: Limits,
    ceiling: Ceiling,
    /// How often it has answered with each status.
    pub statuses: Vec<(u16, f64)>,
    /// Of the bodies that `request` and `collect` have read.
    pub bytes: f64,
    pub waits: Waits,
    /// Whether it has said "slow down" inside a success, so that its successes count only once they are read.
    pub(super) hides_refusals: bool,
    /// The other host that its latest answer came from, by a redirect that the runtime followed.
    pub(super) last_landed_at: Option<usize>,
    pub(super) changes: HostChanges,
    pub(super) part: Part,
    pub(super) sibling: Sibling,
    /// Its scopes, from when failures first point to them. It keeps them in memory.
    pub(super) part_scope: Option<HostId>,
    pub(super) site: Option<HostId>,
    /// Used only if this entry is a site.
    pub(super) siblings: Site,
    /// The item that is finding out whether its name exists, and until when that is taken to be missing.
    pub(super) name_tester: Option<u32>,
    pub(super) name_missing_until: f64,
    /// The robots.txt that its Crawl-delay is from.
    crawl_delay_key: String,
    /// The calls that are using it. For a site, the hosts.
    pub(super) users: u32,
    used_since_sweep: bool,
}

impl HostEntry {
    pub(super) fn count_status(&mut self, status: Option<u16>) {
        match self.statuses.iter_mut().find(|(known, _)| Some(*known) == status) {
            Some((_, count)) => *count += 1.0,
            None => self.statuses.extend(status.map(|status| (status, 1.0))),
        }
    }

    /// The caller must pass on the model's wake-ups.
    pub(super) fn set_ceiling(&mut self, ceiling: Ceiling, now: f64) {
        let former = std::mem::replace(&mut self.ceiling, ceiling);
        self.model.set_limits(self.given.under(ceiling), now);
        if let (None, Some((limit, _)), true) = (former.rate, ceiling.rate, self.given.adaptive) {
            let earlier = self.counts.attempts.min(self.given.first_concurrency().into()).min(limit);
            self.model.charge_earlier(earlier, &Limits::default().under(ceiling).known, now);
        }
    }

    fn set_limits(&mut self, limits: Limits, now: f64) -> Vec<u32> {
        self.given = limits;
        self.model.set_limits(limits.under(self.ceiling), now);
        std::iter::from_fn(|| self.model.next_wakeup()).collect()
    }
}

#[derive(Debug, Default)]
pub struct Client {
    pub robots: RobotsCache,
    pub has_store: bool,
    pub obeys_robots: bool,
    pub counts: Counts,
    /// The items that a journal had as done.
    pub skipped: f64,
    pub(super) machine: Machine,
    pub(super) stoppage: Stoppage,
    index: HashMap<String, usize>,
    entries: Slab<Box<HostEntry>>,
    sweep_at: usize,
}

impl Client {
    pub fn find(&mut self, key: &str) -> Option<HostId> {
        let index = *self.index.get(key)?;
        let entry = self.entries.get_mut(index)?;
        (entry.users, entry.used_since_sweep) = (entry.users + 1, true);
        Some(HostId(index))
    }

    /// A key that the caller chose may hold a token, so only its hash is shown.
    pub fn find_or_add(&mut self, key: &str, is_secret: bool, settings: HostSettings, now: f64) -> HostId {
        if let Some(host) = self.find(key) {
            return host;
        }
        if is_secret {
            return self.add(key, Fingerprint::of(&[key.as_bytes()]).finish(), settings, now);
        }
        let host = self.add(key, key.into(), settings, now);
        // A host that is first met while its site is being paced is most likely behind the same limit.
        let site = site_name(key).and_then(|name| self.find(&scope_key(&name)));
        let is_paced =
            site.as_ref().and_then(|site| self.host(site)?.model.status().slowdown(now)) == Some(Slowdown::Paced);
        if let Some(entry) = self.host_mut(&host) {
            entry.site = site;
            if is_paced {
                entry.sibling.note_coincidence();
            }
        }
        host
    }

    /// The number of the scope for a host's limited part, which is added if it is new.
    pub(super) fn part_of(&mut self, host: &HostId, now: f64) -> Option<usize> {
        let entry = self.host(host)?;
        if entry.part_scope.is_none() {
            let scope =
                self.find_or_add_scope(format!("{}#part", entry.public_key), entry.model.limits().max_queue, now);
            self.host_mut(host)?.part_scope = Some(scope);
        }
        self.host(host)?.part_scope.as_ref().map(HostId::number)
    }

    /// The number of a host's site. With `hostKey` the caller has named the scope, so there is none.
    pub(super) fn site_of(&mut self, host: &HostId, may_add: bool, now: f64) -> Option<usize> {
        let entry = self.host(host)?;
        if entry.site.is_none() && may_add {
            let scope = self.find_or_add_scope(site_name(&entry.public_key)?, entry.model.limits().max_queue, now);
            self.host_mut(host)?.site = Some(scope);
        }
        self.host(host)?.site.as_ref().map(HostId::number)
    }

    fn find_or_add_scope(&mut self, name: String, max_queue: u32, now: f64) -> HostId {
        let (key, settings) =
            (scope_key(&name), HostSettings { limits: Limits::of_scope(max_queue), ..Default::default() });
        self.find(&key).unwrap_or_else(|| self.add(&key, name, settings, now))
    }

    fn add(&mut self, key: &str, public_key: String, settings: HostSettings, now: f64) -> HostId {
        self.make_room(now);
        let index = self.entries.insert(Box::new(HostEntry {
            key: key.into(),
            public_key,
            part: Part::UNKNOWN,
            sibling: Sibling::default(),
            part_scope: None,
            site: None,
            siblings: Site::default(),
            counts: Counts::default(),
            reset_unit: settings.reset_unit,
            model: Member::new(settings.limits, self.has_store),
            given: settings.limits,
            ceiling: Ceiling::default(),
            statuses: Vec::new(),
            bytes: 0.0,
            waits: Waits::default(),
            hides_refusals: false,
            last_landed_at: None,
            changes: HostChanges::default(),
            name_tester: None,
            name_missing_until: NEVER,
            crawl_delay_key: String::new(),
            users: 1,
            used_since_sweep: false,
        }));
        self.index.insert(key.into(), index);
        HostId(index)
    }

    pub fn release(&mut self, host: HostId) {
        if let Some(entry) = self.host_mut(&host) {
            entry.users -= 1;
        }
    }

    pub fn host(&self, host: &HostId) -> Option<&HostEntry> {
        self.entry(host.0)
    }

    pub fn host_mut(&mut self, host: &HostId) -> Option<&mut HostEntry> {
        self.entry_mut(host.0)
    }

    pub(super) fn entry(&self, number: usize) -> Option<&HostEntry> {
        self.entries.get(number).map(AsRef::as_ref)
    }

    pub(super) fn entry_mut(&mut self, number: usize) -> Option<&mut HostEntry> {
        self.entries.get_mut(number).map(AsMut::as_mut)
    }

    /// The numbers must differ.
    pub(super) fn entry_pair(&mut self, one: usize, other: usize) -> Option<(&mut HostEntry, &mut HostEntry)> {
        let [one, other] = self.entries.get_disjoint_mut([one, other]).ok()?;
        Some((one, other))
    }

    /// Leaves out the scopes.
    pub fn hosts(&self) -> impl Iterator<Item = &HostEntry> {
        self.entries.iter().map(|(_, entry)| entry.as_ref()).filter(|entry| !entry.model.limits().is_scope)
    }

    /// A host's stats, with what its scopes add to them.
    pub fn stats(&self, host: &HostEntry, now: f64) -> Stats {
        let of = |scope: &Option<HostId>| Some(self.host(scope.as_ref()?)?.model.status().stats(now));
        let mut stats = host.model.status().stats(now);
        if let Some(site) = of(&host.site).filter(|_| host.sibling.is_member()) {
            stats.requests_per_second = stats.requests_per_second.min(site.requests_per_second);
            (stats.limited_by, stats.trouble) = (stats.limited_by.or(site.limited_by), stats.trouble.or(site.trouble));
        }
        if let Some(part) = of(&host.part_scope).filter(|part| part.queued > 0) {
            (stats.queued, stats.limited_by) = (stats.queued + part.queued, stats.limited_by.or(part.limited_by));
        }
        if self.machine.is_down() && host.users > 0 {
            stats.limited_by = Some(Cause::Local);
        }
        stats
    }

    /// Gives the tasks to wake.
    pub fn set_has_store(&mut self, has_store: bool, now: f64) -> Vec<u32> {
        let mut woken = Vec::new();
        if std::mem::replace(&mut self.has_store, has_store) != has_store {
            for (_, entry) in &mut self.entries {
                entry.model.set_has_store(has_store, now);
                woken.extend(std::iter::from_fn(|| entry.model.next_wakeup()));
            }
        }
        woken
    }

    /// Applies new settings, and gives the tasks to wake.
    pub fn configure(&mut self, key: &str, settings: HostSettings, now: f64) -> Vec<u32> {
        let Some(entry) = self.index.get(key).and_then(|index| self.entries.get_mut(*index)) else { return Vec::new() };
        entry.reset_unit = settings.reset_unit;
        let crawl_delay_ms = if self.obeys_robots { entry.model.limits().crawl_delay_ms } else { 0.0 };
        entry.set_limits(Limits { crawl_delay_ms, ..settings.limits }, now)
    }

    /// Of the files of origins that share a host, the one with the longest delay counts. Gives the tasks to wake.
    pub(super) fn set_crawl_delay(&mut self, host: &HostId, key: &str, crawl_delay_ms: f64, now: f64) -> Vec<u32> {
        let Some(entry) = self.host_mut(host) else { return Vec::new() };
        let limits = entry.given;
        if crawl_delay_ms == limits.crawl_delay_ms
            || (crawl_delay_ms < limits.crawl_delay_ms && key != entry.crawl_delay_key)
        {
            return Vec::new();
        }
        entry.crawl_delay_key = key.into();
        entry.set_limits(Limits { crawl_delay_ms, ..limits }, now)
    }

    /// A request that follows a redirect counts for its host, and is no new attempt of the client's.
    pub(super) fn count_request(&mut self, host: Option<&HostId>, is_attempt: bool) {
        self.count(host, |counts| &mut counts.attempts);
        self.counts.attempts -= f64::from(!is_attempt);
    }

    /// Adds one to a total of the client, and of the host if there is one.
    pub fn count(&mut self, host: Option<&HostId>, total: fn(&mut Counts) -> &mut f64) {
        *total(&mut self.counts) += 1.0;
        if let Some(entry) = host.and_then(|host| self.host_mut(host)) {
            *total(&mut entry.counts) += 1.0;
        }
    }

    /// The clock algorithm: a host that was used since the sweep last passed gets a second chance.
    fn make_room(&mut self, now: f64) {
        for _ in 0..SWEEP_STEPS {
            if self.entries.len() < HOSTS_KEPT {
                return;
            }
            self.sweep_at =
                self.sweep_at.checked_sub(1).or_else(|| Some(self.entries.iter().next_back()?.0)).unwrap_or(0);
            let Some(entry) = self.entries.get_mut(self.sweep_at) else { continue };
            let in_use = std::mem::take(&mut entry.used_since_sweep) || entry.users > 0;
            if !in_use && !entry.model.status().must_remember(now) {
                self.index.remove(&entry.key);
                let scopes = [entry.part_scope.take(), entry.site.take()];
                self.entries.try_remove(self.sweep_at);
                scopes.into_iter().flatten().for_each(|scope| self.release(scope));
            }
        }
    }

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

/// No origin begins with this character.
fn scope_key(name: &str) -> String {
    format!("\0{name}")
}
