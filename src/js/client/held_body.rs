//! A body that holds its host's permit, through pkg-template/platform/held-body.ts.

use super::shared::Shared;
use crate::call::BodyPermit;
use crate::js::attempt::AttemptValues;
use crate::js::executor;
use crate::js::values::JsResult;
use std::rc::Rc;
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

#[wasm_bindgen(raw_module = "#platform/held-body.ts")]
extern "C" {
    #[wasm_bindgen(catch, js_name = holdingPermit)]
    fn holding_permit(response: &JsValue, attempt: &AbortController, permit: HeldPermit) -> JsResult<JsValue>;
}

/// Freeing it releases the permit.
#[wasm_bindgen]
pub struct HeldPermit {
    client: Rc<Shared>,
    permit: Option<BodyPermit>,
}

impl HeldPermit {
    pub fn new(client: Rc<Shared>, permit: BodyPermit) -> Self {
        Self { client, permit: Some(permit) }
    }

    /// Replaces the response with one whose body has the permit.
    pub fn give_to(self, attempt: &mut AttemptValues) {
        if let (Some(response), Some(controller)) = (&mut attempt.response, &attempt.controller)
            && let Ok(holder) = holding_permit(response, controller, self)
        {
            *response = holder;
        }
    }
}

#[wasm_bindgen]
impl HeldPermit {
    pub fn renew(&self) {
        let now = self.client.clock.now();
        self.permit.iter().for_each(|permit| permit.renew(&mut self.client.core.borrow_mut(), now));
    }
}

impl Drop for HeldPermit {
    fn drop(&mut self) {
        let now = self.client.clock.now();
        let woken = self.permit.take().map(|permit| permit.release(&mut self.client.core.borrow_mut(), now));
        woken.into_iter().flatten().for_each(executor::wake);
    }
}
