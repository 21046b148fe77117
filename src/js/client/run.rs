//! One run of `collect`, as pkg-template/collect/collection.ts sees it. Items stay on that side, and are known here by number.

use super::call::NewCall;
use super::hosts::HostKey;
use super::item::{Journal, StartedItem};
use super::item_request::ItemRequest;
use super::misplaced::{Place, warn};
use super::options::{CallSettings, ClientOptions, CollectOptions, Defaults, FetchInit};
use super::outgoing::Outgoing;
use super::record::Findings;
use super::shared::Shared;
use super::worker::within_connections;
use crate::js::errors::type_error;
use crate::js::executor::JsTask;
use crate::js::options::{Field, Group, IdOption, Range};
use crate::js::values::{JsResult, UNDEFINED, duck_type, text};
use crate::run::{Consultation, Item, ListedOrigins, Name, Scheduler, SeenItems, Source};
use js_sys::Function;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

duck_type!(JournalMethods {
    get = get,
    set = set,
});

#[wasm_bindgen]
pub struct Run {
    client: Rc<Shared>,
    scheduler: Rc<RefCell<Scheduler>>,
    journal: Option<Journal>,
    refresh: bool,
    /// Whether its items come from a shared list, which drops the repeats itself.
    is_shared: bool,
    borrowed_store: Cell<Option<JsValue>>,
    /// `None` while neither a `read` function nor a journal could add an item.
    seen: RefCell<Option<SeenItems>>,
    origins: RefCell<ListedOrigins>,
    /// By item number.
    sources: RefCell<Vec<Source>>,
    /// Between `nextItem` and `start`.
    next: Cell<Option<Item>>,
}

impl Run {
    pub fn new(client: Rc<Shared>, object: &JsValue, is_shared: bool) -> JsResult<Self> {
        let options = CollectOptions::of(object, "options")?;
        if CallSettings::read(Defaults::default(), UNDEFINED, &[object], true)?.retry.id.is_some() {
            return Err(type_error("retry.id would name every item alike; give each item its own id"));
        }
        client.warnings.check(object, Place::Collect);
        let connections = Some(within_connections(u32::MAX)).filter(|most| *most < u32::MAX);
        let scheduler = Scheduler::new(
            options.concurrency()?.count(Range::CountFromOne)?.or(connections),
            options.max_pending()?.count(Range::CountFromOne)?,
        );
        let is_journal =
            |it: &JsValue| JournalMethods::of(it).is_some_and(|it| it.get().is_function() && it.set().is_function());
        let journal = options.journal()?.checked("an object with get and set methods", is_journal)?;
        let refresh = options.refresh()?.boolean()?.unwrap_or(false);
        if is_shared && (refresh || journal.is_some()) {
            return Err(type_error("a shared list records its own progress, so it takes neither journal nor refresh"));
        }
        if refresh && journal.is_none() {
            return Err(type_error("refresh needs a journal"));
        }
        let may_add = journal.is_some() || options.read()?.value.is_function();
        let seen = RefCell::new((may_add && !is_shared).then(SeenItems::default));
        let (scheduler, journal) = (Rc::new(RefCell::new(scheduler)), journal.map(JsCast::unchecked_into));
        Ok(Self {
            client,
            scheduler,
            journal,
            refresh,
            is_shared,
            borrowed_store: Cell::new(None),
            seen,
            origins: RefCell::default(),
            sources: RefCell::default(),
            next: Cell::new(None),
        })
    }

    fn is_new(&self, request: &ItemRequest, shared: &JsValue, source: Source) -> bool {
        if self.is_shared || (source == Source::List && self.seen.borrow().is_none()) {
            return true;
        }
        let admit = |name: Name| self.seen.borrow_mut().get_or_insert_default().admit(name, source);
        if let Some(id) = own_id(request).as_ref().and_then(JsValue::as_string) {
            return admit(Name::Id(&id));
        }
        // An added URL is in its normal form already.
        let url = match source {
            Source::Added => Some(request.input()),
            Source::List if !request.differs_only_in_url(shared) => None,
            Source::List => Outgoing::new(&request.input(), UNDEFINED).ok().map(|outgoing| outgoing.url()),
        };
        url.is_none_or(|url| admit(Name::Url(&text(&url))))
    }

    fn set_source(&self, number: usize, source: Source) {
        let mut sources = self.sources.borrow_mut();
        match sources.get_mut(number) {
            Some(known) => *known = source,
            // Numbers are given out in order.
            None => sources.push(source),
        }
    }

    fn warn_of_credentials(&self, outgoing: &Outgoing) {
        if self.origins.borrow_mut().should_warn(|| outgoing.header_names()) {
            let origin = outgoing.origin();
            let advice = "To keep them from unlisted origins, pass createClient({ sendHeadersTo: [] })";
            warn(&format!("forbear sends this run's credentials to {origin}, where an added item leads. {advice}"))
                .ok();
        }
    }
}

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(js_name = wantsItem)]
    pub fn wants_item(&self) -> bool {
        self.scheduler.borrow().wants_item()
    }

    pub fn room(&self) -> u32 {
        self.scheduler.borrow().room()
    }

    #[wasm_bindgen(js_name = isHungry)]
    pub fn is_hungry(&self) -> bool {
        self.scheduler.borrow().is_hungry()
    }

    /// Whether it waits for a shared list's deferred items, however long that takes.
    #[wasm_bindgen(js_name = isPatient)]
    pub fn is_patient(&self, shared: &JsValue, client_options: &JsValue) -> JsResult<bool> {
        let defaults = self.client.defaults.borrow().clone();
        Ok(CallSettings::read(defaults, client_options, &[shared], true)?.retry.policy.budget_ms.is_infinite())
    }

    /// Lends the client a store, in place of the one that this run lent it before. `undefined` only takes that back.
    #[wasm_bindgen(js_name = lendStore)]
    pub fn lend_store(&self, store: JsValue) {
        let store = store.is_object().then_some(store);
        let former = self.borrowed_store.replace(store.clone());
        self.client.borrowed_stores.borrow_mut().retain(|it| Some(it) != former.as_ref());
        self.client.borrowed_stores.borrow_mut().extend(store);
        self.client.update_store();
    }

    #[wasm_bindgen(js_name = isEmpty)]
    pub fn is_empty(&self) -> bool {
        self.scheduler.borrow().is_empty()
    }

    /// False if the item is a duplicate, and has been dropped. `shared` is the init of every item.
    pub fn add(&self, number: u32, item: &JsValue, is_added: bool, shared: &JsValue, client_options: &JsValue) -> bool {
        let request = ItemRequest::of(item);
        let source = if is_added { Source::Added } else { Source::List };
        if !self.is_new(&request, shared, source) {
            return false;
        }
        self.set_source(number as usize, source);
        let (outgoing, key) = host_key(&request, shared, client_options).ok().flatten().unzip();
        if let Some(outgoing) = outgoing.filter(|_| !is_added && self.seen.borrow().is_some()) {
            self.origins.borrow_mut().add(outgoing.origin());
        }
        self.scheduler.borrow_mut().add(key.as_ref().map_or("", |key| &key.text), number);
        true
    }

    /// The number of the item whose turn it is, which must be passed to `start` at once.
    #[wasm_bindgen(js_name = nextItem)]
    pub fn next_item(&self) -> Option<u32> {
        let item = Item::next(&mut self.scheduler.borrow_mut())?;
        let number = item.number;
        self.next.set(Some(item));
        Some(number)
    }

    /// An item with a `refusal` fails with that error, and is not sent.
    pub fn start(
        &self,
        task: JsTask,
        item: &JsValue,
        shared: &JsValue,
        options: JsValue,
        on_room: Function,
        refusal: JsValue,
    ) -> JsResult<u32> {
        let next = self.next.take().ok_or_else(|| type_error("no item is due to start"))?;
        let request = ItemRequest::of(item);
        self.client.warnings.check(request.options(), Place::Item);
        let (input, id) = (request.input(), request.id()?);
        let read = |inits: &[&JsValue]| {
            let defaults = self.client.defaults.borrow().clone();
            CallSettings::read(defaults, &options, inits, true)
        };
        let is_added = self.sources.borrow().get(next.number as usize) == Some(&Source::Added);
        let whole = read(&[shared, request.options()]).and_then(|mut settings| {
            // Some runtimes would fetch a `file:` URL, and a page must not get to choose one.
            if is_added && !is_http(&text(&input)) {
                return Err(type_error("an added URL must be an http(s) URL"));
            }
            settings.retry.read_id(Field { group: "", name: "id", value: id })?;
            Ok((settings, Outgoing::new(&input, &request.init(shared)?)?, refusal.is_object().then_some(refusal)))
        });
        let (settings, outgoing, bad_option) = whole.or_else(|error| {
            let mut settings = read(&[])?;
            settings.retry.id = own_id(&request);
            JsResult::Ok((settings, Outgoing::new(&input, UNDEFINED)?, Some(error)))
        })?;
        let is_unlisted = is_added && !self.origins.borrow().has(&outgoing.origin());
        if is_unlisted && settings.data.send_headers_to.is_none() {
            self.warn_of_credentials(&outgoing);
        }
        let item = Some(StartedItem {
            item: next,
            value: item.clone(),
            scheduler: self.scheduler.clone(),
            journal: self.journal.clone(),
            refresh: self.refresh,
            is_shared: self.is_shared,
            on_room,
            bad_option,
            is_unlisted,
            consultation: Consultation::default(),
            recorded: Findings::default(),
            found: Findings::default(),
            headers: JsValue::UNDEFINED,
        });
        Ok(NewCall { client: self.client.clone(), options, outgoing, settings, item, robots: None }.spawn(task))
    }

    #[wasm_bindgen(js_name = addUntakenBytes)]
    pub fn add_untaken_bytes(&self, bytes: f64) {
        self.scheduler.borrow_mut().add_untaken_bytes(bytes);
    }

    /// The consumer is done with a result.
    pub fn release(&self) {
        self.scheduler.borrow_mut().release();
    }
}

/// `None` if the item has no host.
fn host_key(
    request: &ItemRequest,
    shared: &JsValue,
    client_options: &JsValue,
) -> JsResult<Option<(Outgoing, HostKey)>> {
    let options = ClientOptions(Group::trusted(client_options));
    // Only the user's own `hostKey` looks beyond the URL.
    let init = if options.host_key()?.value.is_undefined() { JsValue::UNDEFINED } else { request.init(shared)? };
    let outgoing = Outgoing::new(&request.input(), &init)?;
    let key = outgoing.malformed().is_none().then(|| HostKey::of(&outgoing, &options)).transpose()?;
    Ok(key.map(|key| (outgoing, key)))
}

fn is_http(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

/// The item's `id`, or else its `retry.id`.
fn own_id(request: &ItemRequest) -> Option<JsValue> {
    [request.id(), id_in(request.options())].into_iter().flatten().find(JsValue::is_string)
}

fn id_in(init: &JsValue) -> JsResult {
    Ok(IdOption::of(&FetchInit::of(init, "options")?.retry()?.value, "retry")?.id()?.value)
}
