//! The text over the scene: the network's figures, the keys, and who is who.

use boatgame_rules::{Boat, Captain, Tag};
use eframe::egui::{self, Align2, Color32, FontId, Ui, vec2};
use wakeline::{ClientStats, Stick, View};
use wakeline_net::{Game, Invite};

use super::camera::Camera;
use crate::meter::Meter;

const MARGIN: f32 = 12.0;
const PANEL: Color32 = Color32::from_rgba_premultiplied(8, 20, 34, 175);
const LABEL: Color32 = Color32::from_rgb(170, 196, 216);
/// The nearest boats within this many metres have their names shown.
const NAME_DISTANCE: f32 = 70.0;
const MAX_NAMES: usize = 10;
const KNOTS_PER_METRE_A_SECOND: f32 = 1.944;

pub struct Overlay {
    meter: Meter,
    invite: Option<String>,
}

impl Overlay {
    pub fn new(game: &Game<Stick>) -> Self {
        let invite = game.invite().filter(|_| game.host().is_some()).map(Invite::to_string);
        Self { meter: Meter::new(game.client().stats()), invite }
    }

    pub fn show(&mut self, ui: &Ui, view: &View, camera: &Camera, stats: ClientStats) {
        self.meter.update(stats);
        show_names(ui, view, camera);
        let rates = self.meter.rates;
        let figures = [
            ("Round trip", format!("{} ms", stats.round_trip.as_millis())),
            ("Down", format!("{:.0} B/s", rates.bytes_down)),
            ("Up", format!("{:.0} B/s", rates.bytes_up)),
            ("Corrections", format!("{:.0}/s, {} in all", rates.corrections, stats.corrections)),
            ("Checksums", format!("{} good, {} bad", stats.checksums_verified, stats.desyncs)),
            ("Boats in view", view.iter::<Boat>().count().to_string()),
        ];
        panel(ui, Align2::LEFT_TOP, |ui| {
            egui::Grid::new("figures").show(ui, |ui| {
                for (name, figure) in figures {
                    ui.colored_label(LABEL, name);
                    ui.colored_label(Color32::WHITE, figure);
                    ui.end_row();
                }
            });
        });
        let speed = view
            .me()
            .and_then(|me| view.get::<Boat>(me))
            .map_or(0.0, |boat| boat.velocity.length());
        panel(ui, Align2::CENTER_BOTTOM, |ui| {
            ui.horizontal(|ui| {
                ui.colored_label(
                    Color32::WHITE,
                    format!("{:.0} knots", speed * KNOTS_PER_METRE_A_SECOND),
                );
                ui.colored_label(LABEL, "Sail with W A S D or the arrow keys");
            });
        });
        if let Some(invite) = &self.invite {
            panel(ui, Align2::RIGHT_TOP, |ui| {
                if ui.button("Copy invite").on_hover_text(invite).clicked() {
                    ui.ctx().copy_text(invite.clone());
                }
            });
        }
    }
}

fn panel(ui: &Ui, corner: Align2, contents: impl FnOnce(&mut Ui)) {
    let area = egui::Area::new(egui::Id::unique(corner)).anchor(corner, -corner.to_sign() * MARGIN);
    area.show(ui.ctx(), |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        egui::Frame::new().fill(PANEL).corner_radius(6).inner_margin(8).show(ui, contents)
    });
}

fn show_names(ui: &Ui, view: &View, camera: &Camera) {
    let others =
        view.query::<(&Boat, &Captain)>().filter(|&(actor, _)| !view.has_any(actor, Tag::LOCAL));
    let placed = others.map(|(actor, (boat, captain))| {
        (camera.place(boat.at, 3.6), captain, view.has_any(actor, Tag::PLAYER))
    });
    let mut near: Vec<_> =
        placed.filter(|(at, ..)| at.length() < NAME_DISTANCE && camera.sees(*at, 0.0)).collect();
    near.sort_by(|a, b| a.0.length().total_cmp(&b.0.length()));
    let rect = ui.max_rect();
    for (at, captain, is_player) in near.into_iter().take(MAX_NAMES) {
        let on_screen = camera.clip_from_world.project_point3(at);
        let position = rect.center() + vec2(on_screen.x, -on_screen.y) * rect.size() / 2.0;
        let colour = if is_player { Color32::from_rgb(255, 232, 140) } else { Color32::WHITE };
        for (offset, colour) in [(1.0, PANEL), (0.0, colour)] {
            ui.painter().text(
                position + vec2(offset, offset),
                Align2::CENTER_BOTTOM,
                &captain.name,
                FontId::proportional(14.0),
                colour,
            );
        }
    }
}
