//! Making the request that a redirect leads to, through pkg-template/platform/redirects.ts.

use super::outgoing::Outgoing;
use crate::call::{Audience, HeaderScope, Redirect};
use crate::js::records::to_js;
use crate::js::values::JsResult;
use serde::Serialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/redirects.ts")]
extern "C" {
    type Location;
    #[wasm_bindgen(catch, js_name = locationIn)]
    fn location_in(response: &JsValue, base: &JsValue) -> JsResult<Option<Location>>;
    #[wasm_bindgen(method, getter)]
    fn origin(this: &Location) -> String;

    #[wasm_bindgen(catch, js_name = markRedirected)]
    pub fn mark_redirected(response: &JsValue, url: &JsValue) -> JsResult<()>;
    fn refusal(code: &str) -> JsValue;
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RedirectChanges {
    drops_body: bool,
    becomes_get: bool,
    drops_credentials: bool,
    sets_referer: bool,
}

/// `None` if the response names no location.
pub fn redirected(
    from: &Outgoing,
    response: &JsValue,
    redirect: Redirect,
    (audience, sets_referer): (&Audience, bool),
) -> JsResult<Option<Outgoing>> {
    let Some(location) = location_in(response, &from.url())? else { return Ok(None) };
    if redirect == Redirect::TooMany {
        return Err(refusal("ERR_TOO_MANY_REDIRECTS"));
    }
    let scope = audience.scope(&location.origin(), Some(&from.origin()));
    let changes = RedirectChanges {
        drops_body: redirect != Redirect::AsItIs,
        becomes_get: redirect == Redirect::AsGet,
        drops_credentials: scope != HeaderScope::All,
        sets_referer,
    };
    let next = from.redirected(response, &location, &to_js(&changes))?;
    next.set_withholds_headers(scope == HeaderScope::Nothing);
    Ok(Some(next))
}
