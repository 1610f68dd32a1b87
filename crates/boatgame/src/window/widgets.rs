//! The style and the small widgets that menus and panels share, so that they all look alike.

use eframe::egui::{
    self, Align2, Color32, Context, FontId, Pos2, Response, RichText, Stroke, TextEdit, TextStyle,
    Ui, Vec2, vec2,
};

use super::{
    bidi,
    mesh::Colour,
    palette::{CREAM, GOLD, MIST, NAVY, SEA, ink},
};

pub const MARGIN: f32 = 12.0;
/// Narrower screens, such as a phone's, get a compact layout.
const NARROW: f32 = 720.0;

/// What has just appeared or changed takes no press for a while, so that a double tap is one act.
#[derive(Clone, Copy, Default)]
pub struct Settling {
    seconds: f32,
}

impl Settling {
    const SECONDS: f32 = 0.7;
    /// A tap that waits behind a stalled frame seems later than it was, so no frame counts for more than this.
    const LONGEST_FRAME: f32 = 0.15;

    pub fn after_frame(self, ui: &Ui) -> Self {
        let frame = ui.input(|input| input.unstable_dt).min(Self::LONGEST_FRAME);
        Self { seconds: self.seconds + frame }
    }

    pub fn is_over(self) -> bool {
        self.seconds >= Self::SECONDS
    }
}

pub fn install_style(context: &Context) {
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        for (kind, size) in [
            (TextStyle::Body, 15.0),
            (TextStyle::Button, 15.0),
            (TextStyle::Small, 12.0),
            (TextStyle::Heading, 26.0),
        ] {
            style.text_styles.insert(kind, FontId::proportional(size));
        }
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.window_fill = ink(NAVY);
        visuals.extreme_bg_color = Color32::from_rgb(6, 20, 36);
        visuals.selection.bg_fill = ink(SEA);
        visuals.widgets.noninteractive.fg_stroke.color = ink(CREAM);
        let widgets = &mut visuals.widgets;
        for (widget, fill, edge) in [
            (&mut widgets.inactive, Color32::from_rgb(30, 70, 102), Stroke::NONE),
            (&mut widgets.hovered, ink(SEA), Stroke::NONE),
            (&mut widgets.active, ink(SEA), Stroke::new(2.0, ink(GOLD))),
        ] {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.bg_stroke = edge;
            widget.fg_stroke.color = ink(CREAM);
            widget.corner_radius = 6.into();
        }
    });
}

pub fn is_narrow(ui: &Ui) -> bool {
    ui.ctx().content_rect().width() < NARROW
}

pub fn text(text: impl Into<String>, size: f32, colour: Colour) -> RichText {
    RichText::new(text).size(size).color(ink(colour))
}

pub fn hint(ui: &mut Ui, words: impl Into<String>) {
    ui.label(text(words, 13.0, MIST));
}

/// A label for what a player has written, in any script.
pub fn players_text(ui: &mut Ui, words: &str, size: f32, colour: Colour, width: f32) {
    let galley = ui.painter().layout_job(bidi::layout(ui, words, size, ink(colour), width));
    ui.label(galley);
}

/// A field that takes as many bytes as the wire does, and says when it is full. With no hint it is for a password.
pub fn limited_field(
    ui: &mut Ui,
    words: &mut String,
    max_bytes: usize,
    hint: Option<&str>,
) -> Response {
    let before = words.clone();
    let field =
        TextEdit::singleline(words).hint_text(hint.unwrap_or_default()).password(hint.is_none());
    let response = ui.add(field.desired_width(f32::INFINITY).margin(7));
    let was_cut = fit(words, &before, max_bytes);
    let is_full = ui.data_mut(|data| {
        let is_full = data.get_temp_mut_or(response.id.with("full"), false);
        *is_full = was_cut || (*is_full && *words == before);
        *is_full
    });
    if is_full {
        ui.label(text("No more fits.", 13.0, GOLD));
    }
    // The field itself has its letters in the order of typing.
    if hint.is_some() && bidi::has_right_to_left(words) {
        players_text(ui, words, 15.0, CREAM, ui.available_width());
    }
    response
}

/// Cuts what an edit has added, and keeps what was after it. It says whether it had to.
fn fit(words: &mut String, before: &str, max_bytes: usize) -> bool {
    let is_over = words.len() > max_bytes;
    if is_over {
        let same = words.chars().rev().zip(before.chars().rev()).take_while(|(a, b)| a == b);
        let tail =
            if before.len() <= max_bytes { same.map(|(c, _)| c.len_utf8()).sum() } else { 0 };
        words.drain(words.floor_char_boundary(max_bytes - tail)..words.len() - tail);
    }
    is_over
}

/// A box against an edge of the screen, `shift` further in than its margin.
pub fn panel<R>(
    ui: &Ui,
    name: &str,
    anchor: Align2,
    shift: Vec2,
    contents: impl FnOnce(&mut Ui) -> R,
) -> R {
    framed(ui, area(name, anchor, shift), contents)
}

/// The same, for what is only read. A finger goes through it, to the controls beneath.
pub fn sign<R>(
    ui: &Ui,
    name: &str,
    anchor: Align2,
    shift: Vec2,
    contents: impl FnOnce(&mut Ui) -> R,
) -> R {
    framed(ui, area(name, anchor, shift).interactable(false), contents)
}

fn area(name: &str, anchor: Align2, shift: Vec2) -> egui::Area {
    egui::Area::new(egui::Id::unique(name))
        .anchor(anchor, -anchor.to_sign() * (shift + Vec2::splat(MARGIN)))
        .fade_in(false)
}

fn framed<R>(ui: &Ui, area: egui::Area, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = egui::Frame::new()
        .fill(ink(NAVY).gamma_multiply(0.84))
        .corner_radius(10)
        .inner_margin(vec2(12.0, 8.0));
    let shown = area.show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        frame.show(ui, contents).inner
    });
    shown.inner
}

/// Text that can be read over anything. `position` is the middle of its foot.
pub fn shadowed(ui: &Ui, position: Pos2, words: &str, size: f32, colour: Colour) {
    let width = ui.ctx().content_rect().width() - 2.0 * MARGIN;
    let galley =
        ui.painter().layout_job(bidi::layout(ui, words, size, Color32::PLACEHOLDER, width));
    let corner = position - galley.size() * vec2(0.5, 1.0);
    for (offset, colour) in [(1.5, ink(NAVY)), (0.75, ink(NAVY)), (0.0, ink(colour))] {
        ui.painter().galley(corner + Vec2::splat(offset), galley.clone(), colour);
    }
}

#[test]
fn a_field_is_measured_in_bytes_and_an_edit_that_is_too_long_loses_only_its_own_end() {
    for (before, edited, kept) in
        [("", "жжжж", "жж"), ("ab", "aжжb", "aжb"), ("abcde", "abXcde", "abcde")]
    {
        let mut words = String::from(edited);
        assert!(fit(&mut words, before, 5) && words == kept, "{words}");
    }
}
