//! The options that say what a host allows, and what a call spends of that.

use super::worker::within_connections;
use crate::call::HostSettings;
use crate::headers::{REQUESTS, ResetUnit};
use crate::host::{Cost, KnownLimit, KnownLimits, Limits, MOST_KNOWN_LIMITS, MOST_UNITS, key};
use crate::js::errors::range_error;
use crate::js::options::{Field, Range, options};
use crate::js::values::{JsResult, is_group, own_names, text};
use crate::retry::LONGEST_WAIT_MS;
use js_sys::{Array, Reflect};
use wasm_bindgen::{JsCast, JsValue};

options!(HostOptions {
    concurrency = concurrency,
    requests_per_second = requestsPerSecond,
    limits = limits,
    max_queue = maxQueue,
    adaptive = adaptive,
    hold_until = holdUntil,
    reset_unit = resetUnit,
});

options!(LimitOptions {
    limit = limit,
    window_ms = windowMs,
    unit = unit,
});

pub fn read_host_settings(object: &JsValue) -> JsResult<HostSettings> {
    let (options, default) = (HostOptions::of(object, "perHost")?, Limits::default());
    options.0.allow_only(&[HostOptions::NAMES])?;
    let rate = options.requests_per_second()?.number(Range::AboveZero)?;
    let (concurrency, is_auto) = match options.concurrency()? {
        field if field.value.is_string() => (None, field.choice("a number or", &[("auto", ())])?.is_some()),
        field => (field.count(Range::CountFromOne)?, false),
    };
    let limits = Limits {
        concurrency: concurrency.unwrap_or(within_connections(default.concurrency)),
        known: read_known_limits(options.limits()?)?,
        requests_per_second: rate.unwrap_or(default.requests_per_second),
        max_queue: options.max_queue()?.count(Range::CountFromZero)?.unwrap_or(default.max_queue),
        adaptive: options.adaptive()?.boolean()?.unwrap_or(default.adaptive),
        holds_bodies: options.hold_until()?.choice("one of", &[("headers", false), ("body", true)])? == Some(true),
        ..default
    };
    let limits = if is_auto { limits.with_auto_concurrency(within_connections(u32::MAX)) } else { limits };
    Ok(HostSettings { limits, reset_unit: read_reset_unit(options.reset_unit()?)? })
}

pub fn read_reset_unit(field: Field) -> JsResult<ResetUnit> {
    let units = [
        ("auto", ResetUnit::Auto),
        ("seconds", ResetUnit::Seconds),
        ("ms", ResetUnit::Ms),
        ("epoch-seconds", ResetUnit::EpochSeconds),
        ("epoch-ms", ResetUnit::EpochMs),
    ];
    Ok(field.choice("one of", &units)?.unwrap_or_default())
}

fn read_known_limits(field: Field) -> JsResult<KnownLimits> {
    let mut known = KnownLimits::default();
    let Some(list) = field.checked("an array of { limit, windowMs }", Array::is_array)? else { return Ok(known) };
    for index in 0..list.unchecked_ref::<Array>().length() {
        let entry = Reflect::get_u32(&list, index)?;
        let options = LimitOptions::of(&entry, "perHost.limits[]")?;
        options.0.allow_only(&[LimitOptions::NAMES])?;
        let required = |field: Field| {
            let missing = field.invalid("a number above 0", false);
            field.number(Range::AboveZero)?.ok_or(missing)
        };
        let (limit, window_ms) = (required(options.limit()?)?, required(options.window_ms()?)?.min(LONGEST_WAIT_MS));
        let unit = options.unit()?.checked("a string", JsValue::is_string)?.map_or(REQUESTS.into(), |unit| text(&unit));
        if unit == REQUESTS && limit < 1.0 {
            return Err(range_error("perHost.limits[].limit must be 1 or more; lengthen windowMs for a slower rate"));
        }
        if !known.add(KnownLimit { limit, window_ms, unit: key(0, unit.as_bytes()) }) {
            return Err(range_error(&format!("perHost.limits must have at most {MOST_KNOWN_LIMITS} limits")));
        }
    }
    Ok(known)
}

/// With the names of its units.
pub fn read_cost(field: Field) -> JsResult<Option<(Cost, Vec<String>)>> {
    let Some(object) = field.checked("an object, such as { tokens: 1200 }", is_group)? else { return Ok(None) };
    let (mut cost, mut units) = (Cost::UNSTATED, Vec::new());
    for name in own_names(&object)?.iter() {
        let (unit, value) = (text(&name), Reflect::get(&object, &name)?);
        match value.as_f64().filter(|amount| amount.is_finite() && *amount >= 0.0) {
            Some(amount) if cost.set(&unit, amount) => units.push(unit),
            Some(_) => return Err(range_error(&format!("cost must have at most {MOST_UNITS} units"))),
            None if value.is_undefined() => {}
            None => return Err(range_error(&format!("cost.{unit} must be a finite number, 0 or more"))),
        }
    }
    Ok(Some((cost, units)))
}
