//! Draws what players write in the right direction. egui lays all text out from left to right, so Arabic and Hebrew
//! are put in the order in which they are seen.

use eframe::egui::{Color32, FontId, TextFormat, Ui, text::LayoutJob};
use unicode_bidi::BidiInfo;
use unicode_segmentation::UnicodeSegmentation;

pub fn has_right_to_left(text: &str) -> bool {
    !text.is_ascii() && BidiInfo::new(text, None).has_rtl()
}

/// Lays a text out, broken into lines of at most `width`.
pub fn layout(ui: &Ui, text: &str, size: f32, colour: Color32, width: f32) -> LayoutJob {
    let format = TextFormat::simple(FontId::proportional(size), colour);
    if !has_right_to_left(text) {
        return LayoutJob::simple(text.into(), format.font_id, colour, width);
    }
    // An Arabic letter's shape depends on its neighbours, so it is chosen while it still has them.
    let joined = ar_reshaper::reshape_line(text);
    // Lines break in the order of reading, and only then is each turned round.
    let mut logical = piecewise(joined.graphemes(true), &format);
    logical.wrap.max_width = width;
    let rows = ui
        .painter()
        .layout_job(logical)
        .rows
        .iter()
        .map(|row| row.char_count_including_newline().0)
        .collect::<Vec<_>>();
    let pieces = visual_order(&joined, &rows);
    piecewise(pieces.iter().map(|piece| &**piece), &format)
}

/// Each piece is shaped alone. Otherwise egui would turn a word round again where it has a font for it.
fn piecewise<'a>(pieces: impl Iterator<Item = &'a str>, format: &TextFormat) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (index, piece) in pieces.enumerate() {
        // Neighbours with the same format would be merged.
        let expand_bg = (index % 2) as f32;
        job.append(piece, 0.0, TextFormat { expand_bg, ..format.clone() });
    }
    job
}

/// The letters, each with its marks, from left to right. `rows` has the number of characters in each line.
fn visual_order(text: &str, rows: &[usize]) -> Vec<String> {
    let info = BidiInfo::new(text, None);
    let (mut pieces, mut start) = (Vec::new(), 0);
    for &count in rows {
        let Some(paragraph) = info.paragraphs.iter().find(|it| it.range.contains(&start)) else {
            break;
        };
        let end = text[start..]
            .char_indices()
            .nth(count)
            .map_or(text.len(), |(at, _)| start + at)
            .min(paragraph.range.end);
        if start == end {
            continue;
        }
        if start > 0 {
            pieces.push("\n".into());
        }
        let (levels, runs) = info.visual_runs(paragraph, start..end);
        for run in runs {
            let letters = text[run.clone()].graphemes(true);
            if levels[run.start].is_rtl() {
                let mirror = |c| unicode_bidi_mirroring::get_mirrored(c).unwrap_or(c);
                pieces.extend(
                    letters.rev().map(|letter| letter.chars().map(mirror).collect::<String>()),
                );
            } else {
                pieces.extend(letters.map(String::from));
            }
        }
        start = end;
    }
    pieces
}

#[test]
fn right_to_left_text_is_turned_round_line_by_line_and_arabic_is_joined() {
    let mut harness = egui_kittest::Harness::builder().allow_missing_glyphs().build_ui(|ui| {
        let seen = |text, width| layout(ui, text, 15.0, Color32::WHITE, width);
        // Alef, bet and gimel, in brackets.
        let job = seen("Ada: \u{5d0}\u{5d1} 12 (\u{5d2})", 1000.0);
        assert_eq!(job.text, "Ada: (\u{5d2}) 12 \u{5d1}\u{5d0}");
        assert_eq!(job.sections.len(), job.text.chars().count());
        // Beh twice: its form for a word's end, and then for its start.
        assert_eq!(seen("\u{628}\u{628}", 1000.0).text, "\u{fe90}\u{fe91}");
        let long = ["\u{5d0}".repeat(8), "\u{5d1}".repeat(8)].join(" ");
        let width = ui.painter().layout_job(seen(&long, 1000.0)).size().x;
        let wrapped = seen(&long, 0.7 * width).text;
        assert_eq!(Vec::from_iter(wrapped.lines().map(str::trim)), Vec::from_iter(long.split(' ')));
    });
    harness.step();
}
