//! Scopes other than the host: a part of one host, and a site of several.
//!
//! A scope is a `Host` of its own, so it has the same pace, breaker and queue, and a fleet shares it in the same way.
//! It exists only once failures point to it. A call then takes a turn at the scope before its turn at the host, and
//! the scope hears of its failure instead of the host. `part` and `site` decide who passes which, and `turn` waits.

mod blame;
mod part;
mod site;
mod turn;

pub use part::Part;
pub use site::{Sibling, Site, site_name};
