//! Names that stand for secrets: the default id of a request, and the stored form of a custom host key.
//!
//! Journals and stores hold these, so the recipe can never change.

use sha2::{Digest, Sha256};

/// The first 128 bits of a SHA-256, in hexadecimal.
#[derive(Default)]
pub struct Fingerprint(Sha256);

impl Fingerprint {
    /// Hashes the method, a line feed, the URL and a line feed. The body's bytes follow through `update`.
    pub fn of_request(method: &str, url: &str) -> Self {
        let mut fingerprint = Self::default();
        for part in [method, "\n", url, "\n"] {
            fingerprint.update(part.as_bytes());
        }
        fingerprint
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> String {
        let digest = self.0.finalize();
        let nibbles = digest.iter().take(16).flat_map(|byte| [byte >> 4, byte & 15]);
        nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
    }
}
