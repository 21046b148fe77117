//! What a driver tells a call about a body.

/// How far a download or an upload has come. The driver tells it before each timer, and when a reading ends.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// For a download, over all the responses that it has come in.
    pub bytes: f64,
    /// Whether the transfer waits for the caller's own code, and not for the network.
    pub is_working: bool,
    /// Whether the reader has seen the body's end.
    pub is_whole: bool,
}

/// What says how large a body is, and whether it can be continued.
#[derive(Clone, Debug, Default)]
pub struct ResponseFacts {
    /// Its `RANGE_NAMES`; none if the runtime may hide some.
    pub headers: String,
    /// Where it came from, and whether a redirect led there.
    pub url: String,
    pub is_redirected: bool,
}
