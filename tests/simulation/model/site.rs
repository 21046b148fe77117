//! What a site adds to a server's answers: a robots.txt, redirects, and bodies that break off.

use super::world::{Event, World};
use forbear::call::{Body, BodyFacts, Head, Input, Redirect, RobotsQuery, Target};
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

    /// Turns some successes into redirects, and answers a range with its part.
    pub fn shape_response(&mut self, job: usize, head: &mut Head) {
        let redirects = self.scenario.site.redirects;
        if head.status != 200 {
            return;
        }
        if redirects > 0.0 && self.rng.f64() < redirects {
            head.status = 302;
        } else if let Some((offset, _)) = self.jobs[job].route.range().filter(|_| self.rng.f64() < 0.9) {
            let headers = format!("etag:\"1\"\ncontent-range:bytes {offset}-{}/{BODY_BYTES}", BODY_BYTES - 1.0);
            self.jobs[job].route.note_body(BodyFacts { headers, ..BodyFacts::default() });
            head.status = 206;
        }
    }

    /// Reads a body from its start, or from where it broke off.
    pub fn read(&mut self, job: usize, is_rest: bool) {
        let from = if is_rest { self.jobs[job].visit.bytes } else { 0.0 };
        let breaks = self.rng.f64() < self.scenario.site.breaks.expect("bodies are read");
        let bytes = if breaks { from + ((BODY_BYTES - from) * self.rng.f64().powi(3)).floor() } else { BODY_BYTES };
        let headers = format!("etag:\"1\"\ncontent-length:{BODY_BYTES}");
        self.jobs[job].visit.bytes = bytes;
        self.jobs[job].route.note_body(BodyFacts { bytes, is_starved: breaks, headers, url: String::new() });
        let body = if breaks { Body::Interrupted(reset()) } else { Body::Record };
        let after_ms = 50.0 * self.rng.f64();
        self.schedule(job, after_ms, Event::Result(Input::Body(body)));
    }

    pub fn assert_whole(&self, job: usize) {
        assert!(self.scenario.site.breaks.is_none() || self.jobs[job].visit.bytes == BODY_BYTES, "half a body is ok");
    }

    fn target(&mut self, job: usize, is_private: bool) -> Target {
        let Site { robots, redirects, .. } = self.scenario.site;
        let url = format!("http://a.test/{}/{job}", if is_private { "private" } else { "public" });
        let robots = robots.map(|_| RobotsQuery { key: ROBOTS_KEY.into(), url });
        let endpoint = Endpoint::of(&self.scenario.server.path_of(job));
        Target { robots, endpoint, is_followed: redirects > 0.0, ..Target::get(self.host(job)) }
    }
}

pub fn reset() -> ErrorChain {
    ErrorChain::of(&[["Error", "ECONNRESET", ""]])
}
