//! One call's use of the `cache` option, through pkg-template/platform/cache.ts.

use super::misplaced::Warnings;
use super::outgoing::Outgoing;
use crate::call::{CacheUse, Input};
use crate::js::driver::Driver;
use crate::js::errors::chain_of;
use crate::js::response::Response;
use crate::js::values::JsResult;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "#platform/cache.ts")]
extern "C" {
    type CacheEntry;
    #[wasm_bindgen(constructor)]
    fn new(cache: &JsValue, request: &Outgoing) -> CacheEntry;
    #[wasm_bindgen(method)]
    fn find(this: &CacheEntry) -> JsValue;
    #[wasm_bindgen(method, catch)]
    fn copy(this: &CacheEntry, response: &JsValue, most_bytes: f64) -> JsResult<()>;
    #[wasm_bindgen(method)]
    fn put(this: &CacheEntry) -> JsValue;
    #[wasm_bindgen(method, js_name = dropCopy)]
    fn drop_copy(this: &CacheEntry);

    #[wasm_bindgen(catch, js_name = contentTypeOf)]
    fn content_type_of(response: &JsValue) -> JsResult<String>;
}

pub struct CallCache {
    entry: CacheEntry,
    /// The response that the cache had, until the call takes it.
    pub hit: Option<JsValue>,
}

impl CallCache {
    pub fn new(cache: &JsValue, request: &Outgoing) -> Self {
        Self { entry: CacheEntry::new(cache, request), hit: None }
    }

    /// Says whether it has found a response. A cache that fails or hangs has none.
    pub async fn consult(&mut self, driver: &mut Driver, until: f64, warnings: &Warnings) -> Result<bool, Input> {
        match driver.settle(Ok(self.entry.find()), until).await {
            Ok(response) => self.hit = is_whole(&response).then_some(response),
            Err(Input::HookFailed) => warn_of(&std::mem::take(&mut driver.interruption), warnings),
            Err(Input::Timer) => {}
            Err(input) => return Err(input),
        }
        Ok(self.hit.is_some())
    }

    /// Sees each response from the network, before anything reads it.
    pub fn receive(&self, response: &JsValue) {
        self.entry.drop_copy();
        if is_whole(response) {
            self.entry.copy(response, CacheUse::MOST_BYTES).ok();
        }
    }

    /// Stores the last response if `keeps`. False if the call is aborted meanwhile.
    pub async fn finish(&self, keeps: bool, driver: &mut Driver, warnings: &Warnings) -> bool {
        let until = CacheUse::deadline(&driver.call.operation, driver.now);
        let failure = if keeps { driver.settle(Ok(self.entry.put()), until).await.err() } else { None };
        if let Some(Input::HookFailed) = failure {
            warn_of(&std::mem::take(&mut driver.interruption), warnings);
        }
        self.entry.drop_copy();
        !matches!(failure, Some(Input::Aborted))
    }
}

fn is_whole(response: &JsValue) -> bool {
    let status = Response::of(response).and_then(|it| it.valid_status());
    status.is_some_and(|status| CacheUse::is_whole(status, &content_type_of(response).unwrap_or_default()))
}

/// The error's own message may quote the URL.
fn warn_of(error: &JsValue, warnings: &Warnings) {
    let chain = chain_of(error);
    let (name, code) = chain.safe_name_and_code();
    warnings
        .once("cache", || format!("forbear goes on without its cache, which has failed ({})", code.unwrap_or(name)));
}
