//! Which redirects are followed, and with which method. fetch's rules and curl's differ only in this data.

use crate::call::action::Redirect;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RedirectRules {
    pub most: u32,
    /// Whether every 3xx but 304 is followed, as in curl.
    pub follows_any_status: bool,
    /// Whether a 301 or a 302 takes the body from every method, as in curl, and not only from a POST.
    pub drops_any_body: bool,
    /// Whether a request that loses its body keeps its method, as under curl's -X.
    pub keeps_method: bool,
    /// Whether each request names the one before it as its Referer.
    pub sets_referer: bool,
}

impl RedirectRules {
    /// The Fetch standard, under "HTTP-redirect fetch".
    pub const FETCH: Self =
        Self { most: 20, follows_any_status: false, drops_any_body: false, keeps_method: false, sets_referer: false };
    /// RFC 9309, 2.3.1.2.
    pub const ROBOTS: Self = Self { most: 5, ..Self::FETCH };

    /// What to make of a response to a request that `followed` redirects have led to. `method` is in upper case.
    pub fn judge(self, status: u16, method: &str, followed: u32) -> Option<Redirect> {
        let drops_body = match status {
            301 | 302 => self.drops_any_body || method == "POST",
            303 => true,
            307 | 308 => false,
            300 if self.follows_any_status => self.drops_any_body || method == "POST",
            305..400 if self.follows_any_status => false,
            _ => return None,
        };
        Some(if followed >= self.most {
            Redirect::TooMany
        } else if !drops_body {
            Redirect::AsItIs
        } else if self.keeps_method || method == "HEAD" {
            Redirect::WithoutBody
        } else {
            Redirect::AsGet
        })
    }
}

impl Default for RedirectRules {
    fn default() -> Self {
        Self::FETCH
    }
}
