//! Whether a request may be sent twice.

use crate::headers::fields::{columns, split};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    Safe,
    /// It carries an Idempotency-Key, so a 409 means that the first copy is still being served.
    Keyed,
    /// Only after a failure that proves that nothing was sent.
    IfUnsent,
    /// Its body is a stream, which even a failed connection may have consumed.
    Never,
}

/// Whether `idempotencyKey: true` applies to this upper-case method.
pub fn needs_idempotency_key(method: &str) -> bool {
    matches!(method, "POST" | "PATCH")
}

/// Whether a failed connection was to another server than `peer`, which must then have answered, with a redirect.
///
/// `peer` is a URL's host and port, and each line of `named` an error's host name, address and port, all separated by tabs.
pub fn names_another_peer(named: &str, peer: &str) -> bool {
    let [host, port, _] = columns(peer);
    let is_numeric =
        host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') || host.bytes().any(|it| it == b':');
    let differs = |given: &str, own: &str| !given.is_empty() && given != own;
    split(named, b'\n').map(columns).any(|[name, address, other_port]| {
        // An address says nothing about a host that was given by name.
        differs(other_port, port) || differs(if name.is_empty() && is_numeric { address } else { name }, host)
    })
}

impl Repeat {
    /// `method` is in upper case, and `repeatable` is the caller's override.
    pub fn of(method: &str, has_key: bool, has_stream_body: bool, repeatable: Option<bool>) -> Self {
        let idempotent = matches!(method, "GET" | "HEAD" | "OPTIONS" | "PUT" | "DELETE");
        match repeatable {
            _ if has_stream_body => Self::Never,
            Some(false) => Self::IfUnsent,
            _ if has_key && !idempotent => Self::Keyed,
            _ if repeatable.unwrap_or(idempotent) => Self::Safe,
            _ => Self::IfUnsent,
        }
    }

    pub fn allows(self, maybe_sent: bool) -> bool {
        match self {
            Self::Safe | Self::Keyed => true,
            Self::IfUnsent => !maybe_sent,
            Self::Never => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_post_and_patch_get_a_key() {
        assert_eq!(["POST", "PATCH", "PUT"].map(needs_idempotency_key), [true, true, false]);
    }

    #[test]
    fn only_another_port_name_or_numeric_address_shows_a_redirect() {
        for (peer, named, expected) in [
            ("a.test\t80", "\t\t\na.test\t10.0.0.1\t80", false),
            ("a.test\t80", "\t10.0.0.1\t80", false),
            ("a.test\t80", "\t\t\n\t10.0.0.1\t81", true),
            ("a.test\t80", "b.test\t\t", true),
            ("10.0.0.1\t80", "\t10.0.0.1\t80", false),
            ("10.0.0.1\t80", "\t10.0.0.2\t80", true),
            ("10.0.0.1\t80", "b.test\t10.0.0.1\t80", true),
            ("::1\t80", "\t::2\t80", true),
        ] {
            assert_eq!(names_another_peer(named, peer), expected, "{named:?} for {peer:?}");
        }
    }

    #[test]
    fn methods_keys_streams_and_overrides_decide() {
        for (method, has_key, has_stream, repeatable, expected) in [
            ("GET", false, false, None, Repeat::Safe),
            ("PUT", true, false, None, Repeat::Safe),
            ("POST", false, false, None, Repeat::IfUnsent),
            ("PURGE", false, false, None, Repeat::IfUnsent),
            ("PATCH", true, false, None, Repeat::Keyed),
            ("POST", false, false, Some(true), Repeat::Safe),
            ("POST", true, false, Some(false), Repeat::IfUnsent),
            ("DELETE", false, false, Some(false), Repeat::IfUnsent),
            ("PUT", true, true, Some(true), Repeat::Never),
        ] {
            assert_eq!(Repeat::of(method, has_key, has_stream, repeatable), expected, "{method}");
        }
    }
}
