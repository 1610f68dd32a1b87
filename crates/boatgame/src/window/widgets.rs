//! The style and the small widgets that menus and panels share, so that they all look alike.

use eframe::egui::{
    self, Align2, Color32, Context, FontId, Pos2, RichText, Stroke, TextStyle, Ui, Vec2, vec2,
};

use super::{
    mesh::Colour,
    palette::{CREAM, GOLD, MIST, NAVY, SEA, ink},
};

pub const MARGIN: f32 = 12.0;
/// Narrower screens, such as a phone's, get a compact layout.
const NARROW: f32 = 720.0;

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

/// A box against an edge of the screen, `shift` further in than its margin.
pub fn panel<R>(
    ui: &Ui,
    name: &str,
    anchor: Align2,
    shift: Vec2,
    contents: impl FnOnce(&mut Ui) -> R,
) -> R {
    let area = egui::Area::new(egui::Id::unique(name))
        .anchor(anchor, -anchor.to_sign() * (shift + Vec2::splat(MARGIN)))
        .fade_in(false);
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
        ui.painter().layout(words.into(), FontId::proportional(size), Color32::PLACEHOLDER, width);
    let corner = position - galley.size() * vec2(0.5, 1.0);
    for (offset, colour) in [(1.5, ink(NAVY)), (0.75, ink(NAVY)), (0.0, ink(colour))] {
        ui.painter().galley(corner + Vec2::splat(offset), galley.clone(), colour);
    }
}
