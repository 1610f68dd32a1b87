//! Shows the list of players as a leaderboard, and asks the server for it only while it is open.

use boatgame_rules::{Controls, Standings, Talk};
use eframe::egui::{self, Align2, Ui, Vec2};
use wakeline::{Client, PlayerId, plain_text};

use crate::window::{
    palette::{CREAM, GOLD, MIST},
    widgets::{hint, panel, text},
};

const REFRESH_SECONDS: f64 = 2.0;

#[derive(Default)]
pub struct Leaderboard {
    standings: Standings,
    next_request: f64,
}

impl Leaderboard {
    pub fn update(&mut self, client: &mut Client<Controls>, is_shown: bool, time: f64) {
        if is_shown && time >= self.next_request && client.send(&Talk::Standings).is_ok() {
            self.next_request = time + REFRESH_SECONDS;
        }
        if let Some(standings) = client.take_messages().pop() {
            self.standings = standings;
        }
    }

    pub fn show(&self, ui: &Ui, me: Option<PlayerId>) {
        let tallest = ui.max_rect().height() - 160.0;
        panel(ui, "standings", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
            ui.heading(format!("{} on the water", self.standings.total));
            egui::ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).show(
                ui,
                |ui| {
                    egui::Grid::new("standings").spacing([22.0, 5.0]).show(ui, |ui| {
                        for title in ["", "Captain", "Deliveries", "Earned"] {
                            hint(ui, title);
                        }
                        ui.end_row();
                        for it in &self.standings.list {
                            let (note, colour) = match it.player {
                                None => (" (bot)", MIST),
                                Some(_) if it.is_away => (" (away)", MIST),
                                player => (
                                    if it.purse.is_none() { " (watching)" } else { "" },
                                    if player == me { GOLD } else { CREAM },
                                ),
                            };
                            let purse = it.purse.unwrap_or_default();
                            for cell in [
                                it.place.to_string(),
                                plain_text(&it.name, 32) + note,
                                purse.deliveries.to_string(),
                                purse.earned.to_string(),
                            ] {
                                ui.label(text(cell, 16.0, colour));
                            }
                            ui.end_row();
                        }
                    });
                },
            );
        });
    }
}
