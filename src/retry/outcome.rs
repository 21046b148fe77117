//! How an operation ended.

/// An enum whose variants have public names.
macro_rules! named {
    ($(#[$doc:meta])* $enum:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum { $($variant,)* }

        impl $enum {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                [$(Self::$variant,)*].into_iter().find(|variant| variant.name() == name)
            }
        }
    };
}

named! {
    /// Why an operation stopped.
    Reason {
        Ok = "ok",
        NotRetryable = "not-retryable",
        NotRepeatable = "not-repeatable",
        InvalidContent = "invalid-content",
        AttemptLimit = "attempt-limit",
        Deferred = "deferred",
        BudgetExhausted = "budget-exhausted",
        QueueFull = "queue-full",
        Aborted = "aborted",
    }
}

named! {
    /// What kind of failure an attempt met.
    Category {
        RateLimited = "rate-limited",
        Server = "server",
        Timeout = "timeout",
        Network = "network",
        Dns = "dns",
        Local = "local",
        Tls = "tls",
        Auth = "auth",
        ProxyAuth = "proxy-auth",
        Forbidden = "forbidden",
        Challenge = "challenge",
        NotFound = "not-found",
        BadRequest = "bad-request",
        Content = "content",
        Robots = "robots",
        Unknown = "unknown",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    pub reason: Reason,
    pub category: Option<Category>,
    pub status: Option<u16>,
    pub attempts: u32,
    pub elapsed_ms: f64,
    pub waited_ms: f64,
    /// How long until trying again is safe and could help; `None` if it never is.
    pub eligible_in_ms: Option<f64>,
}

impl Outcome {
    /// With the category, except where the base contract fixes the message.
    pub fn full_message(&self) -> String {
        let is_open = matches!(self.reason, Reason::NotRetryable | Reason::NotRepeatable);
        match self.category.filter(|_| is_open) {
            Some(category) => format!("{}: {}", self.message(), category.name()),
            None => self.message().into(),
        }
    }

    /// The message of the `RetryError` for this outcome.
    pub fn message(&self) -> &'static str {
        match self.reason {
            Reason::AttemptLimit if self.attempts == 0 => "no attempts configured",
            Reason::AttemptLimit => "attempt limit reached",
            Reason::Deferred | Reason::BudgetExhausted => "retry budget exhausted",
            Reason::NotRetryable => "request is not retryable",
            Reason::NotRepeatable => "request is not safe to repeat",
            Reason::InvalidContent => "response content is invalid",
            Reason::QueueFull => "too many calls are waiting for this host",
            Reason::Aborted => "request was aborted",
            Reason::Ok => "ok",
        }
    }
}
