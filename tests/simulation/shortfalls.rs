//! The figures that are known to miss their requirement. docs/pacing.md says what they mean for a user.
//!
//! A requirement is never changed to fit a result. A figure that misses it is listed here with its cause and a bound
//! of its own. The test fails if the figure passes that bound, and also once it meets the requirement again.

use crate::snapshot;

/// Each is a test's name, a figure's name, and the most that the figure may be.
const KNOWN: &[(&str, &str, f64)] = &[
    // A window is not known to have ended until a second after an answer that took two.
    ("announced limits", "fixed 2 in 1000 ms, 2000 ms, 429 Draft8: time", 4.1),
    ("announced limits", "sliding 2 in 1000 ms, 2000 ms, 429 Draft8: time", 4.1),
    ("announced limits", "fixed 2 in 1000 ms, 2000 ms, 403 Epoch: time", 2.1),
    ("announced limits", "sliding 2 in 1000 ms, 2000 ms, 403 Epoch: time", 2.1),
    // A spent quota with no reset is left alone for a second, in which this bucket could have refilled twice.
    ("announced limits", "bucket 100/s burst 40, 5 ms, 429 NoReset: time", 2.4),
    // The job could be done in 3 s, and each refusal asks for a second.
    ("only retry-after", "bucket 500/s burst 10, 5 ms, 429 RetryAfter: time", 2.6),
    // Random errors are taken for a limit until a cut has shown otherwise.
    ("random errors", "0.6 random 429, 200 ms: time", 2.0),
    ("random errors", "0.6 random 503, 200 ms: time", 1.6),
    // First attempts spend the part's limit unseen, so the pace of its retries is measured too low or too high.
    ("one_query", "worst time, Collect", 2.0),
    ("one_query", "worst time, Pool(64)", 2.8),
    ("one_query", "worst lost, Pool(64)", 0.3),
    // The reset, a second after each slow answer, is obeyed although the quota has long refilled.
    ("plain", "world 10: time", 2.6),
    ("plain", "world 54: time", 1.8),
    // Every page fails at first, in worlds that have a limit too. The controller mistakes one for the other.
    ("plain", "world 3: records behind", 5.0),
    ("plain", "world 24: time", 5.0),
    ("plain", "world 45: time", 4.8),
    ("plain", "world 57: records behind", 340.0),
    ("plain", "world 57: time", 14.5),
    // Most are several troubles at once behind a limit of about one request a second. snapshots/worst-case.md has each.
    ("worst case", "share that loses records", 0.05),
    ("worst case", "share that is slow", 0.01),
];

/// The figures of one test, each of which is better when it is lower.
pub struct Requirements {
    test: String,
    missed: Vec<(String, f64, f64)>,
}

impl Requirements {
    pub fn of(test: &str) -> Self {
        Self { test: test.into(), missed: Vec::new() }
    }

    pub fn at_most(&mut self, figure: String, value: f64, most: f64) {
        if value > most || value.is_nan() {
            self.missed.push((figure, value, most));
        }
    }

    #[track_caller]
    pub fn check(self) {
        let faults = self.faults(KNOWN, snapshot::is_comparable());
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    /// With other seeds than the usual ones, a known shortfall need not show.
    fn faults(&self, known: &[(&str, &str, f64)], has_usual_seeds: bool) -> Vec<String> {
        let known = Vec::from_iter(known.iter().filter(|(test, ..)| *test == self.test));
        let mut faults = Vec::new();
        for (figure, value, most) in &self.missed {
            let bound = known.iter().find(|it| it.1 == figure).map_or(*most, |it| it.2);
            faults.extend(
                (*value > bound || value.is_nan())
                    .then(|| format!("{}: {figure} is {value:.4}, over {bound:.4}", self.test)),
            );
        }
        let mended = known.iter().filter(|it| has_usual_seeds && self.missed.iter().all(|miss| miss.0 != it.1));
        faults.extend(mended.map(|it| format!("{}: {} is no longer a shortfall", self.test, it.1)));
        faults
    }
}

#[test]
fn a_shortfall_must_keep_to_its_bound_and_must_still_be_one() {
    let faults = |figure: &str, value| {
        let mut requirements = Requirements::of("test");
        requirements.at_most(figure.into(), value, 1.0);
        requirements.faults(&[("test", "time", 2.0), ("other", "lost", 9.0)], true)
    };
    assert_eq!(faults("time", 1.5), [""; 0]);
    assert_eq!(faults("time", 2.5), ["test: time is 2.5000, over 2.0000"]);
    assert_eq!(faults("time", 1.0), ["test: time is no longer a shortfall"]);
    assert_eq!(faults("lost", 1.5)[0], "test: lost is 1.5000, over 1.0000");
}
