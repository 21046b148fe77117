//! A route that serves the same page at any path. Its relative links lead one folder deeper each time, without end.

/// A page may be in a trap if this many of its last folders each match one of its downward links.
const REPEATS: u32 = 2;
/// Dates, map tiles and hashes repeat their folders' names honestly, so it takes more of those.
const NUMBERED_REPEATS: u32 = 4;

/// The folder in which a trap begins, if a page in `folder` is in one. `below` are the folders under the page that it
/// links to, relative to it. Each folder ends with a slash.
pub fn trap_above<'a>(folder: &'a str, below: &[&str]) -> Option<&'a str> {
    let (mut rest, mut has_words) = (folder, false);
    for repeats in 1..=NUMBERED_REPEATS {
        let above = |link: &&str| rest.strip_suffix(link).filter(|above| above.ends_with('/') && !link.is_empty());
        let shorter = below.iter().filter_map(above).max_by_key(|above| above.len())?;
        has_words |=
            rest.bytes().skip(shorter.len()).any(|byte| byte.is_ascii_alphabetic() && !byte.is_ascii_hexdigit());
        rest = shorter;
        if repeats >= if has_words { REPEATS } else { NUMBERED_REPEATS } {
            return Some(rest);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trap_is_a_page_that_offers_the_way_by_which_it_was_reached() {
        for (folder, below, expected) in [
            ("/app/shop/", &["shop/", "help/"][..], None),
            ("/app/shop/help/", &["shop/", "help/"], Some("/app/")),
            ("/app/workshop/help/", &["shop/", "help/"], None),
            ("/en/us/en/us/", &["en/us/"], Some("/")),
            ("/2020/01/01/", &["01/", "02/"], None),
            ("/x/1/2/1/1/", &["1/", "2/"], Some("/x/")),
            ("/a/", &[""], None),
        ] {
            assert_eq!(trap_above(folder, below), expected, "{folder}");
        }
    }
}
