//! The options that only a client has.

use super::reading::Reading;
use crate::headers::ResetUnit;
use crate::host::Limits;
use crate::js::keys::Key;
use crate::js::options::{Options, Range};
use crate::js::platform::{self, JsResult};
use crate::js::settings::Settings;
use crate::retry::Policy;
use wasm_bindgen::JsValue;

#[derive(Default)]
pub struct ClientOnly {
    pub before_attempt: Option<JsValue>,
    pub idempotency_key: bool,
    pub repeatable: Option<bool>,
    /// For `request` and `collect`.
    pub reading: Option<Reading>,
}

pub struct CallSettings {
    pub shared: Settings,
    pub own: ClientOnly,
}

impl CallSettings {
    /// The client's options, with `init.retry` laid over them.
    pub fn read(client_options: &JsValue, init: &JsValue, wants_record: bool) -> JsResult<Self> {
        let shared = Settings { policy: Policy::for_client(), ..Settings::default() };
        let mut settings = Self { shared, own: ClientOnly::default() };
        settings.lay_over(&Options::of(client_options, "options")?)?;
        // fetch takes null for no init.
        let init = Options::of(if init.is_null() { platform::NOTHING } else { init }, "options")?;
        init.signal()?;
        settings.lay_over(Options::of(&init.raw(Key::Retry)?, "retry")?.only(Key::Id, Key::Repeatable)?)?;
        if wants_record {
            settings.own.reading = Some(Reading::read(&init)?);
        }
        Ok(settings)
    }

    fn lay_over(&mut self, options: &Options) -> JsResult<()> {
        if options.is_empty() {
            return Ok(());
        }
        self.shared.read(options, true)?;
        let own = &mut self.own;
        options.function(Key::BeforeAttempt, &mut own.before_attempt)?;
        own.idempotency_key = options.boolean(Key::IdempotencyKey)?.unwrap_or(own.idempotency_key);
        own.repeatable = options.boolean(Key::Repeatable)?.or(own.repeatable);
        Ok(())
    }
}

pub fn check_client_options(object: &JsValue) -> JsResult<()> {
    let options = Options::of(object, "options")?;
    options.only(Key::Attempts, Key::Store)?;
    CallSettings::read(object, platform::NOTHING, false)?;
    options.function(Key::Fetch, &mut None)?;
    options.function(Key::HostKey, &mut None)?;
    let is_header_value = |value: &JsValue| {
        value
            .as_string()
            .is_some_and(|text| text.chars().all(|letter| matches!(letter, ' '..='~' | '\u{a0}'..='\u{ff}')))
    };
    options.checked(Key::UserAgent, "a string that a header can hold", is_header_value)?;
    let is_store = |store: &JsValue| platform::has_method(store, Key::Exchange);
    options.checked(Key::Store, "a store, with an exchange method", is_store)?;
    let per_host = options.raw(Key::PerHost)?;
    if !per_host.is_function() {
        HostSettings::read(&per_host)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
pub struct HostSettings {
    pub limits: Limits,
    pub reset_unit: ResetUnit,
}

impl HostSettings {
    pub fn for_key(client_options: &JsValue, key: &JsValue) -> JsResult<Self> {
        let per_host = platform::get(client_options, Key::PerHost)?;
        Self::read(&if per_host.is_function() { platform::invoke(&per_host, key)? } else { per_host })
    }

    fn read(group: &JsValue) -> JsResult<Self> {
        let group = Options::of(group, "perHost")?;
        group.only(Key::Concurrency, Key::ResetUnit)?;
        let default = Limits::default();
        let limits = Limits {
            concurrency: group.count(Key::Concurrency, Range::CountFromOne, default.concurrency)?,
            requests_per_second: group
                .number(Key::RequestsPerSecond, Range::AboveZero)?
                .unwrap_or(default.requests_per_second),
            max_queue: group.count(Key::MaxQueue, Range::CountFromZero, default.max_queue)?,
            adaptive: group.boolean(Key::Adaptive)?.unwrap_or(default.adaptive),
        };
        Ok(Self { limits, reset_unit: group.reset_unit()? })
    }
}
