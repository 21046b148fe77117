//! Which origins get the caller's headers.

use std::rc::Rc;

/// Parts of the names of headers that usually hold a secret.
const CREDENTIAL_WORDS: [&str; 7] = ["auth", "cookie", "key", "passw", "secret", "session", "token"];

/// Which of the caller's headers a request carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderScope {
    All,
    /// All but those that fetch keeps to one origin, such as `Authorization`.
    NoCredentials,
    /// Only those that the client has added itself.
    Nothing,
}

#[derive(Clone, Debug, Default)]
pub struct Audience {
    /// The origins in `sendHeadersTo`; `None` without that option.
    pub named: Option<Rc<[String]>>,
    /// The origin of the call's first request, if the caller gave or listed that.
    pub own: Option<String>,
}

impl Audience {
    /// For a request to `origin`, to which `from` may have redirected.
    pub fn scope(&self, origin: &str, from: Option<&str>) -> HeaderScope {
        match &self.named {
            Some(named) if named.iter().any(|it| it == origin) => HeaderScope::All,
            Some(_) if self.own.as_deref() != Some(origin) => HeaderScope::Nothing,
            _ if from.is_some_and(|from| from != origin) => HeaderScope::NoCredentials,
            _ => HeaderScope::All,
        }
    }
}

/// `name` is in lower case.
pub fn is_credential(name: &str) -> bool {
    name != "idempotency-key" && CREDENTIAL_WORDS.iter().any(|word| name.contains(word))
}
