//! One object of options.

use super::field::{Field, path};
use crate::js::errors::type_error;
use crate::js::values::{JsResult, is_group, own_names, text};
use wasm_bindgen::JsValue;

/// Declares a type with a getter for each option, and `NAMES`, the list of them.
macro_rules! options {
    ($(#[$doc:meta])* $type:ident { $($getter:ident = $name:ident,)* }) => {
        $(#[$doc])*
        pub struct $type<'a>(pub $crate::js::options::Group<'a>);

        const _: () = {
            use wasm_bindgen::prelude::*;
            use $crate::js::options::{Field, Group};

            #[wasm_bindgen]
            extern "C" {
                type Object;
                $(
                    #[wasm_bindgen(method, getter, catch, js_name = $name)]
                    fn $getter(this: &Object) -> Result<JsValue, JsValue>;
                )*
            }

            impl<'a> $type<'a> {
                #[allow(dead_code, reason = "some groups allow unknown options")]
                pub const NAMES: &'static [&'static str] = &[$(stringify!($name),)*];

                #[allow(dead_code, reason = "some groups share their object with another")]
                pub fn of(object: &'a JsValue, name: &'static str) -> Result<Self, JsValue> {
                    Group::of(object, name).map(Self)
                }

                $(pub fn $getter(&self) -> Result<Field, JsValue> {
                    self.0.field(stringify!($name), |object| object.unchecked_ref::<Object>().$getter())
                })*
            }
        };
    };
}

pub(crate) use options;

#[derive(Clone, Copy)]
pub struct Group<'a> {
    /// `None` for `undefined`, which leaves every option at its default.
    object: Option<&'a JsValue>,
    name: &'static str,
}

impl<'a> Group<'a> {
    /// `name` is the option that holds the object, or `options` at the top.
    pub fn of(object: &'a JsValue, name: &'static str) -> JsResult<Self> {
        let object = Some(object).filter(|object| !object.is_undefined());
        if object.is_some_and(|object| !is_group(object)) {
            return Err(type_error(&format!("{name} must be an object")));
        }
        Ok(Self { object, name: if name == "options" { "" } else { name } })
    }

    /// For an object of top-level options that `of` has accepted before.
    #[cfg(feature = "client")]
    pub fn trusted(object: &'a JsValue) -> Self {
        Self { object: Some(object), name: "" }
    }

    pub fn is_given(self) -> bool {
        self.object.is_some()
    }

    pub fn field(self, name: &'static str, get: fn(&JsValue) -> JsResult) -> JsResult<Field> {
        Ok(Field { group: self.name, name, value: self.object.map_or(Ok(JsValue::UNDEFINED), get)? })
    }

    /// Refuses an option that is in none of the lists.
    pub fn allow_only(self, known: &[&[&str]]) -> JsResult<()> {
        let Some(object) = self.object else { return Ok(()) };
        let is_unknown = |name: &String| !known.iter().any(|names| names.contains(&name.as_str()));
        match own_names(object)?.iter().map(|name| text(&name)).find(is_unknown) {
            Some(name) => Err(type_error(&format!("unknown option {}", path(self.name, &name)))),
            None => Ok(()),
        }
    }
}
