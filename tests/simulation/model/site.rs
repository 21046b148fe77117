//! What a site adds to a server's answers: a robots.txt, redirects, and bodies that break off, stall or are too large.

use super::world::{Event, World};
use forbear::call::{
    Body, Head, Input, LeastSpeed, Progress, RecordRules, Redirect, Refusal, ResponseFacts, RobotsQuery, SizeLimit,
    Target, TransferLimits,
};
use forbear::host::Endpoint;
use forbear::retry::{ErrorChain, Outcome, Reason};

const ROBOTS_KEY: &str = "bot http://a.test";
const BODY_BYTES: f64 = 1e6;

#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub robots: Option<RobotsFile>,
    /// The share of successes that are a redirect instead.
    pub redirects: f64,
    /// If bodies are read, the chance that a response's breaks off.
    pub breaks: Option<f64>,
}

impl Site {
    pub fn reading(&self) -> (Option<RecordRules>, TransferLimits) {
        let size = SizeLimit { most_bytes: BODY_BYTES, ..SizeLimit::default() };
        let rules = self.breaks.map(|_| RecordRules { size, plans_ahead: true, ..RecordRules::default() });
        (
            rules,
            TransferLimits { least_speed: Some(LeastSpeed { ms: 2000.0, bytes: 100.0 }), ..TransferLimits::default() },
        )
    }
}

/// It forbids `/private/`.
#[derive(Clone, Copy, Debug)]
pub struct RobotsFile {
    pub crawl_delay_ms: f64,
    /// The chance that a fetch of it fails.
    pub failures: f64,
}

/// Where a job's call has got to.
#[derive(Default)]
pub struct Visit {
    is_first_private: bool,
    is_hop_private: bool,
    /// Of the body that is being read.
    bytes: f64,
    /// The bytes of the body that the latest response holds.
    part: (f64, f64),
}

impl World<'_> {
    pub fn first_target(&mut self, job: usize) -> Target {
        self.jobs[job].visit.is_first_private = job % 9 == 8;
        self.target(job, self.jobs[job].visit.is_first_private)
    }

    pub fn follow(&mut self, job: usize, redirect: Redirect) -> Input {
        if redirect == Redirect::TooMany {
            return Input::Error(Box::default());
        }
        self.jobs[job].visit.is_hop_private = self.rng.f64() < 0.1;
        let target = self.target(job, self.jobs[job].visit.is_hop_private);
        let (state, process) = self.job_and_process(job);
        state.route.redirect(target, &mut process.client);
        Input::Choice(Some(true))
    }

    pub fn assert_allowed(&mut self, job: usize) {
        if self.scenario.site.robots.is_none() {
            return;
        }
        let (state, process) = self.job_and_process(job);
        let Visit { is_first_private, is_hop_private, .. } = state.visit;
        assert!(process.has_robots, "a request before robots.txt was read");
        assert!(!if state.route.is_redirected() { is_hop_private } else { is_first_private }, "a forbidden request");
    }

    pub fn settle_robots(&mut self, job: usize) {
        let file = self.scenario.site.robots.expect("it was asked for");
        let (now, is_read) = (self.clock(job), self.rng.f64() >= file.failures);
        let (reason, status) = if is_read { (Reason::Ok, Some(200)) } else { (Reason::AttemptLimit, Some(503)) };
        let outcome = Outcome {
            reason,
            category: None,
            status,
            attempts: 1,
            elapsed_ms: 0.0,
            waited_ms: 0.0,
            eligible_in_ms: None,
        };
        let text = format!("User-agent: *\nDisallow: /private/\nCrawl-delay: {}", file.crawl_delay_ms / 1000.0);
        self.process(job).has_robots |= is_read;
        for task in self.process(job).client.robots.settle(ROBOTS_KEY, &outcome, text.as_bytes(), now) {
            self.schedule(task as usize, 0.0, Event::Woken);
        }
    }

    /// Turns some successes into redirects, and answers a range in one of the ways that servers do.
    pub fn shape_response(&mut self, job: usize, head: &mut Head) {
        let redirects = self.scenario.site.redirects;
        if head.status != 200 {
            return;
        }
        if redirects > 0.0 && self.rng.f64() < redirects {
            head.status = 302;
            return;
        }
        let (size, offset) = (size_of_body(job), self.jobs[job].route.range().map(|(offset, _)| offset));
        let from = offset.filter(|_| self.rng.f64() < 0.9).unwrap_or_default();
        let manner = if from > 0.0 { self.rng.usize(..8) } else { 0 };
        let (from, to) = match manner {
            1 => (from, from + ((size - from) / 2.0).ceil()),
            2 => (from - 1.0, size),
            _ => (from, size),
        };
        let headers = match manner {
            // It sends the tail as a 200, with or without saying so.
            _ if from == 0.0 || manner == 3 => format!("content-length:{}", to - from),
            4 => String::new(),
            _ => {
                head.status = if manner == 5 { 200 } else { 206 };
                format!("content-range:bytes {from}-{}/{size}", to - 1.0)
            }
        };
        self.jobs[job].visit.part = (from, to);
        self.jobs[job].route.note_response(tagged(&headers));
    }

    /// Reads a body from its start, or from where it broke off.
    pub fn read(&mut self, job: usize, is_rest: bool) {
        let (size, (from, to)) = (size_of_body(job), self.jobs[job].visit.part);
        assert_eq!(from, if is_rest { self.jobs[job].visit.bytes } else { 0.0 }, "bytes are read into the wrong place");
        let breaks = self.rng.f64() < self.scenario.site.breaks.expect("bodies are read");
        let bytes = if breaks { from + ((to - from) * self.rng.f64().powi(3)).floor() } else { to };
        self.jobs[job].visit.bytes = bytes;
        let route = &mut self.jobs[job].route;
        route.note_body(Progress { bytes, ..Progress::default() }, tagged(&format!("content-length:{size}")));
        let body = match route.body_plan() {
            Some(plan) if bytes > plan.most_bytes => Body::Refused(Refusal::default()),
            _ if bytes == size => Body::Record,
            // It stalls, and only the least speed can end it.
            _ if breaks && self.rng.f64() < 0.1 => return,
            _ => Body::Interrupted(reset()),
        };
        let after_ms = 50.0 * self.rng.f64();
        self.schedule(job, after_ms, Event::Result(Input::Body(body)));
    }

    pub fn assert_whole(&self, job: usize) {
        assert!(
            self.scenario.site.breaks.is_none() || self.jobs[job].visit.bytes == BODY_BYTES,
            "half a body is ok, or one that is too large"
        );
    }

    fn target(&mut self, job: usize, is_private: bool) -> Target {
        let Site { robots, redirects, .. } = self.scenario.site;
        let url = format!("http://a.test/{}/{job}", if is_private { "private" } else { "public" });
        let robots = robots.map(|_| RobotsQuery { key: ROBOTS_KEY.into(), url });
        let endpoint = Endpoint::of(&self.scenario.server.path_of(job));
        Target { robots, endpoint, is_followed: redirects > 0.0, ..Target::get(self.host(job)) }
    }
}

fn size_of_body(job: usize) -> f64 {
    if job % 50 == 49 { 2.0 * BODY_BYTES } else { BODY_BYTES }
}

fn tagged(headers: &str) -> ResponseFacts {
    ResponseFacts { headers: format!("etag:\"1\"\n{headers}"), ..ResponseFacts::default() }
}

pub fn reset() -> ErrorChain {
    ErrorChain::of(&[["Error", "ECONNRESET", ""]])
}
