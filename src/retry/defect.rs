//! Errors that no retry can heal, in words of our own. The runtime's words may quote the request.

use super::error_chain::ErrorChain;
use super::outcome::Category;

/// The code with which `nodeTransport` refuses an address before it connects.
pub const NOT_PUBLIC: &str = "ERR_NOT_PUBLIC";

pub struct Defect {
    pub category: Category,
    pub words: &'static str,
    /// As `ErrorChain::matches` takes them.
    codes: &'static str,
    phrases: &'static str,
}

const fn in_request(words: &'static str, codes: &'static str, phrases: &'static str) -> Defect {
    Defect { category: Category::BadRequest, words, codes, phrases }
}

const fn in_response(words: &'static str, codes: &'static str, phrases: &'static str) -> Defect {
    Defect { category: Category::Content, words, codes, phrases }
}

/// The first that matches is the cause.
static DEFECTS: [Defect; 15] = [
    in_request("publicOnly refuses the host's address, which is not a public one", NOT_PUBLIC, ""),
    in_request("a GET or HEAD request cannot have a body", "", "cannot have body|cannot have a body"),
    in_request(
        "fetch does not allow this method",
        "",
        "method is unsupported|valid http method|method is forbidden|method is not valid|invalid request method",
    ),
    in_request("duplex must be 'half'", "", "expected one of half|type requestduplex"),
    in_request(
        "fetch refuses the value of an option, such as cache, credentials, mode, redirect or referrer",
        "",
        "not an accepted type|valid enum value|value for enumeration|invalid request mode|in no-cors mode|\
            'only-if-cached' can|unsupported cache mode|invalid redirect value|referrer \"",
    ),
    in_request(
        "fetch sets Connection, Content-Length, Expect, Keep-Alive, Transfer-Encoding and Upgrade itself",
        "",
        "invalid connection header|invalid content-length header|expect header not supported|\
            invalid keep-alive header|invalid transfer-encoding header|invalid upgrade header",
    ),
    in_request("the body's stream is locked or has been read", "", "disturbed or locked|locked or disturbed"),
    in_request(
        "the dispatcher does not fit this fetch; take both from one version of undici",
        "",
        "dispatch is not a function|invalid onrequeststart|invalid onconnect|invalid onerror",
    ),
    in_request("nodeTransport takes neither dispatcher nor integrity", "", "nodetransport does not support"),
    in_request(
        "fetch refuses a URL with a user or password; send an Authorization header",
        "",
        "includes credentials|embedded credentials",
    ),
    in_request(
        "the URL's scheme or port is one that fetch refuses",
        "ERR_UNSUPPORTED_PROTOCOL",
        "unknown scheme|url scheme |unsupported protocol|bad port",
    ),
    in_request(
        "there were too many redirects",
        "ERR_TOO_MANY_REDIRECTS|TooManyRedirects",
        "redirect count exceeded|number of redirects|too many redirects",
    ),
    in_response(
        "the response's headers exceed Node's limit of 16 KB; use nodeTransport, or raise --max-http-header-size",
        "UND_ERR_HEADERS_OVERFLOW|HPE_HEADER_OVERFLOW",
        "",
    ),
    in_response("the response's headers exceed nodeTransport's limit of 1 MiB", "ERR_HEADERS_TOO_LARGE", ""),
    in_response(
        "the response's headers exceed this runtime's limit on their size",
        "ResponseHeadersTooLarge",
        "message head is too large",
    ),
];

impl Defect {
    pub fn of(error: &ErrorChain) -> Option<&'static Self> {
        DEFECTS.iter().find(|defect| error.matches(defect.codes, defect.phrases))
    }
}

/// Browsers report a network's failure as a `TypeError` too, so those of a faulty program are known by their words.
const TYPE_ERROR_PHRASES: &str = "is not a function|is not a constructor|is not iterable|cannot read propert|\
    cannot set propert|cannot destructure|assignment to constant|is not an object|can't access property|is undefined";

/// Whether an error is a fault of the caller's own code, which no retry can heal.
pub fn is_bug(error: &ErrorChain) -> bool {
    error.0.first().is_some_and(|link| match link.name.as_str() {
        "ReferenceError" | "SyntaxError" | "RangeError" | "URIError" | "EvalError" | "AssertionError" => true,
        "TypeError" => error.matches("", TYPE_ERROR_PHRASES),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_of_deno_and_bun_are_known() {
        for (code, message, expected) in [
            ("", "Method is forbidden", "this method"),
            ("", "client error (SendRequest): message head is too large", "runtime's limit"),
            ("ResponseHeadersTooLarge", "", "runtime's limit"),
            ("ERR_INVALID_ARG_VALUE", "fetch() request with GET/HEAD method cannot have body.", "GET or HEAD"),
            ("UND_ERR_INVALID_ARG", "invalid onRequestStart method", "dispatcher"),
        ] {
            let defect = Defect::of(&ErrorChain::of(&[["TypeError", code, message]]));
            assert!(defect.is_some_and(|it| it.words.contains(expected)), "{code} {message}");
        }
        assert!(
            Defect::of(&ErrorChain::of(&[["TypeError", "", "fetch failed"], ["Error", "ECONNRESET", ""]])).is_none()
        );
    }
}
