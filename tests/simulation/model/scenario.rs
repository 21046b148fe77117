//! What a run is made of.

use super::server::Server;
use super::site::Site;
use super::store::StoreSetup;
use forbear::host::Limits;
use forbear::retry::{Policy, Repeat};

#[derive(Clone, Copy, Debug)]
pub enum Load {
    /// So many workers in each process, which take one job after another.
    Pool(usize),
    /// So many jobs a second, dealt to the processes in turn.
    Arrivals(f64),
    /// `collect`, with an even share of the list in each process.
    Collect,
}

/// Faults of the client's own side. Each is a chance for each job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Chaos {
    pub abort: f64,
    /// The call stops without a word, like a Worker's request that has ended.
    pub vanish: f64,
    /// The process stands still for up to 30 s, or its clock jumps as far, which comes to the same.
    pub freeze: f64,
}

#[derive(Clone, Debug)]
pub struct Scenario {
    pub server: Server,
    pub jobs: usize,
    pub load: Load,
    /// The `concurrency` of a collection; `None` for the default.
    pub callers: Option<u32>,
    pub limits: Limits,
    pub policy: Policy,
    /// Whether each call says how many tokens it costs.
    pub states_cost: bool,
    /// How many different priorities the calls have.
    pub priorities: usize,
    pub is_observed: bool,
    pub site: Site,
    pub processes: usize,
    pub store: Option<StoreSetup>,
    pub chaos: Chaos,
    /// When the process that sends the first request after this time is killed.
    pub kill_sender_after: f64,
    pub seed: u64,
}

impl Scenario {
    /// A pool of 20 workers on one client, with default options but a budget of 12 s.
    pub fn new(server: Server, jobs: usize) -> Self {
        Self::with_defaults(server, jobs).budget(12_000.0)
    }

    pub fn with_defaults(server: Server, jobs: usize) -> Self {
        let mut policy = Policy::for_client();
        policy.set_repeat(Repeat::Safe);
        Self {
            server,
            jobs,
            load: Load::Pool(20),
            callers: None,
            limits: Limits::default(),
            policy,
            states_cost: false,
            priorities: 1,
            is_observed: false,
            site: Site::default(),
            processes: 1,
            store: None,
            chaos: Chaos::default(),
            kill_sender_after: f64::INFINITY,
            seed: 0,
        }
    }

    pub fn load(self, load: Load) -> Self {
        Self { load, ..self }
    }

    pub fn budget(mut self, budget_ms: f64) -> Self {
        self.policy.set_budget(budget_ms);
        self
    }

    pub fn attempts(self, attempts: u32) -> Self {
        Self { policy: Policy { attempts, ..self.policy }, ..self }
    }

    pub fn rate(self, requests_per_second: f64) -> Self {
        Self { limits: Limits { requests_per_second, ..self.limits }, ..self }
    }

    pub fn fleet(self, processes: usize, store: StoreSetup) -> Self {
        Self { processes, store: Some(store), ..self }
    }

    /// Retries with nothing learned and nothing held back, as a baseline.
    pub fn plain(self) -> Self {
        Self { limits: Limits { adaptive: false, concurrency: u32::MAX, ..self.limits }, ..self }
    }
}
