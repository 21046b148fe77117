//! One line of a file.

use super::agent::product_token;
use super::pattern::Pattern;
use super::rules::Rule;

#[derive(Debug)]
pub enum Record {
    UserAgent(Agent),
    Rule(Rule),
    /// Milliseconds; `None` if the value is not a number of seconds.
    CrawlDelay(Option<u32>),
    Sitemap(Vec<u8>),
}

#[derive(Debug)]
pub enum Agent {
    Any,
    /// A product token; empty if the line has none.
    Named(String),
}

/// The no-break space of a file that was saved as Latin-1.
const LATIN_1_SPACE: u8 = 0xa0;

impl Record {
    /// `None` for a comment, an empty line or an unknown field.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let line = trim(line.split(|&byte| byte == b'#').next()?);
        let split_at = |at: usize| Some((trim(line.get(..at)?), trim(line.get(at + 1..)?)));
        let with_colon = line.iter().position(|&byte| byte == b':').and_then(split_at);
        // A line of two words is a field whose colon was forgotten. A longer one is prose.
        let without = || split_at(line.iter().position(u8::is_ascii_whitespace)?).filter(|it| !it.1.contains(&b' '));
        with_colon.and_then(Self::of_field).or_else(|| Self::of_field(without()?))
    }

    fn of_field((name, value): (&[u8], &[u8])) -> Option<Self> {
        let name: Vec<u8> = name.iter().filter(|byte| !b"-_ ".contains(byte)).map(u8::to_ascii_lowercase).collect();
        let rule = |allow| Self::Rule(Rule { allow, pattern: Pattern::new(value) });
        Some(match name.as_slice() {
            b"useragent" => Self::UserAgent(agent(value)),
            b"allow" => rule(true),
            b"disallow" | b"dissallow" | b"disalow" | b"dissalow" => rule(false),
            b"crawldelay" => Self::CrawlDelay(seconds_as_ms(value)),
            b"sitemap" if !value.is_empty() => Self::Sitemap(value.into()),
            _ => return None,
        })
    }
}

/// Rules that were pasted from a web page or a word processor come with spaces that are not ASCII.
fn trim(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = after_space(text).or_else(|| before_space(text)) {
        text = rest;
    }
    text
}

fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200b}' | '\u{feff}')
}

/// The length of the space that `bytes` are in UTF-8, if they are just one.
fn space_length(bytes: &[u8]) -> Option<usize> {
    let mut letters = str::from_utf8(bytes).ok()?.chars();
    (letters.next().is_some_and(is_space) && letters.next().is_none()).then_some(bytes.len())
}

fn after_space(text: &[u8]) -> Option<&[u8]> {
    let length = (1..=3).find_map(|length| space_length(text.get(..length)?));
    text.get(length.or((text.first() == Some(&LATIN_1_SPACE)).then_some(1))?..)
}

fn before_space(text: &[u8]) -> Option<&[u8]> {
    let last = |length: usize| text.get(text.len().checked_sub(length)?..);
    // The same byte ends many letters in UTF-8, such as `à`.
    let is_latin_1 =
        text.last() == Some(&LATIN_1_SPACE) && !(2..=4).filter_map(last).any(|it| str::from_utf8(it).is_ok());
    let length = (1..=3).find_map(|length| space_length(last(length)?)).or(is_latin_1.then_some(1))?;
    text.get(..text.len() - length)
}

fn agent(value: &[u8]) -> Agent {
    match value {
        [b'*', rest @ ..] if rest.is_empty() || after_space(rest).is_some() => Agent::Any,
        _ => {
            let ascii = String::from_iter(value.iter().take_while(|byte| byte.is_ascii()).copied().map(char::from));
            Agent::Named(product_token(&ascii).unwrap_or_default().to_owned())
        }
    }
}

/// Reads `10`, `0.5`, `0,5` and `10 seconds`, rounding up. `f64::from_str` is large, and accepts `NaN`.
fn seconds_as_ms(value: &[u8]) -> Option<u32> {
    let (whole, rest) = split_digits(value);
    let (fraction, unit) = match rest {
        [b'.' | b',', rest @ ..] => split_digits(rest),
        _ => (&[][..], rest),
    };
    if (whole.is_empty() && fraction.is_empty()) || !matches!(trim(unit), [] | [b's' | b'S', ..]) {
        return None;
    }
    let digits = whole.iter().chain(fraction.iter().chain(b"000").take(3));
    let ms = digits.fold(0, |ms: u32, digit| ms.saturating_mul(10).saturating_add(u32::from(digit - b'0')));
    Some(ms.saturating_add(fraction.iter().skip(3).any(|&digit| digit != b'0').into()))
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}
