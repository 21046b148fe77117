#![no_main]

use forbear::retry::{Assessment, Category, ErrorChain, Peer, Verdict, assess_error, category_in_body};

// Each line is a link's name, code and message, separated by tabs.
libfuzzer_sys::fuzz_target!(|lines: &str| {
    let links =
        lines.lines().map(|line| line.split('\t')).map(|mut words| [(); 3].map(|()| words.next().unwrap_or("")));
    let chain = ErrorChain::of(&Vec::from_iter(links));
    let own = assess_error(&chain, None);
    assert!(matches!(own.verdict, Verdict::Temporary | Verdict::Permanent | Verdict::Aborted), "{own:?}");
    assert_eq!(own.category.is_none(), own.verdict == Verdict::Aborted, "{own:?}");
    assert!(own.status.is_none() && own.hint_ms.is_none() && own.quota.is_none(), "{own:?}");
    assert_ne!(category_in_body(&chain), Category::Unknown);

    // A response proves that the request was sent, and an error beside it is never a success.
    let answered = assess_error(&chain, Some(Assessment { status: Some(200), ..Assessment::SUCCESS }));
    assert!(answered.maybe_sent && answered.verdict != Verdict::Success, "{answered:?}");

    // An error that names no server shows no redirect.
    assert!(!chain.names_another_peer(&Peer { host: "a.test".into(), port: 80 }));

    // What is passed on has no room for a URL, a header or a sentence.
    let (name, code) = chain.safe_name_and_code();
    for text in [Some(name), code].into_iter().flatten() {
        assert!((1..=64).contains(&text.len()), "{text:?}");
        assert!(text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'), "{text:?}");
    }
});
