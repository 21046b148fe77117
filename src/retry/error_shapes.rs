//! What a thrown error means. Each runtime words its faults differently; vectors/fetch-errors.json has the shapes.

use super::assessment::category_of;
use super::{Assessment, Category, Verdict};
use crate::headers::fields::{columns, split, take_while};

/// An error and its causes, outermost first, as lines of `name`, `code` and `message` separated by tabs.
#[derive(Clone, Copy, Debug)]
pub struct ErrorChain<'a>(pub &'a str);

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// It cannot heal.
    Lasting,
    /// It may heal, and happens before any byte of the request is sent.
    Connecting,
    /// It may heal.
    Passing,
}

struct Shape {
    fault: Fault,
    category: Category,
    /// Beginnings of error codes, separated by `|`.
    codes: &'static str,
    /// Parts of messages, separated by `|`. Each has a space, so that none can match inside a quoted URL.
    phrases: &'static str,
}

/// The first shape that any link of the chain matches decides.
const SHAPES: [Shape; 9] = [
    Shape {
        fault: Fault::Lasting,
        category: Category::BadRequest,
        codes: "ERR_INVALID_URL|ERR_INVALID_ARG_|ERR_INVALID_PROTOCOL|ERR_INVALID_CHAR|ERR_INVALID_HTTP_TOKEN|\
            ERR_HTTP_INVALID_HEADER|ERR_UNSUPPORTED_PROTOCOL|UND_ERR_INVALID_ARG|UND_ERR_NOT_SUPPORTED|\
            UND_ERR_REQ_CONTENT_LENGTH|ERR_TOO_MANY_REDIRECTS|ERR_FR_TOO_MANY_REDIRECTS|TooManyRedirects|UnexpectedRedirect",
        phrases: "invalid url|failed to parse url|not a valid url|unknown scheme|url scheme |unsupported protocol|\
            api cannot load|bad port|invalid header|has invalid value|failed to execute 'fetch'|includes credentials|\
            embedded credentials|cannot have body|cannot have a body|redirect count exceeded|number of redirects|\
            too many redirects|maximum redirect|unexpected redirect|redirect mode is set|invalid redirect value",
    },
    Shape {
        fault: Fault::Lasting,
        category: Category::Tls,
        codes: "CERT_|DEPTH_ZERO_SELF_SIGNED|SELF_SIGNED_CERT|UNABLE_TO_VERIFY_LEAF|UNABLE_TO_GET_ISSUER|INVALID_CA|\
            INVALID_PURPOSE|HOSTNAME_MISMATCH|ERR_TLS_CERT_|ERR_SSL_WRONG_VERSION|ERR_SSL_PACKET_LENGTH_TOO_LONG",
        phrases: "invalid peer certificate|wrong version number|of type invalidcontenttype|server speak tls",
    },
    Shape {
        fault: Fault::Connecting,
        category: Category::Dns,
        codes: "ENOTFOUND|EAI_",
        phrases: "dns error|dns lookup failed|failed to lookup address",
    },
    Shape {
        fault: Fault::Connecting,
        category: Category::Timeout,
        codes: "UND_ERR_CONNECT_TIMEOUT",
        phrases: "connect etimedout",
    },
    Shape {
        fault: Fault::Connecting,
        category: Category::Network,
        codes: "ECONNREFUSED|ConnectionRefused",
        phrases: "tcp connect error|connect ehostunreach|connect enetunreach",
    },
    Shape {
        fault: Fault::Passing,
        category: Category::Timeout,
        codes: "ETIMEDOUT|UND_ERR_HEADERS_TIMEOUT|UND_ERR_BODY_TIMEOUT",
        phrases: "timed out|timeout of ",
    },
    Shape {
        fault: Fault::Passing,
        category: Category::Tls,
        codes: "ERR_SSL_|ERR_TLS_|EPROTO",
        phrases: "tls handshake",
    },
    Shape {
        fault: Fault::Passing,
        category: Category::Content,
        codes: "Z_|ZlibError|ERR__ERROR_",
        phrases: "gzip header|decompression failed",
    },
    Shape {
        fault: Fault::Passing,
        category: Category::Network,
        codes: "ECONN|EPIPE|EHOSTUNREACH|ENET|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH|HPE_|Malformed_HTTP|ERR_NETWORK|\
            ERR_STREAM_PREMATURE_CLOSE|InvalidHTTP|InvalidContentLength",
        phrases: "fetch failed|failed to fetch|load failed|networkerror when|network error|network connection|\
            body from connection|invalid http response|error sending request|stream has been aborted",
    },
];

impl ErrorChain<'_> {
    /// `carried` is the assessment of the error's `response`. A failed one decides. Beside a good one, the error is
    /// either a body that broke off, or the HTTP client's objection to that response.
    pub fn assess_with(self, carried: Option<Assessment>) -> Assessment {
        let own = self.assess();
        match carried {
            Some(_) | None if own.verdict == Verdict::Aborted => own,
            None => own,
            Some(carried) if carried.verdict != Verdict::Success => carried,
            Some(carried) if own.category == Some(Category::Unknown) => {
                carried.failing(Verdict::Permanent, Category::Unknown)
            }
            Some(carried) => Assessment { status: carried.status, maybe_sent: true, ..own },
        }
    }

    /// The category of an error from a body's stream, which is a broken connection unless it says otherwise.
    pub fn category_in_body(self) -> Category {
        self.assess().category.filter(|category| *category != Category::Unknown).unwrap_or(Category::Network)
    }

    fn assess(self) -> Assessment {
        match self.links().next().map(|[name, code, _]| (name, code)) {
            // axios calls an abort "canceled".
            Some(("AbortError", _) | (_, "ERR_CANCELED")) => {
                return Assessment { verdict: Verdict::Aborted, ..Assessment::SUCCESS };
            }
            Some(("TimeoutError", _)) => return Assessment::failure(Verdict::Permanent, Category::Timeout),
            _ => {}
        }
        if let Some(refusal) = self.proxy_refusal() {
            return refusal;
        }
        let lowered = self.0.to_ascii_lowercase();
        let shape = SHAPES.iter().find(|shape| {
            split(shape.phrases, b'|').any(|phrase| find_after(&lowered, phrase).is_some())
                || self.links().any(|[_, code, _]| split(shape.codes, b'|').any(|start| code.starts_with(start)))
        });
        let (fault, category) =
            shape.map_or((Fault::Passing, Category::Unknown), |shape| (shape.fault, shape.category));
        let verdict = if fault == Fault::Lasting { Verdict::Permanent } else { Verdict::Temporary };
        Assessment { maybe_sent: fault != Fault::Connecting, ..Assessment::failure(verdict, category) }
    }

    /// The outermost name and the innermost code. Each is kept only if it is an identifier, which holds no secret.
    pub fn safe_name_and_code(&self) -> (&str, Option<&str>) {
        let is_identifier = |text: &&str| {
            text.len() <= 64
                && text.as_bytes().first().is_some_and(u8::is_ascii_alphabetic)
                && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let name = self.links().next().map(|[name, ..]| name).filter(is_identifier);
        (name.unwrap_or("Error"), self.links().map(|[_, code, _]| code).filter(is_identifier).last())
    }

    fn links(&self) -> impl Iterator<Item = [&str; 3]> {
        split(self.0, b'\n').map(columns)
    }

    /// undici reports a refused tunnel with its status, and a direct 407 as a cause with nothing in it.
    fn proxy_refusal(self) -> Option<Assessment> {
        let status = if self.0 == "TypeError\t\tfetch failed\nError\t\t" {
            407
        } else {
            take_while(find_after(self.0, "Proxy response (")?, u8::is_ascii_digit).0.parse().ok()?
        };
        let verdict = if matches!(status, 408 | 429 | 500..) { Verdict::Temporary } else { Verdict::Permanent };
        let category = category_of(status).filter(|_| verdict == Verdict::Permanent).unwrap_or(Category::Network);
        Some(Assessment { maybe_sent: status == 407, ..Assessment::failure(verdict, category) })
    }
}

/// What follows the first `phrase` in `text`. `str::find` would add a searcher to the wasm.
fn find_after<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    (0..text.len()).find_map(|at| text.get(at..)?.strip_prefix(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dns_failures_are_retried_and_prove_that_nothing_was_sent() {
        for code in ["ENOTFOUND", "EAI_AGAIN"] {
            let assessment = ErrorChain(&format!("TypeError\t\tfetch failed\nError\t{code}\tgetaddrinfo")).assess();
            assert_eq!(
                assessment,
                Assessment { maybe_sent: false, ..Assessment::failure(Verdict::Temporary, Category::Dns) }
            );
        }
    }

    #[test]
    fn words_in_a_quoted_url_do_not_decide() {
        let chain =
            ErrorChain("Error\t\terror sending request for url (http://a.test/CERT_/invalid%20url?ECONNREFUSED)");
        assert_eq!(chain.assess(), Assessment::failure(Verdict::Temporary, Category::Network));
    }

    #[test]
    fn only_identifiers_are_passed_on() {
        assert_eq!(
            ErrorChain("TypeError\t\tx\nError\tECONNRESET\ty").safe_name_and_code(),
            ("TypeError", Some("ECONNRESET"))
        );
        assert_eq!(ErrorChain("http://a?key=1\ttoken=2\tx\nError\t23\t").safe_name_and_code(), ("Error", None));
    }

    #[test]
    fn an_error_that_carries_a_response_was_sent_whatever_its_code() {
        let carried = Assessment { status: Some(200), ..Assessment::SUCCESS };
        assert!(ErrorChain("Error\tECONNREFUSED\t").assess_with(Some(carried)).maybe_sent);
    }
}
