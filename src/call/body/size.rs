//! How large a body may be, after decoding.

const DEFAULT_MOST_BYTES: f64 = 64.0 * 1024.0 * 1024.0;

#[derive(Clone, Copy, Debug)]
pub struct SizeLimit {
    pub most_bytes: f64,
    /// A body may pass this only as far as its stated length, so that one which streams for ever cannot fill a disk.
    pub most_unstated_bytes: f64,
}

impl Default for SizeLimit {
    fn default() -> Self {
        Self { most_bytes: DEFAULT_MOST_BYTES, most_unstated_bytes: f64::INFINITY }
    }
}

impl SizeLimit {
    /// The most bytes to read. A body that states too great a length is refused at its first byte.
    pub fn allowance(self, stated_bytes: Option<f64>, is_encoded: bool) -> f64 {
        let stated_bytes = stated_bytes.unwrap_or_default();
        if stated_bytes > self.most_bytes && !is_encoded {
            return 0.0;
        }
        self.most_bytes.min(self.most_unstated_bytes.max(stated_bytes))
    }
}
