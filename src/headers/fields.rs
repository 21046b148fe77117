//! Lists and parameters, read leniently: most rate-limit headers predate structured fields.

/// Splits at an ASCII byte. `str::split` would add its searchers to the wasm.
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    Pieces { rest: Some(text), separator, honours_quotes: false }
}

/// The first three tab-separated fields of a line. Missing ones are empty.
pub fn columns(line: &str) -> [&str; 3] {
    let mut fields = split(line, b'\t');
    [(); 3].map(|()| fields.next().unwrap_or_default())
}

/// The trimmed members of a list, where a separator inside a quoted string does not count.
pub fn members(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    Pieces { rest: Some(text), separator, honours_quotes: true }.map(str::trim_ascii)
}

/// A member without its parameters: `100` of `100;w=60`.
pub fn bare_item(member: &str) -> &str {
    members(member, b';').next().unwrap_or_default()
}

/// The value of `key=value` among the members of `text`.
pub fn value_of<'a>(text: &'a str, separator: u8, key: &str) -> Option<&'a str> {
    members(text, separator).find_map(|member| member.strip_prefix(key)?.strip_prefix('='))
}

/// The leading bytes of `text` that pass `test`, and the rest.
pub fn take_while(text: &str, test: fn(&u8) -> bool) -> (&str, &str) {
    text.split_at_checked(text.bytes().take_while(test).count()).unwrap_or(("", text))
}

struct Pieces<'a> {
    rest: Option<&'a str>,
    separator: u8,
    honours_quotes: bool,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest.take()?;
        let (mut quoted, mut escaped) = (false, false);
        for (at, byte) in text.bytes().enumerate() {
            if escaped {
                escaped = false;
            } else if byte == b'"' && self.honours_quotes {
                quoted = !quoted;
            } else if quoted {
                escaped = byte == b'\\';
            } else if byte == self.separator {
                self.rest = text.get(at + 1..);
                return text.get(..at);
            }
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_separator_inside_quotes_does_not_split() {
        let list: Vec<_> = members(r#""a,\",b";r=1 , c"#, b',').collect();
        assert_eq!(list, [r#""a,\",b";r=1"#, "c"]);
    }

    #[test]
    fn a_stray_quote_does_not_swallow_the_next_line() {
        assert_eq!(split("a:\"\nb:1", b'\n').collect::<Vec<_>>(), ["a:\"", "b:1"]);
    }
}
