//! Makes text from a peer safe to show, so that a name or a reason cannot steer a terminal or disguise a line.

/// A peer's text, cut to `max_bytes`, without the characters that steer a terminal or reorder a line.
pub fn plain_text(text: &str, max_bytes: usize) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain: String = text.chars().filter(|&c| !steers(c)).collect();
    let plain = plain.trim_start();
    plain[..plain.floor_char_boundary(max_bytes)].trim_end().to_owned()
}

#[test]
fn text_from_a_peer_cannot_steer_a_terminal() {
    assert_eq!(plain_text(" A\u{1b}[2Jda\n\u{202e} ", 32), "A[2Jda");
    assert_eq!(plain_text("ééé", 5), "éé");
}
