//! The debugging window that F3 opens, with tabs for the players, every actor's fields and the network.

mod actors;
mod fields;
mod network;
mod players;
#[cfg(test)]
mod tests;

use boatgame_rules::Controls;
use eframe::egui::{self, Key, Ui};
use wakeline::{Client, ClientStats, SendError, sim::Link};

use super::camera::Pose;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Players,
    Actors,
    Network,
}

pub struct Inspector {
    pub is_open: bool,
    pub shows_ghosts: bool,
    tab: Tab,
    players: players::Players,
    actors: actors::Actors,
    network: network::Network,
    failure: Option<SendError>,
}

impl Inspector {
    pub fn new(stats: ClientStats) -> Self {
        Self {
            is_open: false,
            shows_ghosts: false,
            tab: Tab::Players,
            players: players::Players::default(),
            actors: actors::Actors::default(),
            network: network::Network::new(stats),
            failure: None,
        }
    }

    /// What the sliders add to the connection.
    pub fn added_link(&self) -> Link {
        self.network.link()
    }

    /// Call it every frame, so that the plots have a past when it opens.
    pub fn show(
        &mut self,
        ui: &Ui,
        client: &mut Client<Controls>,
        camera: Option<Pose>,
        has_pointer: bool,
    ) {
        let time = ui.input(|input| input.time);
        self.network.record(client.stats(), time);
        let mut is_open = self.is_open != ui.input(|input| input.key_pressed(Key::F3));
        let window = egui::Window::new("Inspector").open(&mut is_open).interactable(has_pointer);
        let corner = ui.max_rect().right_top() + egui::vec2(-12.0, 56.0);
        let room = ui.max_rect().size() - egui::vec2(36.0, 110.0);
        window
            .pivot(egui::Align2::RIGHT_TOP)
            .default_pos(corner)
            .default_size(egui::vec2(380.0, 610.0).min(room))
            .max_size(room)
            .scroll(true)
            .show(ui.ctx(), |ui| {
                ui.horizontal(|ui| {
                    for (tab, name) in [
                        (Tab::Players, "Players"),
                        (Tab::Actors, "Actors"),
                        (Tab::Network, "Network"),
                    ] {
                        ui.selectable_value(&mut self.tab, tab, name);
                    }
                });
                ui.separator();
                if !client.is_admin() && self.tab != Tab::Network {
                    ui.label("Only the host or an admin may change anything.");
                }
                let sent = match self.tab {
                    Tab::Players => self.players.show(ui, client, camera, time),
                    Tab::Actors => self.actors.show(ui, client, time),
                    Tab::Network => {
                        ui.checkbox(&mut self.shows_ghosts, "Ghosts at the confirmed positions");
                        self.network.show(ui, client, camera);
                        None
                    }
                };
                if let Some(outcome) = sent {
                    self.failure = outcome.err();
                }
                if let Some(failure) = self.failure {
                    ui.colored_label(ui.visuals().error_fg_color, format!("Not sent: {failure}."));
                }
            });
        self.is_open = is_open;
    }
}
