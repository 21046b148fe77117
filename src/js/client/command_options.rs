//! The options that only the command uses, as pkg-template/platform/command-options.ts declares them.

use crate::call::{LeastSpeed, RecordRules, RedirectRules, TransferLimits, Version};
use crate::js::values::{duck_type, text};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/command-options.ts")]
extern "C" {
    #[wasm_bindgen(js_name = commandOptionsOf)]
    fn command_options_of(options: &JsValue) -> JsValue;
}

duck_type!(OfClient {
    most_redirects = mostRedirects,
    drops_any_body = dropsAnyBody,
    keeps_method = keepsMethod,
    sets_referer = setsReferer,
    least_bytes = leastBytes,
    least_bytes_ms = leastBytesMs,
    watches_request = watchesRequest,
    keeps_queries = keepsQueries,
});

duck_type!(OfCall {
    most_unstated_bytes = mostUnstatedBytes,
    reads_failure = readsFailure,
    stored = stored,
});

duck_type!(Stored {
    validator = validator,
    size = size,
    resource = resource,
    bytes = bytes,
});

/// `None` unless the client is the command's. The last says whether outcomes keep their queries.
pub fn read_client_options(options: &JsValue) -> Option<(RedirectRules, TransferLimits, bool)> {
    let given = command_options_of(options);
    let given = OfClient::of(&given)?;
    let redirects = RedirectRules {
        most: given.most_redirects().as_f64()? as u32,
        follows_any_status: true,
        drops_any_body: given.drops_any_body() == true,
        keeps_method: given.keeps_method() == true,
        sets_referer: given.sets_referer() == true,
    };
    let speed = given.least_bytes().as_f64().zip(given.least_bytes_ms().as_f64());
    let transfer = TransferLimits {
        least_speed: speed.map(|(bytes, ms)| LeastSpeed { bytes, ms }),
        watches_request: given.watches_request() == true,
        timeout_covers_body: true,
    };
    Some((redirects, transfer, given.keeps_queries() == true))
}

pub fn read_call_options(init: &JsValue, rules: &mut RecordRules) {
    let given = command_options_of(init);
    let Some(given) = OfCall::of(&given) else { return };
    (rules.plans_ahead, rules.reads_failure) = (true, given.reads_failure() == true);
    rules.size.most_unstated_bytes = given.most_unstated_bytes().as_f64().unwrap_or(f64::INFINITY);
    rules.stored = Stored::of(&given.stored()).and_then(|it| {
        let version =
            Version { validator: text(&it.validator()), size: it.size().as_f64(), resource: text(&it.resource()) };
        Some((version, it.bytes().as_f64()?))
    });
}
