#![no_main]
//! A store holds the input, and a host makes a few calls through it.

use forbear::fleet::{Member as Host, Reply, StoreFault, check_stored};
use forbear::host::{Caller, Limits, Turn, WaitLimit};
use forbear::retry::{Assessment, Category, Verdict};

/// The store's clock when ours reads 0, and the present of the seeds.
const STORE_EPOCH: f64 = 1_768_478_400_000.0;
const BUDGET_MS: f64 = 12_000.0;
/// Far more than a call needs within its budget.
const MOST_POLLS: u32 = 2000;

const REFUSED: Assessment =
    Assessment { status: Some(429), ..Assessment::failure(Verdict::Temporary, Category::RateLimited) };
const FAILED: Assessment =
    Assessment { status: Some(503), ..Assessment::failure(Verdict::Temporary, Category::Server) };
const ANSWERED: Assessment = Assessment { status: Some(200), ..Assessment::SUCCESS };

struct World {
    host: Host,
    stored: String,
    now: f64,
}

impl World {
    fn sync(&mut self) {
        let store_now = STORE_EPOCH + self.now;
        let exchange = self.host.begin_sync(self.now, 0.5);
        let write = exchange.write.clone().filter(|write| write.expected.as_ref() == Some(&self.stored));
        let written = write.is_some();
        if let Some(write) = write {
            assert_ne!(check_stored(&self.stored, store_now), Err(StoreFault::NewerVersion), "overwrote a newer state");
            assert_eq!(check_stored(&write.value, store_now + 1.0), Ok(()), "wrote {}", write.value);
            assert!(write.ttl_ms >= 1.0 && write.ttl_ms.fract() == 0.0, "{write:?}");
            self.stored = write.value;
        }
        let reply = Reply { written, value: Some(self.stored.clone()), store_now };
        self.now += 1.0;
        self.host.end_sync(exchange, Some(reply), self.now);
    }

    fn call(&mut self, answer: &Assessment) {
        let deadline = self.now + BUDGET_MS;
        let caller = Caller::new(1, WaitLimit::until(deadline), self.now);
        let mut ticket = self.host.join(caller, self.now).expect("an empty queue is full");
        for polls in 0.. {
            assert!(polls < MOST_POLLS, "the call spins");
            while self.host.next_wakeup().is_some() {}
            match self.host.poll(&mut ticket, caller, self.now, 0.5) {
                Turn::Sync => self.sync(),
                Turn::Wait { .. } if self.now >= deadline => break,
                Turn::Wait { until } => {
                    assert!(until >= self.now, "a wait until {until} at {}", self.now);
                    self.now = until.min(deadline);
                }
                Turn::TooLate { eligible_at } => {
                    assert!(eligible_at.is_finite() && eligible_at >= self.now, "{eligible_at} at {}", self.now);
                    break;
                }
                Turn::TooCostly { .. } => panic!("a call with no cost is too costly"),
                Turn::Go | Turn::Canary => {
                    assert!(!self.host.status().is_paused(self.now), "sent in a pause");
                    self.now += 5.0;
                    self.host.report(ticket, answer, &[], self.now, 0.5);
                    break;
                }
            }
        }
        self.host.leave(ticket, self.now);
        if self.host.wants_sync(self.now) {
            self.sync();
        }
        let stats = self.host.status().stats(self.now);
        assert!(stats.requests_per_second > 0.0 && stats.in_flight == 0 && stats.queued == 0, "{stats:?}");
    }
}

libfuzzer_sys::fuzz_target!(|stored: &str| {
    let mut world = World { host: Host::new(Limits::default(), true), stored: stored.into(), now: 0.0 };
    for answer in [ANSWERED, REFUSED, FAILED, ANSWERED, ANSWERED] {
        world.call(&answer);
    }
});
