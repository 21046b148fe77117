//! robots.txt: groups, matching, and files as sites save them.

use forbear::robots::{MAX_BYTES, Robots, Rules, product_token};

fn rules(file: impl AsRef<[u8]>, agent: &str) -> Rules {
    Robots::parse(file.as_ref()).rules_for(agent)
}

fn for_all(lines: &str) -> Rules {
    rules(format!("User-agent: *\n{lines}"), "parts-bot")
}

fn matches(pattern: &str, url: &str) -> bool {
    !for_all(&format!("Disallow: {pattern}")).allows(url)
}

/// Which of `/a` to `/d` are forbidden, as letters.
fn forbidden(file: impl AsRef<[u8]>, agent: &str) -> String {
    let rules = rules(file, agent);
    ('a'..='d').filter(|letter| !rules.allows(&format!("/{letter}"))).collect()
}

#[test]
fn a_crawler_obeys_all_groups_that_name_it_and_otherwise_all_for_any() {
    let file = "Disallow: /d\n\
        User-agent: *\nDisallow: /a\n\
        User-agent: one\n\nUser-agent: TWO/2.1\n\nDisallow: /b\n\
        User-agent: One\nDisallow: /c\n\
        User-agent: free\nDisallow:\n\
        User-agent: *\nDisallow: /c\n\
        User-agent: last";
    for (agent, expected) in [("one", "bc"), ("two/1.0", "b"), ("free", ""), ("last", ""), ("on", "ac"), ("ones", "ac")]
    {
        assert_eq!(forbidden(file, agent), expected, "{agent}");
    }
    assert_eq!(forbidden("User-agent: one\nDisallow: /", "two"), "");
}

#[test]
fn a_crawler_without_a_name_has_only_the_groups_for_any() {
    let file = "User-agent:\nDisallow: /a\nUser-agent: *bot\nDisallow: /b\nUser-agent: *\nDisallow: /c";
    for agent in ["", "*", "(none)"] {
        assert_eq!(forbidden(file, agent), "c", "{agent}");
    }
}

#[test]
fn other_records_end_no_group() {
    let file = "User-agent: one\nSitemap: /map\nCrawl-delay: 1\nHost: x\nUser-agent: two\nDisallow: /a\n\
        Sitemap: /map\nDisallow: /b";
    assert_eq!(forbidden(file, "one"), "ab");
}

#[test]
fn the_product_token_is_the_crawlers_own_name() {
    for (user_agent, token) in [
        ("parts_bot", Some("parts_bot")),
        (" parts-bot/1.0 (+https://example.com/bot)", Some("parts-bot")),
        ("R2.D2 crawler", Some("R2.D2")),
        ("Mozilla/5.0 (compatible; PartsBot/0.1; +https://example.com)", Some("PartsBot")),
        ("parts-bot (compatible; Other)", Some("parts-bot")),
        ("Mozilla/5.0 (X11; Linux x86_64)", Some("Mozilla")),
        ("", None),
        ("(parts-bot)", None),
    ] {
        assert_eq!(product_token(user_agent), token, "{user_agent}");
    }
}

#[test]
fn the_longest_match_decides_and_allow_wins_a_tie() {
    let lines = ["Disallow: /shop", "Allow: /shop/parts", "Disallow: /shop/parts/*.pdf", "Allow: /t*", "Disallow: /ti"];
    for lines in [lines.join("\n"), lines.into_iter().rev().collect::<Vec<_>>().join("\n")] {
        let rules = for_all(&lines);
        let allowed = ["/", "/shop/cart", "/shop/parts/1", "/shop/parts/1.pdf", "/tie"].map(|path| rules.allows(path));
        assert_eq!(allowed, [true, false, true, false, true]);
    }
    assert!(!for_all("Allow: /%61%62\nDisallow: /abc").allows("/abc"), "escapes made a rule longer");
}

#[test]
fn wildcards_and_the_end_mark() {
    for (pattern, url, expected) in [
        ("/part", "/parts/1", true),
        ("/part", "/Part", false),
        ("/part", "/a/part", false),
        ("part", "/part", false),
        ("*.pdf$", "/a.pdf.pdf", true),
        ("*.pdf$", "/a.pdf?x", false),
        ("/a*a$", "/a", false),
        ("/*?", "/list?", true),
        ("/*?", "/list", false),
        ("/$", "/", true),
        ("/$", "/a", false),
        ("/a$b", "/a$b", true),
        ("/a$b", "/a", false),
        ("$", "/", false),
    ] {
        assert_eq!(matches(pattern, url), expected, "{pattern} on {url}");
    }
}

#[test]
fn an_escape_equals_its_character_unless_that_is_a_delimiter() {
    for spellings in [
        &["/größe", "/gr%C3%B6%C3%9Fe", "/gr%c3%b6%c3%9fe"][..],
        &["/~ann", "/%7Eann", "/%7e%61nn"],
        &["/a b", "/a%20b"],
        &["/Help:Me", "/Help%3AMe"],
        &["/?f[a]='1'", "/?f%5Ba%5D=%271%27"],
        &["/go?to=https://a.example", "/go?to=https%3A%2F%2Fa.example"],
    ] {
        for (pattern, url) in spellings.iter().flat_map(|pattern| spellings.iter().map(move |url| (pattern, url))) {
            assert!(matches(&format!("{pattern}$"), url), "{pattern} on {url}");
        }
    }
    for (one, other) in [("/a/b", "/a%2Fb"), ("/a?b", "/a%3Fb"), ("/?a&b", "/?a%26b"), ("/%41", "/%2541")] {
        assert!(!matches(one, other) && !matches(other, one), "{one} and {other}");
    }
    assert!(matches("/a%2A%24", "/a*$") && !matches("/a%2A", "/ab"));
    assert!(matches("/*to=/cart", "/in?to=/cart") && matches("/*to=%2Fcart", "/in?to=%2fcart"));
    assert!(matches("/100%", "/100%") && matches("/*%", "/é"));
    assert!(!rules(b"User-agent: *\nDisallow: /caf\xE9", "a").allows("/caf%e9"));
}

#[test]
fn only_the_path_and_query_of_a_url_count() {
    for (url, path) in [
        ("https://user@example.com:8080/a?b#c", "/a?b"),
        ("https://example.com", "/"),
        ("https://example.com?b=/c", "/?b=/c"),
        ("https://example.com#/a", "/"),
        ("/go/https://example.com/a", "/go/https://example.com/a"),
        ("//a", "//a"),
        ("", "/"),
    ] {
        assert!(matches(&format!("{path}$"), url), "{url}");
    }
}

#[test]
fn robots_txt_itself_is_always_allowed() {
    let rules = for_all("Disallow: /\nDisallow: /robots.txt");
    assert!(rules.allows("https://example.com/robots.txt"));
    assert!(!rules.allows("/robots.txt.old") && !rules.allows("/a/robots.txt"));
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = "User-agent: *\nDisallow: /ä\nAllow: /ä/b\nCrawl-delay: 2\n";
    let mut files: Vec<Vec<u8>> = Vec::new();
    files.extend(
        [
            format!("\u{FEFF}{clean}"),
            format!("ï»¿{clean}"),
            clean.trim_end().to_owned(),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', " \t# why: because\n\n  "),
            clean.replace(": ", ":"),
            clean.replace(": ", "\t : "),
            clean.replace(": ", " "),
            clean.replace(' ', "\u{A0}").replace('\n', "\u{A0}\n\u{A0} "),
            clean.replace("User-agent", "USER AGENT").replace("Disallow", "dissallow"),
            format!("<!-- caf\u{E9} -->\n{clean}Allow all the rest\nNoindex: /\n\0\0"),
        ]
        .map(String::into_bytes),
    );
    let expected = rules(clean, "a");
    assert!(!expected.allows("/ä") && expected.allows("/ä/b"));
    for file in files {
        assert_eq!(rules(&file, "a"), expected, "{:?}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn what_is_no_robots_txt_allows_everything() {
    for file in [&b""[..], b"\xFF\xFE\x00", b"\x1F\x8B\x08", b"<!doctype html>\n<p>Disallow: /</p>"] {
        assert_eq!(rules(file, "a"), Rules::default());
    }
}

#[test]
fn a_line_counts_only_if_it_ends_within_the_limit() {
    let (head, last) = ("User-agent: *\nDisallow: /a\n#", "\nDisallow: /b");
    let full = format!("{head}{}{last}", " ".repeat(MAX_BYTES - head.len() - last.len()));
    assert_eq!(forbidden(&full, "a"), "ab");
    assert_eq!(forbidden(format!("{full}\nDisallow: /c\n"), "a"), "ab");
    assert_eq!(forbidden(format!("{full}olts\n"), "a"), "a");
}

#[test]
fn crawl_delay_is_seconds_rounded_up_to_a_millisecond() {
    let read = |value: &str| for_all(&format!("Crawl-delay: {value}")).crawl_delay_ms();
    for (value, ms) in [("10", 1e4), ("0", 0.0), (".5", 500.0), ("1,25", 1250.0), ("0.0001", 1.0), ("2 seconds", 2e3)] {
        assert_eq!(read(value), Some(ms), "{value}");
    }
    assert_eq!(read(&"9".repeat(400)), Some(u32::MAX.into()));
    for value in ["", ".", "-1", "soon", "1e3", "500ms", "NaN", "1.2.3"] {
        assert_eq!(read(value), None, "{value}");
    }
}

#[test]
fn crawl_delay_is_for_the_agents_just_above_it_and_the_longest_holds() {
    let file = "Crawl-delay: 99\n\
        User-agent: one\nCrawl-delay: 1\n\
        User-agent: two\nUser-agent: three\nDisallow: /a\nCrawl-delay: 3\n\
        User-agent: none\nDisallow: /a\n\
        User-agent: *\nCrawl-delay: 5\n\
        User-agent: two\nCrawl-delay: 2";
    let delays = ["one", "two", "three", "none", "other"].map(|agent| rules(file, agent).crawl_delay_ms());
    assert_eq!(delays, [Some(1e3), Some(3e3), Some(3e3), None, Some(5e3)]);
}

#[test]
fn sitemaps_are_listed_wherever_they_stand() {
    let file = "Sitemap: https://example.com/ä.xml?p=1 # main\nUser-agent: one\nsitemap:/b.xml\nSitemap:\n";
    assert_eq!(
        Robots::parse(file.as_bytes()).sitemaps().map(String::from_utf8_lossy).collect::<Vec<_>>(),
        ["https://example.com/ä.xml?p=1", "/b.xml"]
    );
}

/// A matcher that backtracks, or compares afresh at each offset, would not finish these.
#[test]
fn long_patterns_on_long_paths() {
    let path = format!("/{}", "a".repeat(2_000_000));
    for pattern in [format!("/{}b", "*a".repeat(200_000)), format!("/*{}b", "a".repeat(400_000))] {
        assert!(!matches(&pattern, &path));
        assert!(matches(&pattern, &format!("{path}b")));
    }
}

fn naive_match(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skipped| naive_match(rest, &path[skipped..])),
        [first, rest @ ..] => path.first() == Some(first) && naive_match(rest, &path[1..]),
    }
}

#[test]
fn random_rules_agree_with_a_naive_matcher() {
    let mut random = fastrand::Rng::with_seed(9309);
    let text = |random: &mut fastrand::Rng, alphabet: &[u8], longest: usize| -> String {
        (0..random.usize(..=longest)).map(|_| char::from(*random.choice(alphabet).unwrap())).collect()
    };
    let mut refused = 0;
    for _ in 0..20_000 {
        let list: Vec<(bool, String)> = (0..random.usize(1..5))
            .map(|_| (random.bool(), format!("/{}{}", text(&mut random, b"aab/?**", 5), text(&mut random, b"$", 1))))
            .collect();
        let path = format!("/{}", text(&mut random, b"aab/?", 8));
        let longest = |kind: bool| {
            let of_kind = list.iter().filter(|(allow, _)| *allow == kind).map(|(_, pattern)| pattern);
            of_kind.filter(|pattern| naive_match(pattern.as_bytes(), path.as_bytes())).map(String::len).max()
        };
        let expected = longest(true) >= longest(false);
        let line = |(allow, pattern): &(bool, String)| format!("{}allow: {pattern}\n", if *allow { "" } else { "dis" });
        let rules = for_all(&list.iter().map(line).collect::<String>());
        assert_eq!(rules.allows(&path), expected, "{list:?} on {path}");
        assert_eq!(rules.allows(&path.replace('a', "%61")), expected, "{list:?} on {path}, escaped");
        refused += u32::from(!expected);
    }
    assert!((2_000..18_000).contains(&refused), "the cases are one-sided: {refused} refused");
}

#[test]
fn spaces_of_any_kind_and_a_missing_colon_are_read_as_meant() {
    for file in [
        &b"User-agent: *\xa0\nDisallow:\xa0/private\xa0"[..],
        b"User-agent:\xa0*\xa0all\n\xa0Disallow\xa0: /private",
        "User-agent:\u{3000}*\nDisallow: /private\u{2002}\u{200b}".as_bytes(),
        b"User-agent *\nDisallow /private*:",
    ] {
        assert!(!Robots::parse(file).rules_for("bot").allows("/private/a:b"), "{}", file.escape_ascii());
    }
    let rules = Robots::parse("User-agent: *\nDisallow: /voilà".as_bytes()).rules_for("bot");
    assert_eq!(["/voil%C3%A0", "/voil%C3%A9"].map(|path| rules.allows(path)), [false, true]);
    let robots = Robots::parse(b"sitemap https://a.test:8/s.xml\nSitemap is at https://b.test/");
    assert_eq!(Vec::from_iter(robots.sitemaps()), [b"https://a.test:8/s.xml"]);
}
