//! The text over the scene: the network's figures, the keys, and who is who.

use boatgame_rules::{Boat, Captain, Controls, Health, Spot, Tag, Walker};
use eframe::egui::{self, Align2, Color32, FontId, Ui, vec2};
use wakeline::{ClientStats, View, plain_text};
use wakeline_net::{Game, Invite};

use super::{camera::Camera, prompts::Prompts};
use crate::{meter::Meter, play::RECONNECTING};

const MARGIN: f32 = 12.0;
const PANEL: Color32 = Color32::from_rgba_premultiplied(8, 20, 34, 175);
const LABEL: Color32 = Color32::from_rgb(170, 196, 216);
/// The nearest boats within this many metres have their names shown.
const NAME_DISTANCE: f32 = 70.0;
const MAX_NAMES: usize = 10;
const NOTICE_SECONDS: f64 = 5.0;
const GOLD: Color32 = Color32::from_rgb(255, 232, 140);

pub struct Overlay {
    meter: Meter,
    invite: Option<String>,
    /// The server's last refusal, and when it came.
    notice: Option<(String, f64)>,
    pub is_reconnecting: bool,
}

impl Overlay {
    pub fn new(game: &Game<Controls>) -> Self {
        let invite = game.invite().filter(|_| game.host().is_some()).map(Invite::to_string);
        Self {
            meter: Meter::new(game.client().stats()),
            invite,
            notice: None,
            is_reconnecting: false,
        }
    }

    pub fn notify(&mut self, text: &str, time: f64) {
        self.notice = Some((format!("Refused: {}", plain_text(text, 100)), time));
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        view: &View,
        camera: &Camera,
        stats: ClientStats,
        has_mouse: bool,
    ) {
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
        self.show_prompts(ui, view, has_mouse);
        if let Some(invite) = &self.invite {
            panel(ui, Align2::RIGHT_TOP, |ui| {
                if ui.button("Copy invite").on_hover_text(invite).clicked() {
                    ui.ctx().copy_text(invite.clone());
                }
            });
        }
    }

    fn show_prompts(&self, ui: &Ui, view: &View, has_mouse: bool) {
        let Prompts { status, keys, urgent } = Prompts::of(view, has_mouse);
        panel(ui, Align2::CENTER_BOTTOM, |ui| {
            ui.horizontal(|ui| {
                if let Some(health) =
                    view.me().and_then(|me| view.get::<Health>(me)).filter(|it| it.is_alive())
                {
                    let bar = egui::ProgressBar::new(f32::from(health.points) / 100.0);
                    ui.add(
                        bar.desired_width(70.0)
                            .desired_height(10.0)
                            .fill(Color32::from_rgb(96, 200, 120)),
                    );
                }
                ui.colored_label(Color32::WHITE, status);
            });
            ui.colored_label(LABEL, keys);
        });
        let (centre, now) = (ui.max_rect().center(), ui.input(|input| input.time));
        let notice = self.notice.as_ref().filter(|(_, since)| now - since < NOTICE_SECONDS);
        if let Some(text) = self
            .is_reconnecting
            .then_some(RECONNECTING)
            .or(notice.map(|(text, _)| &**text))
            .or(urgent)
        {
            shadowed(ui, centre + vec2(0.0, ui.max_rect().height() / 2.0 - 96.0), text, 20.0, GOLD);
        }
        if view.me().is_some_and(|me| view.has_any(me, Tag::WALKER)) {
            ui.painter().circle(centre, 2.5, Color32::WHITE, egui::Stroke::new(1.0, PANEL));
        }
    }
}

fn shadowed(ui: &Ui, position: egui::Pos2, text: &str, size: f32, colour: Color32) {
    for (offset, colour) in [(1.0, PANEL), (0.0, colour)] {
        ui.painter().text(
            position + vec2(offset, offset),
            Align2::CENTER_BOTTOM,
            text,
            FontId::proportional(size),
            colour,
        );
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
        view.with_any(Tag::PLAYER | Tag::BOT).filter(|&actor| !view.has_any(actor, Tag::LOCAL));
    let placed = others.filter_map(|actor| {
        let over_walker =
            || view.get::<Walker>(actor).map(|walker| walker.eye() + walker.axes()[2] * 0.6);
        let overhead =
            view.get::<Boat>(actor).map(|boat| Spot::new(boat.at, 3.6)).or_else(over_walker)?;
        Some((
            camera.place(overhead),
            view.get::<Captain>(actor)?,
            view.has_any(actor, Tag::PLAYER),
        ))
    });
    let mut near: Vec<_> =
        placed.filter(|(at, ..)| at.length() < NAME_DISTANCE && camera.sees(*at, 0.0)).collect();
    near.sort_by(|a, b| a.0.length().total_cmp(&b.0.length()));
    let rect = ui.max_rect();
    for (at, captain, is_player) in near.into_iter().take(MAX_NAMES) {
        let on_screen = camera.clip_from_world.project_point3(at);
        let position = rect.center() + vec2(on_screen.x, -on_screen.y) * rect.size() / 2.0;
        shadowed(
            ui,
            position,
            &plain_text(&captain.name, 32),
            14.0,
            if is_player { GOLD } else { Color32::WHITE },
        );
    }
}
