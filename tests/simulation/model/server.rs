//! Servers: which requests a limiter counts, and the faults that come on top of it.

use super::capacity::Capacity;
use super::limiter::{Announce, Counter, Limiter, seconds};
use super::provider::Provider;
use std::ops::Range;

/// The requests that a limiter counts together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Covers {
    Everything,
    /// One page in so many, and those are under `/search`.
    Path(usize),
    /// One page in so many, and those differ from the others only in their query.
    Query(usize),
    /// Each host has a limiter of its own, which allows `step` times as much as that of the host before.
    EachHost {
        step: f64,
    },
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// Status 0 resets the connection.
    Random {
        share: f64,
        status: u16,
    },
    Down {
        during: Range<f64>,
        status: u16,
    },
    /// The server is down for `down_ms` after each `up_ms`.
    Restarts {
        up_ms: f64,
        down_ms: f64,
        status: u16,
    },
    /// A 503 with Retry-After up to its end.
    Maintenance(Range<f64>),
    Hang(Range<f64>),
    /// This share of requests is never answered.
    RandomHang(f64),
    BrokenPages {
        jobs: Range<usize>,
        status: u16,
    },
    /// One page in so many is broken.
    ScatteredPages {
        every: usize,
        status: u16,
    },
    /// Every job fails so many times first.
    FirstTries {
        tries: u32,
        status: u16,
    },
    /// These pages are never answered.
    HangingPages {
        every: usize,
    },
    /// So many rejections within ten minutes earn ten minutes of this status.
    Ban {
        strikes: usize,
        status: u16,
    },
    /// After a rejection, the limiter rejects everything for so long, as a CDN's rate limiting rule does.
    Penalty(f64),
    /// From this time on the limiter is another.
    Change(f64, Limiter),
}

#[derive(Clone, Debug)]
pub struct Server {
    limiter: Limiter,
    rejection: u16,
    announce: Announce,
    pub covers: Covers,
    /// The jobs are dealt in turn to so many subdomains of one site.
    pub hosts: usize,
    pub capacity: Capacity,
    /// Takes the place of the limiter.
    pub provider: Option<Provider>,
    faults: Vec<Fault>,
    counters: Vec<Counter>,
    rejected: Vec<f64>,
    banned_until: f64,
}

pub struct Response {
    pub status: u16,
    pub headers: String,
    /// Infinite if it never comes.
    pub after_ms: f64,
}

const BAN_MS: f64 = 600_000.0;

impl Server {
    pub fn healthy() -> Self {
        Self::limited(Limiter::None, 429, Announce::Nothing)
    }

    pub fn limited(limiter: Limiter, rejection: u16, announce: Announce) -> Self {
        let ((faults, counters, rejected), capacity) = (Default::default(), Capacity::new(5.0));
        Self {
            limiter,
            rejection,
            announce,
            covers: Covers::Everything,
            hosts: 1,
            capacity,
            provider: None,
            faults,
            counters,
            rejected,
            banned_until: 0.0,
        }
    }

    pub fn nginx(rate: f64, burst: f64, rejection: u16) -> Self {
        Self::limited(Limiter::Bucket { rate, burst }, rejection, Announce::Nothing)
    }

    pub fn latency(self, latency_ms: f64) -> Self {
        Self { capacity: Capacity::new(latency_ms), ..self }
    }

    /// With a network's round trip, and latencies that vary as real ones do.
    pub fn distant(self, latency_ms: f64) -> Self {
        let mut server = self.latency(latency_ms);
        (server.capacity.round_trip_ms, server.capacity.spread) = ((latency_ms / 5.0).min(40.0), 0.25);
        server
    }

    pub fn with(mut self, fault: Fault) -> Self {
        self.faults.push(fault);
        self
    }

    pub fn origin_of(&self, job: usize) -> String {
        if self.hosts == 1 { "http://a.test".into() } else { format!("http://shop{}.site.test", job % self.hosts) }
    }

    pub fn path_of(&self, job: usize) -> String {
        let is_search = matches!(self.covers, Covers::Path(every) if job.is_multiple_of(every));
        format!("/{}/{job}", if is_search { "search" } else { "part" })
    }

    pub fn respond(&mut self, job: usize, attempt: u32, now: f64, rng: &mut fastrand::Rng) -> Response {
        let at_once = |status, headers| Response { status, headers, after_ms: self.capacity.round_trip_ms };
        let (mut status, mut limiter, mut strikes, mut penalty_ms) = (200, self.limiter, usize::MAX, 0.0);
        for fault in &self.faults {
            match fault {
                Fault::Down { during, status } if during.contains(&now) => {
                    return at_once(*status, String::new());
                }
                Fault::Restarts { up_ms, down_ms, status } if now % (up_ms + down_ms) > *up_ms => {
                    return at_once(*status, String::new());
                }
                Fault::Maintenance(during) if during.contains(&now) => {
                    let headers = format!("retry-after:{}", seconds(during.end - now));
                    return at_once(503, headers);
                }
                Fault::Hang(during) if during.contains(&now) => {
                    return Response { status: 0, headers: String::new(), after_ms: f64::INFINITY };
                }
                Fault::RandomHang(share) if rng.f64() < *share => {
                    return Response { status: 0, headers: String::new(), after_ms: f64::INFINITY };
                }
                Fault::HangingPages { every } if job % every == every - 1 => {
                    return Response { status: 0, headers: String::new(), after_ms: f64::INFINITY };
                }
                Fault::Ban { status, .. } if now < self.banned_until => return at_once(*status, String::new()),
                Fault::Ban { strikes: most, .. } => strikes = *most,
                Fault::Random { share, status: failure } if rng.f64() < *share => status = *failure,
                Fault::BrokenPages { jobs, status: failure } if jobs.contains(&job) => status = *failure,
                Fault::ScatteredPages { every, status: failure } if job % every == every - 1 => status = *failure,
                Fault::Penalty(ms) => penalty_ms = *ms,
                Fault::FirstTries { tries, status: failure } if attempt <= *tries => status = *failure,
                Fault::Change(at, next) if now >= *at => limiter = *next,
                _ => {}
            }
        }
        let counted = match self.covers {
            Covers::Everything => Some((0, limiter)),
            Covers::Path(every) | Covers::Query(every) => job.is_multiple_of(every).then_some((0, limiter)),
            Covers::EachHost { step } => Some((job % self.hosts, limiter.times(step.powi((job % self.hosts) as i32)))),
        };
        self.counters.resize(self.hosts, Counter::NEW);
        let count = counted.map(|(index, limiter)| self.counters[index].decide(limiter, penalty_ms, now));
        let of_limiter = count.map_or((true, String::new()), |it| (it.accepted, self.announce.headers(&it, now)));
        let (is_accepted, headers) = self.provider.as_mut().map_or(of_limiter, |provider| provider.count(job, now));
        if let Some(after_ms) = is_accepted.then(|| self.capacity.accept(now, rng)).flatten() {
            return Response { status, headers, after_ms };
        }
        self.rejected.push(now);
        if self.rejected.len() - self.rejected.partition_point(|at| *at <= now - BAN_MS) > strikes {
            self.banned_until = now + BAN_MS;
        }
        Response { status: self.rejection, headers, after_ms: self.capacity.round_trip_ms }
    }
}
