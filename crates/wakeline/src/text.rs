//! Makes text from a peer safe to show, so that a name or a reason cannot steer a terminal or disguise a line.

/// A peer's text, cut to `max_bytes`, without the characters that steer a terminal or reorder a line.
/// Text with no visible character comes out empty.
pub fn plain_text(text: &str, max_bytes: usize) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let plain: String = text.chars().filter(|&c| !steers(c)).collect();
    let plain = plain.trim_start();
    let plain = plain[..plain.floor_char_boundary(max_bytes)].trim_end();
    if plain.chars().all(is_invisible) { String::new() } else { plain.to_owned() }
}

/// Spaces, Unicode's default ignorable code points, and the empty Braille cell.
fn is_invisible(c: char) -> bool {
    c.is_whitespace()
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}'..='\u{1160}' | '\u{17b4}'..='\u{17b5}' | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{2800}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
            | '\u{ffa0}' | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

#[test]
fn text_with_nothing_to_see_is_empty() {
    for text in ["\u{200b}", "\u{3164}", "\u{feff} \u{2800}\u{2060}"] {
        assert_eq!(plain_text(text, 32), "");
    }
    for text in ["\u{26f5}\u{fe0f}", "a\u{200c}b"] {
        assert_eq!(plain_text(text, 32), text);
    }
}

#[test]
fn text_from_a_peer_cannot_steer_a_terminal() {
    assert_eq!(plain_text(" A\u{1b}[2Jda\n\u{202e} ", 32), "A[2Jda");
    assert_eq!(plain_text("ééé", 5), "éé");
}
