//! Servers drawn at random, each with the time in which a client that knew it could read it.

use crate::model::{Announce, Covers, Fault, Limiter, Scenario, Server};

pub const JOBS: f64 = 3000.0;
const PERMITS: f64 = 8.0;

pub struct World {
    pub scenario: Scenario,
    pub ideal_ms: f64,
    /// The share of requests that fail at random.
    pub noise: f64,
    pub broken: usize,
}

impl World {
    pub fn new(server: Server, jobs: f64, ideal_ms: f64) -> Self {
        Self { scenario: Scenario::with_defaults(server, jobs as usize), ideal_ms, noise: 0.0, broken: 0 }
    }

    /// Only the number in flight limits it.
    fn unlimited(server: Server, jobs: f64, in_flight: f64) -> Self {
        let ideal_ms = jobs * server.capacity.latency_ms / in_flight;
        Self::new(server, jobs, ideal_ms)
    }

    pub fn with(mut self, fault: Fault) -> Self {
        self.scenario.server = self.scenario.server.with(fault);
        self
    }

    pub fn with_noise(self, share: f64, status: u16) -> Self {
        Self { ideal_ms: self.ideal_ms / (1.0 - share), noise: share, ..self.with(Fault::Random { share, status }) }
    }

    fn on_one_path(mut self, every: usize) -> Self {
        self.scenario.server.covers = Covers::Path(every);
        let unlimited_ms = self.scenario.jobs as f64 * self.scenario.server.capacity.latency_ms / PERMITS;
        Self { ideal_ms: unlimited_ms.max(self.ideal_ms / every as f64), ..self }
    }

    fn on_subdomains(mut self, hosts: usize) -> Self {
        self.scenario.server.hosts = hosts;
        self
    }

    /// The records that four attempts should get.
    pub fn due(&self) -> f64 {
        (self.scenario.jobs - self.broken) as f64 * (1.0 - self.noise.powi(4))
    }
}

pub struct Draw(fastrand::Rng);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(!seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + self.0.f64() * (high - low)
    }

    /// Even over the logarithms.
    pub fn scale(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    pub fn chance(&mut self, chance: f64) -> bool {
        self.0.f64() < chance
    }

    pub fn healthy(&mut self) -> World {
        let mut server = Server::healthy().distant(self.scale(20.0, 2000.0));
        server.capacity.spread = self.between(0.1, 1.0);
        World::unlimited(server, JOBS, PERMITS)
    }

    pub fn bucket(&mut self) -> World {
        let status = self.pick(&[429, 503]);
        self.bucket_of(200.0, status, Announce::Nothing)
    }

    pub fn window(&mut self) -> World {
        let (status, is_sliding) = (self.pick(&[429, 503]), self.pick(&[false, true]));
        self.window_of(is_sliding, status, Announce::Nothing).0
    }

    pub fn hint_only(&mut self) -> World {
        self.bucket_of(200.0, 429, Announce::RetryAfter)
    }

    /// The reset is rounded up to a second, and must be waited out.
    pub fn announced(&mut self) -> World {
        let (world, window_ms) = self.window_of(false, 429, Announce::Epoch);
        World { ideal_ms: world.ideal_ms * (1.0 + 1000.0 / window_ms), ..world }
    }

    pub fn per_minute(&mut self) -> World {
        let (limit, latency_ms) = (self.scale(30.0, 300.0).round(), self.scale(20.0, 300.0));
        let server =
            Server::limited(Limiter::Window { limit, ms: 60_000.0 }, 429, Announce::Refusing("retry-after:60"));
        let ideal_ms = ((JOBS / limit).ceil() - 1.0) * (61_000.0 + limit * latency_ms / PERMITS);
        World::new(server.distant(latency_ms), JOBS, ideal_ms)
    }

    pub fn banning(&mut self) -> World {
        self.bucket().with(Fault::Ban { strikes: self.between(30.0, 60.0) as usize, status: 403 })
    }

    pub fn connections(&mut self) -> World {
        let status = self.pick(&[429, 503]);
        let mut server = Server::limited(Limiter::None, status, Announce::Nothing).distant(self.scale(50.0, 2000.0));
        (server.capacity.connections, server.capacity.spread) = (self.pick(&[1, 2, 3, 4, 6]), self.pick(&[0.25, 0.8]));
        let connections = server.capacity.connections as f64;
        World::unlimited(server, JOBS, connections)
    }

    pub fn queueing(&mut self) -> World {
        let mut server = Server::healthy().distant(self.scale(200.0, 2000.0));
        (server.capacity.workers, server.capacity.thrash) = (self.pick(&[1, 2, 3]), self.pick(&[0.0, 0.2]));
        let workers = server.capacity.workers as f64;
        World::unlimited(server, JOBS, workers)
    }

    pub fn roomy(&mut self) -> World {
        let (mut server, workers) =
            (Server::healthy().distant(self.scale(300.0, 3000.0)), self.scale(30.0, 200.0).round());
        server.capacity.workers = workers as usize;
        let mut world = World::unlimited(server, JOBS + 60.0 * workers, workers);
        world.scenario.limits = world.scenario.limits.with_auto_concurrency(u32::MAX);
        world
    }

    pub fn slow_answers(&mut self) -> World {
        let mut server = Server::healthy().distant(self.scale(5000.0, 30_000.0));
        server.capacity.spread = 0.15;
        World::unlimited(server, 600.0, PERMITS)
    }

    pub fn noise(&mut self) -> World {
        let world = World::unlimited(Server::healthy().distant(self.scale(50.0, 1000.0)), JOBS, PERMITS);
        world.with_noise(self.between(0.02, 0.6), self.pick(&[429, 503, 0]))
    }

    pub fn noisy_limit(&mut self) -> World {
        let status = self.pick(&[429, 503]);
        self.bucket_of(50.0, status, Announce::Nothing).with_noise(self.between(0.02, 0.3), status)
    }

    pub fn broken_pages(&mut self) -> World {
        let (from, broken) = (self.between(0.0, 2000.0) as usize, self.scale(5.0, 200.0) as usize);
        let fault = Fault::BrokenPages { jobs: from..from + broken, status: self.pick(&[500, 503, 0]) };
        let server = Server::healthy().distant(self.scale(50.0, 1000.0)).with(fault);
        let world = World::unlimited(server, JOBS, PERMITS);
        World { ideal_ms: world.ideal_ms * (1.0 + 3.0 * broken as f64 / JOBS), broken, ..world }
    }

    pub fn restarts(&mut self) -> World {
        let world = World::unlimited(Server::healthy().distant(self.scale(200.0, 1000.0)), JOBS, PERMITS);
        self.with_restarts(world)
    }

    pub fn one_path(&mut self) -> World {
        let status = self.pick(&[429, 503]);
        let mut world = self.bucket_of(5.0, status, Announce::Nothing);
        world.scenario.server = world.scenario.server.distant(self.scale(20.0, 100.0));
        world.on_one_path(self.pick(&[3, 10, 30]))
    }

    /// As `one_path`, but nothing in the path tells the limited pages from the others.
    pub fn one_query(&mut self) -> World {
        let mut world = self.one_path();
        if let Covers::Path(every) = world.scenario.server.covers {
            world.scenario.server.covers = Covers::Query(every);
        }
        world
    }

    pub fn subdomains(&mut self) -> World {
        let status = self.pick(&[429, 503]);
        self.bucket_of(30.0, status, Announce::Nothing).on_subdomains(self.pick(&[4, 12, 40]))
    }

    /// Subdomains that share nothing: each has a limit of its own, and must not be slowed for the others.
    pub fn neighbours(&mut self) -> World {
        let (rate, hosts) = (self.scale(0.5, 5.0), self.pick(&[3, 6]));
        let mut server = Server::nginx(rate, 9.0, 429).distant(self.scale(20.0, 200.0));
        server.covers = Covers::EachHost { step: 1.0 };
        World::new(server, JOBS, (JOBS / hosts as f64 - 10.0) * 1000.0 / rate).on_subdomains(hosts)
    }

    /// A client that did not know the limit must meet it a few times, so the ideal includes three penalties.
    pub fn penalty(&mut self) -> World {
        let (status, penalty_ms) = (self.pick(&[429, 403]), self.pick(&[10_000.0, 30_000.0, 60_000.0]));
        let world = self.window_of(true, status, Announce::Nothing).0;
        World { ideal_ms: world.ideal_ms + 3.0 * penalty_ms, ..world.with(Fault::Penalty(penalty_ms)) }
    }

    /// One call after another, under a hidden limit by the minute.
    pub fn serial(&mut self) -> World {
        let limit = self.scale(5.0, 60.0).round();
        let server = Server::limited(Limiter::Window { limit, ms: 60_000.0 }, 429, Announce::Nothing);
        let mut world = World::new(server.distant(self.scale(50.0, 500.0)), 10.0 * limit, 9.0 * 60_000.0);
        world.scenario.callers = Some(1);
        world
    }

    /// Several troubles at once. Its ideal is only roughly right.
    pub fn mixed(&mut self) -> World {
        let (status, announce) =
            if self.chance(0.3) { (429, Announce::RetryAfter) } else { (self.pick(&[429, 503]), Announce::Nothing) };
        let (limiter, is_sliding) = (self.pick(&["none", "bucket", "window"]), self.chance(0.5));
        let mut world = match limiter {
            "none" => World::unlimited(Server::healthy().distant(self.scale(50.0, 1000.0)), JOBS, PERMITS),
            "bucket" => self.bucket_of(50.0, status, announce),
            _ => self.window_of(is_sliding, status, announce).0,
        };
        if limiter != "none" && self.chance(0.4) {
            world = match self.chance(0.5) {
                true => world.on_one_path(self.pick(&[3, 10])),
                false => world.on_subdomains(self.pick(&[4, 12])),
            };
        }
        if self.chance(0.4) {
            world = world.with_noise(self.scale(0.01, 0.2), self.pick(&[500, 503, 0]));
        }
        if self.chance(0.5) { self.with_restarts(world) } else { world }
    }

    pub fn with_restarts(&mut self, world: World) -> World {
        let (up_ms, down_ms) = (self.scale(10_000.0, 120_000.0), self.scale(1000.0, 20_000.0));
        let restarts = Fault::Restarts { up_ms, down_ms, status: self.pick(&[502, 503, 0]) };
        World { ideal_ms: world.ideal_ms * (1.0 + down_ms / up_ms), ..world.with(restarts) }
    }

    /// A rate, and a latency at which the permits can exceed it at least twofold.
    fn rate_and_latency(&mut self, fastest: f64) -> (f64, f64) {
        let rate = self.scale(0.5, fastest);
        (rate, self.scale(5.0, 1500f64.min(PERMITS * 500.0 / rate)))
    }

    fn bucket_of(&mut self, fastest: f64, status: u16, announce: Announce) -> World {
        let ((rate, latency_ms), size) = (self.rate_and_latency(fastest), self.scale(2.0, 40.0).round());
        let server = Server::limited(Limiter::Bucket { rate, burst: size - 1.0 }, status, announce);
        World::new(server.distant(latency_ms), JOBS, (JOBS - size) * 1000.0 / rate)
    }

    fn window_of(&mut self, is_sliding: bool, status: u16, announce: Announce) -> (World, f64) {
        let (rate, latency_ms) = self.rate_and_latency(200.0);
        let lengths = [1000.0, 10_000.0, 60_000.0].into_iter().filter(|ms| rate * ms / 1000.0 <= JOBS / 10.0);
        let ms = self.pick(&Vec::from_iter(lengths));
        let limit = (rate * ms / 1000.0).round().max(1.0);
        let limiter = if is_sliding { Limiter::Sliding { limit, ms } } else { Limiter::Window { limit, ms } };
        (
            World::new(
                Server::limited(limiter, status, announce).distant(latency_ms),
                JOBS,
                (JOBS - limit) / limit * ms,
            ),
            ms,
        )
    }
}
