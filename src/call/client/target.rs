//! Where one of a call's requests goes.

use super::hosts::HostId;
use crate::call::request::RobotsQuery;
use crate::host::Endpoint;

/// One request of a call: the caller's, or one that it was redirected to.
#[derive(Debug)]
pub struct Target {
    pub host: HostId,
    pub endpoint: Endpoint,
    /// In upper case.
    pub method: String,
    /// Whether a redirect is for the client to follow, and neither for the runtime nor for the caller.
    pub is_followed: bool,
    /// Set if robots.txt is obeyed.
    pub robots: Option<RobotsQuery>,
}

impl Target {
    /// A GET that nothing is special about.
    pub fn get(host: HostId) -> Self {
        Self { host, endpoint: Endpoint::default(), method: "GET".into(), is_followed: false, robots: None }
    }

    pub fn is_get(&self) -> bool {
        self.method == "GET"
    }
}
