//! Shows the list of players as a leaderboard, and asks the server for it only while it is open.

use boatgame_rules::{Controls, Standings, Talk};
use eframe::egui::{self, Align2, Ui, Vec2};
use wakeline::{Client, PlayerId, plain_text};

use crate::window::{
    palette::{CREAM, GOLD, MIST},
    widgets::{hint, is_narrow, panel, players_text, text},
};

const REFRESH_SECONDS: f64 = 2.0;

#[derive(Default)]
pub struct Leaderboard {
    pub standings: Standings,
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

    /// Says whether it stays open.
    pub fn show(&self, ui: &Ui, me: Option<PlayerId>, is_touch: bool) -> bool {
        let is_narrow = is_narrow(ui);
        let name_width = if is_narrow { ui.max_rect().width() - 235.0 } else { 400.0 };
        let tallest = ui.max_rect().height() - 160.0;
        panel(ui, "standings", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
            // Whoever asks is on the list, so an empty one has not come yet.
            ui.heading(match self.standings.total {
                0 => "Asking who is here...".into(),
                total => format!("{total} on the water"),
            });
            egui::ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest).show(
                ui,
                |ui| {
                    egui::Grid::new("standings")
                        .min_col_width(20.0)
                        .spacing([if is_narrow { 10.0 } else { 22.0 }, 5.0])
                        .show(ui, |ui| {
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
                                ui.label(text(it.place.to_string(), 16.0, colour));
                                players_text(
                                    ui,
                                    &(plain_text(&it.name, 32) + note),
                                    16.0,
                                    colour,
                                    name_width,
                                );
                                for count in [purse.deliveries, purse.earned] {
                                    ui.label(text(count.to_string(), 16.0, colour));
                                }
                                ui.end_row();
                            }
                        });
                },
            );
            !(is_touch
                && ui.add(egui::Button::new("Close").min_size([90.0, 38.0].into())).clicked())
        })
    }
}

#[test]
fn standings_that_have_not_come_are_not_counted() {
    use egui_kittest::{Harness, kittest::Queryable};

    Harness::new_ui(|ui| _ = Leaderboard::default().show(ui, None, false))
        .get_by_label("Asking who is here...");
}
