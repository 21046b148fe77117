//! Measured figures, kept apart from the requirements. UPDATE_SNAPSHOT=1 writes them afresh.

use std::fs;

fn path(name: &str) -> String {
    format!("{}/tests/simulation/snapshots/{}.md", env!("CARGO_MANIFEST_DIR"), name.replace([' ', '_'], "-"))
}

/// Another system's logarithms may round differently, and one bit changes a whole run, so only Linux compares.
pub fn is_comparable() -> bool {
    cfg!(target_os = "linux") && std::env::var("SIMULATION_SEED").is_err()
}

/// The first cell of each row.
pub fn keys(name: &str) -> Vec<String> {
    let text = fs::read_to_string(path(name)).unwrap_or_default();
    text.lines().skip(2).map(|row| row.split('|').nth(1).unwrap().trim().into()).collect()
}

#[track_caller]
pub fn check(name: &str, head: &str, rows: &[String]) {
    let rule = " --- |".repeat(head.matches('|').count() + 1);
    let text = format!("| {head} |\n|{rule}\n{}", String::from_iter(rows.iter().map(|row| format!("| {row} |\n"))));
    print!("{text}");
    if std::env::var("UPDATE_SNAPSHOT").is_ok() {
        fs::write(path(name), text).unwrap();
    } else if is_comparable() {
        assert_eq!(text, fs::read_to_string(path(name)).unwrap(), "the figures have changed; see UPDATE_SNAPSHOT");
    }
}

/// Set SIMULATION_SEED for other worlds than those of the snapshots.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let round: u64 = std::env::var("SIMULATION_SEED").map_or(0, |seed| seed.parse().unwrap());
    round * count..(round + 1) * count
}
