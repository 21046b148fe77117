//! Asking `hostKey` and `perHost` about a host.

use super::hooks::host_key;
use super::limit_options::read_host_settings;
use super::options::ClientOptions;
use super::outgoing::Outgoing;
use super::shared::Shared;
use crate::call::{HostId, HostSettings};
use crate::js::errors::type_error;
use crate::js::executor;
use crate::js::values::{JsResult, invoke, spread};
use js_sys::Function;
use wasm_bindgen::{JsCast, JsValue};

/// What a request's limits are shared under.
pub struct HostKey {
    pub text: String,
    is_custom: bool,
}

impl HostKey {
    pub fn of_origin(outgoing: &Outgoing) -> Self {
        Self { text: outgoing.origin(), is_custom: false }
    }

    pub fn of(outgoing: &Outgoing, options: &ClientOptions) -> JsResult<Self> {
        let Some(choose) = options.host_key()?.function()? else {
            return Ok(Self::of_origin(outgoing));
        };
        let text = host_key(&choose, outgoing)?.as_string();
        Ok(Self { text: text.ok_or_else(|| type_error("hostKey must return a string"))?, is_custom: true })
    }
}

pub fn find_host(client: &Shared, key: &HostKey, options: &ClientOptions, now: f64) -> JsResult<HostId> {
    if let Some(host) = client.core.borrow_mut().find(&key.text) {
        return Ok(host);
    }
    let changes = client.per_host_changes.borrow().clone();
    let settings = settings_of(&key.text, options, &changes)?;
    Ok(client.core.borrow_mut().find_or_add(&key.text, key.is_custom, settings, now))
}

/// Gives every host its new limits, or none of them if `perHost` fails for one.
pub fn configure_hosts(
    client: &Shared,
    options: &ClientOptions,
    changes: &JsValue,
    obeys_robots: bool,
) -> JsResult<()> {
    let keys = Vec::from_iter(client.core.borrow().hosts().map(|host| host.key.clone()));
    let settings = keys.iter().map(|key| settings_of(key, options, changes)).collect::<JsResult<Vec<_>>>()?;
    client.core.borrow_mut().obeys_robots = obeys_robots;
    for (key, settings) in keys.iter().zip(settings) {
        let now = client.clock.now();
        let woken = client.core.borrow_mut().configure(key, settings, now);
        woken.into_iter().for_each(executor::wake);
    }
    Ok(())
}

fn settings_of(key: &str, options: &ClientOptions, changes: &JsValue) -> JsResult<HostSettings> {
    let limits = match options.per_host()?.value.dyn_into::<Function>() {
        Ok(limits_of) => invoke(&limits_of, &key.into())?,
        Err(limits) => limits,
    };
    read_host_settings(&if changes.is_undefined() { limits } else { spread(&limits, changes)? })
}
