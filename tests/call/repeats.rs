//! Idempotency keys, and the bodies that are held for a retry.

use forbear::call::{KeySource, RepeatSettings, RequestFacts};
use forbear::retry::{Policy, Repeat};

const PLAIN: RepeatSettings = RepeatSettings { idempotency_key: false, repeatable: None };
const KEYING: RepeatSettings = RepeatSettings { idempotency_key: true, ..PLAIN };
const POST: RequestFacts = RequestFacts { method: "POST", has_idempotency_key: false, has_stream_body: false };
const KEYED_POST: RequestFacts = RequestFacts { has_idempotency_key: true, ..POST };

#[test]
fn a_key_is_added_only_where_it_is_wanted_and_missing_and_lasts_only_with_a_journal() {
    let apply = |settings: RepeatSettings, request, has_journal| {
        let mut policy = Policy::for_client();
        (settings.apply(request, has_journal, &mut policy), policy.repeat, policy.has_throwaway_key)
    };
    assert_eq!(apply(KEYING, POST, false), (Some(KeySource::Random), Repeat::Keyed, true));
    assert_eq!(apply(KEYING, POST, true), (Some(KeySource::Hash), Repeat::Keyed, false));
    assert_eq!(apply(KEYING, KEYED_POST, false), (None, Repeat::Keyed, false));
    assert_eq!(apply(KEYING, RequestFacts { method: "PUT", ..POST }, false), (None, Repeat::Safe, false));
    assert_eq!(apply(PLAIN, POST, false), (None, Repeat::IfUnsent, false));
}

#[test]
fn a_body_is_held_whole_if_it_may_be_repeated_or_is_an_items_and_else_up_to_eight_mebibytes() {
    let cases = [(PLAIN, POST, false), (PLAIN, POST, true), (PLAIN, KEYED_POST, false), (KEYING, POST, false)];
    let held = cases.map(|(settings, request, is_item)| settings.most_held_bytes(request, is_item));
    assert_eq!(held, [8_388_608.0, f64::INFINITY, f64::INFINITY, f64::INFINITY]);
}
