//! Whether a request may be sent twice.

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

impl Repeat {
    /// `method` is in upper case, and `repeatable` is the caller's override.
    pub fn of(method: &str, has_key: bool, has_stream_body: bool, repeatable: Option<bool>) -> Self {
        let idempotent = matches!(method, "GET" | "HEAD" | "OPTIONS" | "QUERY" | "TRACE" | "PUT" | "DELETE");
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
    fn methods_keys_streams_and_overrides_decide() {
        for (method, has_key, has_stream, repeatable, expected) in [
            ("GET", false, false, None, Repeat::Safe),
            ("QUERY", false, false, None, Repeat::Safe),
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
