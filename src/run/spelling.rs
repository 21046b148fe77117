//! One spelling for URLs that RFC 3986 (section 6.2.2) says are the same, such as those with `~`, `%7E` and `%7e`.

/// It is only for telling URLs apart. A request is sent, and its id is made, from the URL as it was given.
pub fn normal_spelling(url: &str) -> String {
    let mut parts = url.split('%');
    let mut normal = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let escape = part.split_at_checked(2).filter(|(digits, _)| digits.bytes().all(|it| it.is_ascii_hexdigit()));
        let (digits, rest) = escape.unwrap_or(("", part));
        match u8::from_str_radix(digits, 16) {
            Ok(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => normal.push(byte.into()),
            _ => normal.extend(['%'].into_iter().chain(digits.chars().map(|digit| digit.to_ascii_uppercase()))),
        }
        normal.push_str(rest);
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unreserved_characters_are_unescaped() {
        assert_eq!(normal_spelling("/%7e%7Ea%41?%2f%2F%c3%a9%25%2541"), "/~~aA?%2F%2F%C3%A9%25%2541");
        assert_eq!(normal_spelling("%%4%é%zz%+1%"), "%%4%é%zz%+1%");
    }
}
