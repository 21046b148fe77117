//! What a thrown error means. Each runtime words its faults differently; vectors/fetch-errors.json has the shapes.

use super::assessment::{Assessment, Verdict, category_of};
use super::error_chain::ErrorChain;
use super::outcome::Category;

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
const SHAPES: [Shape; 11] = [
    Shape {
        fault: Fault::Lasting,
        category: Category::BadRequest,
        codes: "ERR_INVALID_URL|ERR_INVALID_ARG_|ERR_INVALID_PROTOCOL|ERR_INVALID_CHAR|ERR_INVALID_HTTP_TOKEN|\
            ERR_HTTP_INVALID_HEADER|ERR_UNSUPPORTED_PROTOCOL|UND_ERR_INVALID_ARG|UND_ERR_NOT_SUPPORTED|\
            UND_ERR_REQ_CONTENT_LENGTH|ERR_TOO_MANY_REDIRECTS|ERR_FR_TOO_MANY_REDIRECTS|TooManyRedirects|UnexpectedRedirect|\
            ERR_UNEXPECTED_REDIRECT|ERR_PROXY_URL|ERR_TRANSPORT_CLOSED|ERR_NOT_PUBLIC",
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
        fault: Fault::Lasting,
        category: Category::Content,
        codes: "ERR_MALFORMED_|ERR_HEADERS_TOO_LARGE|ERR_UNSUPPORTED_ENCODING",
        phrases: "response is malformed",
    },
    Shape {
        fault: Fault::Connecting,
        category: Category::Dns,
        codes: "ENOTFOUND|EAI_|ERR_PROXY_DNS",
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
        codes: "ECONNREFUSED|ConnectionRefused|ERR_PROXY_CLOSED|ERR_NOT_SENT",
        phrases: "tcp connect error|connect ehostunreach|connect enetunreach|connect eaddrnotavail|connect emfile|\
            before secure tls connection|code nghttp2_refused_stream|refused stream before",
    },
    Shape { fault: Fault::Connecting, category: Category::Tls, codes: "", phrases: "tls handshake|alert handshake" },
    Shape {
        fault: Fault::Passing,
        category: Category::Timeout,
        codes: "ETIMEDOUT|UND_ERR_HEADERS_TIMEOUT|UND_ERR_BODY_TIMEOUT",
        phrases: "timed out|timeout of ",
    },
    Shape { fault: Fault::Passing, category: Category::Tls, codes: "ERR_SSL_|ERR_TLS_|EPROTO", phrases: "" },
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
            ERR_STREAM_PREMATURE_CLOSE|InvalidHTTP|InvalidContentLength|ERR_BODY_BROKEN|ERR_HTTP2_",
        phrases: "fetch failed|failed to fetch|load failed|networkerror when|network error|network connection|\
            body from connection|invalid http response|error sending request|stream has been aborted",
    },
];

/// `carried` is the assessment of the error's `response`. A failed one decides. Beside a good one, the error is either
/// a body that broke off, or the HTTP client's objection to that response.
pub fn assess_error(error: &ErrorChain, carried: Option<Assessment>) -> Assessment {
    let own = assess(error);
    match carried {
        Some(_) | None if own.verdict == Verdict::Aborted => own,
        None => own,
        Some(carried) if carried.verdict != Verdict::Success => {
            // A proxy that refused the tunnel has passed nothing on.
            Assessment { maybe_sent: own.maybe_sent || proxy_status(error).is_none(), ..carried }
        }
        Some(carried) if own.category == Some(Category::Unknown) => {
            carried.failing(Verdict::Permanent, Category::Unknown)
        }
        Some(carried) => Assessment { status: carried.status, maybe_sent: true, ..own },
    }
}

/// The category of an error from a body's stream, which is a broken connection unless it says otherwise.
pub fn category_in_body(error: &ErrorChain) -> Category {
    assess(error).category.filter(|category| *category != Category::Unknown).unwrap_or(Category::Network)
}

fn assess(error: &ErrorChain) -> Assessment {
    match error.0.first().map(|link| (link.name.as_str(), link.code.as_str())) {
        // axios calls an abort "canceled".
        Some(("AbortError", _) | (_, "ERR_CANCELED")) => {
            return Assessment { verdict: Verdict::Aborted, ..Assessment::SUCCESS };
        }
        Some(("TimeoutError", _)) => return Assessment::failure(Verdict::Permanent, Category::Timeout),
        _ => {}
    }
    if let Some(status) = proxy_status(error) {
        let verdict = if matches!(status, 408 | 429 | 500..) { Verdict::Temporary } else { Verdict::Permanent };
        let is_telling = verdict == Verdict::Permanent || status == 429;
        let category = category_of(status).filter(|_| is_telling).unwrap_or(Category::Network);
        return Assessment { maybe_sent: status == 407, ..Assessment::failure(verdict, category) };
    }
    let shape = SHAPES.iter().find(|shape| error.matches(shape.codes, shape.phrases));
    let (fault, category) = shape.map_or((Fault::Passing, Category::Unknown), |shape| (shape.fault, shape.category));
    let verdict = if fault == Fault::Lasting { Verdict::Permanent } else { Verdict::Temporary };
    Assessment { maybe_sent: fault != Fault::Connecting, ..Assessment::failure(verdict, category) }
}

/// undici reports a refused tunnel with its status, and a direct 407 as a cause with nothing in it.
fn proxy_status(error: &ErrorChain) -> Option<u16> {
    if error.0.iter().map(|link| link.words()).eq([["TypeError", "", "fetch failed"], ["Error", "", ""]]) {
        return Some(407);
    }
    error.0.iter().find_map(|link| link.message.split_once("Proxy response (")?.1.split_once(')')?.0.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dns_failures_are_retried_and_prove_that_nothing_was_sent() {
        for code in ["ENOTFOUND", "EAI_AGAIN"] {
            assert_eq!(
                assess(&ErrorChain::of(&[["TypeError", "", "fetch failed"], ["Error", code, "getaddrinfo"]])),
                Assessment { maybe_sent: false, ..Assessment::failure(Verdict::Temporary, Category::Dns) }
            );
        }
    }

    #[test]
    fn a_failed_handshake_and_a_refused_stream_prove_it_too() {
        for (code, message, category) in [
            ("", "client error (Connect): tls handshake eof", Category::Tls),
            ("ERR_SSL_SSLV3_ALERT_HANDSHAKE_FAILURE", "sslv3 alert handshake failure", Category::Tls),
            ("ERR_HTTP2_STREAM_ERROR", "Stream closed with error code NGHTTP2_REFUSED_STREAM", Category::Network),
            ("EADDRNOTAVAIL", "connect EADDRNOTAVAIL 10.0.0.1:443", Category::Network),
        ] {
            let expected = Assessment { maybe_sent: false, ..Assessment::failure(Verdict::Temporary, category) };
            assert_eq!(assess(&ErrorChain::of(&[["Error", code, message]])), expected, "{message}");
        }
        let cancelled = ["Error", "ERR_HTTP2_STREAM_ERROR", "Stream closed with error code NGHTTP2_CANCEL"];
        assert!(assess(&ErrorChain::of(&[cancelled])).maybe_sent);
    }

    #[test]
    fn words_in_a_quoted_url_do_not_decide() {
        let message = "error sending request for url (http://a.test/CERT_/invalid%20url?ECONNREFUSED)";
        let chain = ErrorChain::of(&[["Error", "", message]]);
        assert_eq!(assess(&chain), Assessment::failure(Verdict::Temporary, Category::Network));
    }

    #[test]
    fn an_error_that_carries_a_response_was_sent_whatever_its_code() {
        let carried = Assessment { status: Some(200), ..Assessment::SUCCESS };
        assert!(assess_error(&ErrorChain::of(&[["Error", "ECONNREFUSED", ""]]), Some(carried)).maybe_sent);
    }
}
