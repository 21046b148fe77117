//! A request as the call knows it: its host, its endpoint, and what robots.txt is to be asked.

use super::hosts::{HostKey, find_host};
use super::options::ClientOptions;
use super::outgoing::Outgoing;
use super::shared::Shared;
use crate::call::{RobotsQuery, Target};
use crate::host::Endpoint;
use crate::js::values::{JsResult, text};

/// `robots_agent` is set if robots.txt is obeyed.
pub fn target_of(
    (outgoing, key): (&Outgoing, &HostKey),
    (client, options): (&Shared, &ClientOptions),
    robots_agent: Option<&str>,
    is_followed: bool,
) -> JsResult<Target> {
    let robots = robots_agent.map(|agent| (agent, outgoing.origin())).filter(|(_, origin)| origin.starts_with("http"));
    let robots = robots
        .map(|(agent, origin)| RobotsQuery { key: RobotsQuery::key_of(agent, &origin), url: text(&outgoing.url()) });
    let (endpoint, method) = (Endpoint::of(&outgoing.path()), text(&outgoing.method()));
    Ok(Target { host: find_host(client, key, options, client.clock.now())?, endpoint, method, is_followed, robots })
}
