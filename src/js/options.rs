//! Reading one object of options, with errors that name the option.

use super::keys::Key;
use super::platform::{self, JsResult};
use crate::headers::ResetUnit;
use crate::headers::fields::split;
use wasm_bindgen::JsValue;

/// What a numeric option may be.
#[derive(Clone, Copy)]
pub enum Range {
    Any,
    Finite,
    FromZero,
    AboveZero,
    CountFromZero,
    CountFromOne,
}

impl Range {
    fn allows(self, number: f64) -> bool {
        let whole = number.floor() == number;
        match self {
            Self::Any => !number.is_nan(),
            Self::Finite => number.is_finite(),
            Self::FromZero => number >= 0.0,
            Self::AboveZero => number > 0.0,
            Self::CountFromZero => whole && number >= 0.0,
            Self::CountFromOne => whole && number >= 1.0,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Any => "a number",
            Self::Finite => "a finite number",
            Self::FromZero => "a number, 0 or more",
            Self::AboveZero => "a number above 0",
            Self::CountFromZero => "a whole number, 0 or more",
            Self::CountFromOne => "a whole number, 1 or more",
        }
    }
}

/// Every option comes before this key.
const OPTION_KEYS: u8 = Key::Method as u8;

/// Each getter gives `None` for `undefined`.
pub struct Options<'a> {
    object: &'a JsValue,
    /// From `key_bits`.
    present: u64,
    /// The option that holds these, or nothing at the top.
    group: &'static str,
}

impl<'a> Options<'a> {
    pub fn of(object: &'a JsValue, name: &'static str) -> JsResult<Self> {
        let present = if object.is_undefined() { 0.0 } else { platform::key_bits(object, OPTION_KEYS) };
        if present < 0.0 {
            return Err(error(&[name, " must be an object"], false));
        }
        Ok(Self { object, present: present as u64, group: if name == "options" { "" } else { name } })
    }

    pub fn has(&self, key: Key) -> bool {
        self.present >> key as u8 & 1 == 1
    }

    pub fn is_empty(&self) -> bool {
        self.present == 0
    }

    /// Refuses a key that is not one from `first` to `last`.
    pub fn only(&self, first: Key, last: Key) -> JsResult<&Self> {
        let allowed = (2 << last as u8) - (1 << first as u8);
        if self.present & !allowed == 0 {
            return Ok(self);
        }
        let names = platform::field_names(self.object)?;
        match split(&names, b'\n').find(|name| !name.is_empty() && !first.range_has(last, name)) {
            Some(name) => Err(error(&["unknown option ", self.group, self.dot(), name], false)),
            None => Ok(self),
        }
    }

    pub fn raw(&self, key: Key) -> JsResult {
        if self.has(key) { platform::get(self.object, key) } else { Ok(JsValue::UNDEFINED) }
    }

    pub fn checked(&self, key: Key, expected: &str, is_valid: fn(&JsValue) -> bool) -> JsResult<Option<JsValue>> {
        if !self.has(key) {
            return Ok(None);
        }
        let value = self.raw(key)?;
        if value.is_undefined() {
            Ok(None)
        } else if is_valid(&value) {
            Ok(Some(value))
        } else {
            Err(self.invalid(key, expected, false))
        }
    }

    pub fn number(&self, key: Key, range: Range) -> JsResult<Option<f64>> {
        if !self.has(key) {
            return Ok(None);
        }
        let value = self.raw(key)?;
        match value.as_f64() {
            Some(number) if range.allows(number) => Ok(Some(number)),
            None if value.is_undefined() => Ok(None),
            number => Err(self.invalid(key, range.description(), number.is_some())),
        }
    }

    /// `Infinity` saturates.
    pub fn count(&self, key: Key, range: Range, default: u32) -> JsResult<u32> {
        Ok(self.number(key, range)?.map_or(default, |count| count as u32))
    }

    /// Epoch milliseconds; by default the present.
    pub fn instant(&self, key: Key) -> JsResult<f64> {
        Ok(self.number(key, Range::Finite)?.unwrap_or_else(platform::wall_now))
    }

    pub fn boolean(&self, key: Key) -> JsResult<Option<bool>> {
        Ok(self.checked(key, "true or false", |value| value.as_bool().is_some())?.and_then(|value| value.as_bool()))
    }

    /// Replaces `hook` if the option is given.
    pub fn function(&self, key: Key, hook: &mut Option<JsValue>) -> JsResult<()> {
        if let Some(function) = self.checked(key, "a function", JsValue::is_function)? {
            *hook = Some(function);
        }
        Ok(())
    }

    pub fn signal(&self) -> JsResult<Option<JsValue>> {
        let is_valid = |value: &JsValue| value.is_null() || platform::has_method(value, Key::AddEventListener);
        Ok(self.checked(Key::Signal, "an AbortSignal", is_valid)?.filter(|signal| !signal.is_null()))
    }

    /// The position of the option among `choices`, which reads like `one of a, b, c`.
    pub fn choice(&self, key: Key, choices: &str) -> JsResult<Option<usize>> {
        let Some(text) = self.checked(key, choices, JsValue::is_string)?.and_then(|text| text.as_string()) else {
            return Ok(None);
        };
        let mut names = split(choices, b' ').skip(2).map(|name| name.strip_suffix(',').unwrap_or(name));
        names.position(|name| name == text).map(Some).ok_or_else(|| self.invalid(key, choices, true))
    }

    pub fn reset_unit(&self) -> JsResult<ResetUnit> {
        Ok(match self.choice(Key::ResetUnit, "one of auto, seconds, ms, epoch-seconds, epoch-ms")? {
            Some(1) => ResetUnit::Seconds,
            Some(2) => ResetUnit::Ms,
            Some(3) => ResetUnit::EpochSeconds,
            Some(4) => ResetUnit::EpochMs,
            _ => ResetUnit::Auto,
        })
    }

    pub fn statuses(&self, key: Key) -> JsResult<Option<Vec<u16>>> {
        const EXPECTED: &str = "an array of HTTP statuses";
        let Some(list) = self.checked(key, EXPECTED, platform::is_array)? else { return Ok(None) };
        let mut statuses = Vec::new();
        for index in 0..platform::number(&list, Key::Length).unwrap_or_default() as u32 {
            match platform::get_index(&list, index)?.as_f64() {
                Some(status) if status.floor() == status && (100.0..600.0).contains(&status) => {
                    statuses.push(status as u16)
                }
                other => return Err(self.invalid(key, EXPECTED, other.is_some())),
            }
        }
        Ok(Some(statuses))
    }

    pub fn invalid(&self, key: Key, expected: &str, out_of_range: bool) -> JsValue {
        error(&[self.group, self.dot(), key.name(), " must be ", expected], out_of_range)
    }

    fn dot(&self) -> &'static str {
        if self.group.is_empty() { "" } else { "." }
    }
}

pub fn joined(parts: &[&str]) -> String {
    parts.iter().copied().collect()
}

fn error(parts: &[&str], out_of_range: bool) -> JsValue {
    platform::option_error(&joined(parts), out_of_range)
}
