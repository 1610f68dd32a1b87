//! No text may panic the reader of invites, and what it reads must print as the same invite.

#![no_main]

use wakeline_net::Invite;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(invite) = text.parse::<Invite>() {
        assert_eq!(invite.to_string().parse::<Invite>().ok(), Some(invite));
    }
});
