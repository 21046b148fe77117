//! The options that only a client has.

use super::command_options::{read_call_options, read_client_options};
use super::limit_options::{read_cost, read_host_settings};
use super::outgoing::origins_of;
use super::reading::Reader;
use crate::call::{RedirectRules, RepeatSettings, TransferLimits};
use crate::host::Cost;
use crate::js::errors::type_error;
use crate::js::options::{Group, IdOption, Range, RetryOptions, Settings, options};
use crate::js::values::{JsResult, UNDEFINED, duck_type, text};
use crate::retry::Policy;
use crate::robots::product_token;
use js_sys::Function;
use std::rc::Rc;
use wasm_bindgen::{JsCast, JsValue};

options!(
    /// Of a client, and of one call through `init.retry`.
    CallOptions {
        before_attempt = beforeAttempt,
        before_send = beforeSend,
        wait_hint = waitHint,
        send_headers_to = sendHeadersTo,
        idempotency_key = idempotencyKey,
        repeatable = repeatable,
        cost = cost,
        priority = priority,
    }
);

options!(ClientOptions {
    fetch = fetch,
    user_agent = userAgent,
    per_host = perHost,
    host_key = hostKey,
    store = store,
    cache = cache,
    robots = robots,
    observe = observe,
});

options!(FetchInit {
    retry = retry,
    signal = signal,
});

options!(CollectOptions {
    concurrency = concurrency,
    max_pending = maxPending,
    journal = journal,
    refresh = refresh,
    read = read,
});

duck_type!(Store {
    exchange = exchange,
});

duck_type!(Cache {
    find = match,
    put = put,
});

/// The plain data among a client's options, which is read once.
#[derive(Clone, Default)]
pub struct Defaults {
    policy: Policy,
    data: CallData,
    /// Whether there is a function or a signal, which each call must read afresh.
    has_functions: bool,
}

/// The plain data among a call's options, beside its policy.
#[derive(Clone, Default)]
pub struct CallData {
    pub repeat: RepeatSettings,
    pub cost: Cost,
    pub cost_units: Vec<String>,
    pub priority: f64,
    /// The product token under which robots.txt is obeyed, if it is.
    pub robots_agent: Option<String>,
    pub send_headers_to: Option<Rc<[String]>>,
    pub has_cache: bool,
    /// Set by the command's --full-urls.
    pub keeps_queries: bool,
    pub redirects: RedirectRules,
    pub transfer: TransferLimits,
}

impl Defaults {
    /// Checks a whole set of options.
    pub fn read(object: &JsValue) -> JsResult<Self> {
        let options = ClientOptions::of(object, "options")?;
        options.0.allow_only(&[RetryOptions::NAMES, CallOptions::NAMES, ClientOptions::NAMES])?;
        let mut settings = CallSettings::new(Self { policy: Policy::for_client(), ..Self::default() });
        settings.read_data(options.0)?;
        settings.read_functions(options.0)?;
        (settings.data.redirects, settings.data.transfer, settings.data.keeps_queries) =
            read_client_options(object).unwrap_or_default();
        options.fetch()?.function()?;
        options.host_key()?.function()?;
        let is_header_value = |value: &JsValue| {
            value.is_string() && text(value).chars().all(|letter| matches!(letter, ' '..='~' | '\u{a0}'..='\u{ff}'))
        };
        options.user_agent()?.checked("a string that a header can hold", is_header_value)?;
        let is_store = |store: &JsValue| Store::of(store).is_some_and(|store| store.exchange().is_function());
        options.store()?.checked("a store, with an exchange method", is_store)?;
        let is_cache = |it: &JsValue| Cache::of(it).is_some_and(|it| it.find().is_function() && it.put().is_function());
        settings.data.has_cache = options.cache()?.checked("an object with match and put methods", is_cache)?.is_some();
        let per_host = options.per_host()?.value;
        if !per_host.is_function() {
            read_host_settings(&per_host)?;
        }
        if options.robots()?.boolean()? == Some(true) {
            let missing =
                || type_error("robots needs a userAgent that begins with the crawler's name, such as MyBot/1.0");
            settings.data.robots_agent =
                Some(product_token(&text(&options.user_agent()?.value)).ok_or_else(missing)?.into());
        }
        let has_functions = options.observe()?.function()?.is_some()
            || settings.before_attempt.is_some()
            || settings.before_send.is_some()
            || settings.wait_hint.is_some()
            || settings.retry.has_functions();
        Ok(Self { policy: settings.retry.policy, data: settings.data, has_functions })
    }

    /// The product token under which robots.txt is obeyed, if it is.
    pub fn robots_agent(&self) -> Option<&str> {
        self.data.robots_agent.as_deref()
    }
}

pub struct CallSettings {
    pub retry: Settings,
    pub data: CallData,
    pub observe: Option<Function>,
    pub before_attempt: Option<Function>,
    pub before_send: Option<Function>,
    pub wait_hint: Option<Function>,
    /// For `run`.
    pub adapter: Option<Function>,
    /// For `request` and `collect`.
    pub reader: Option<Reader>,
}

impl CallSettings {
    pub fn new(Defaults { policy, data, .. }: Defaults) -> Self {
        Self {
            retry: Settings { policy, ..Settings::default() },
            data,
            observe: None,
            before_attempt: None,
            before_send: None,
            wait_hint: None,
            adapter: None,
            reader: None,
        }
    }

    /// The client's options, with each of `inits` laid over those before it.
    pub fn read(
        defaults: Defaults,
        client_options: &JsValue,
        inits: &[&JsValue],
        wants_record: bool,
    ) -> JsResult<Self> {
        let (has_functions, mut settings) = (defaults.has_functions, Self::new(defaults));
        if has_functions {
            let options = Group::trusted(client_options);
            settings.observe = ClientOptions(options).observe()?.function()?;
            settings.read_functions(options)?;
        }
        settings.reader = wants_record.then(Reader::default);
        // fetch takes null for no init.
        for init in inits.iter().filter(|init| !init.is_null_or_undefined()) {
            settings.read_init(&FetchInit::of(init, "options")?)?;
            settings.reader.iter_mut().for_each(|reader| read_call_options(init, &mut reader.rules));
        }
        Ok(settings)
    }

    /// For `run`, which takes a call's options as retryGet does, and like it returns no failure that it would retry.
    pub fn for_adapter(
        defaults: Defaults,
        client_options: &JsValue,
        adapter: JsValue,
        options: &JsValue,
    ) -> JsResult<Self> {
        let mut settings = Self::read(defaults, client_options, &[], false)?;
        settings.adapter = Some(adapter.dyn_into().map_err(|_| type_error("fetchOnce must be a function"))?);
        settings.data.has_cache = false;
        let given = RetryOptions(Group::trusted(client_options)).return_last_response()?.boolean()?;
        settings.retry.policy.return_last_response = given == Some(true);
        settings.read_call(Group::of(options, "options")?)?;
        Ok(settings)
    }

    fn read_call(&mut self, options: Group) -> JsResult<()> {
        if options.is_given() {
            options.allow_only(&[RetryOptions::NAMES, CallOptions::NAMES, IdOption::NAMES])?;
            self.read_data(options)?;
            self.read_functions(options)?;
            self.retry.read_id(IdOption(options).id()?)?;
        }
        Ok(())
    }

    fn read_init(&mut self, init: &FetchInit) -> JsResult<()> {
        init.signal()?.signal()?;
        let retry = init.retry()?.value;
        self.read_call(Group::of(if retry.is_null() { UNDEFINED } else { &retry }, "retry")?)?;
        self.reader.as_mut().map_or(Ok(()), |reader| reader.read_options(init.0))
    }

    fn read_data(&mut self, options: Group) -> JsResult<()> {
        self.retry.read_policy(options, true)?;
        let (options, CallData { repeat, cost, cost_units, priority, .. }) = (CallOptions(options), &mut self.data);
        if let Some(stated) = read_cost(options.cost()?)? {
            (*cost, *cost_units) = stated;
        }
        *priority = options.priority()?.number(Range::Finite)?.unwrap_or(*priority);
        repeat.idempotency_key = options.idempotency_key()?.boolean()?.unwrap_or(repeat.idempotency_key);
        repeat.repeatable = options.repeatable()?.boolean()?.or(repeat.repeatable);
        let origins = options.send_headers_to()?;
        if !origins.value.is_undefined() {
            let invalid = || origins.invalid("an array of origins, such as https://api.example.com", false);
            self.data.send_headers_to = Some(origins_of(&origins.value)?.ok_or_else(invalid)?.into());
        }
        Ok(())
    }

    fn read_functions(&mut self, options: Group) -> JsResult<()> {
        self.before_attempt = CallOptions(options).before_attempt()?.function()?.or(self.before_attempt.take());
        self.before_send = CallOptions(options).before_send()?.function()?.or(self.before_send.take());
        self.wait_hint = CallOptions(options).wait_hint()?.function()?.or(self.wait_hint.take());
        self.retry.read_functions(options)
    }
}
