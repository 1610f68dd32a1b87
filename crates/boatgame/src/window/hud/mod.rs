//! Draws the panels and text over the scene while the player plays, and sends the trades and orders that are chosen in them.

mod chat;
mod compass;
mod crew;
mod map;
mod market;
mod names;
mod prompts;
mod purse;
mod race;
mod relief;
mod rows;
mod standings;

use std::collections::VecDeque;

use boatgame_rules::{Controls, Order, Paid, Tag, Terrain, Trade};
use chat::ChatBox;
use crew::{Call, CrewPanel};
use eframe::egui::{self, Align2, Rect, Ui, Vec2, vec2};
use market::Market;
use prompts::Prompts;
use relief::Reliefs;
use standings::Leaderboard;
use wakeline::{Client, ClientStats, View, plain_text};
use wakeline_net::Transport;

use super::{
    IN_BROWSER, Mixer, Settings,
    camera::Camera,
    devices::{Action, Device, Devices, Intent},
    goal::treasure_map,
    mesh::Colour,
    palette::{CREAM, GOLD, NAVY, ink},
    sound::Sound,
    widgets::{is_narrow, players_text, shadowed, sign, text},
};
use crate::{RECONNECTING, link_news::link_news, meter::Meter};

const NOTICE_SECONDS: f64 = 5.0;
/// Past so many at once, the oldest goes.
const MAX_NOTICES: usize = 3;
/// The room that a prompt needs beside a dock's list.
const PROMPT_WIDTH: f32 = 320.0;

/// What the panels need beside the client.
pub struct HudContext<'a> {
    pub camera: &'a Camera,
    pub intent: &'a Intent,
    pub settings: &'a Settings,
    pub transport: Option<Transport>,
    pub mixer: &'a Mixer,
}

#[derive(Clone, Copy, PartialEq)]
enum Overlay {
    Map,
    Standings,
    Crew,
}

/// What a panel can send.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Trade(Trade),
    Order(Order),
}

pub struct Hud {
    pub chat: ChatBox,
    meter: Meter,
    market: Market,
    leaderboard: Leaderboard,
    crew: CrewPanel,
    reliefs: Reliefs,
    overlay: Option<Overlay>,
    /// Each with its colour, and when it came.
    notices: VecDeque<(String, Colour, f64)>,
}

impl Hud {
    pub fn new(stats: ClientStats) -> Self {
        Self {
            chat: ChatBox::default(),
            meter: Meter::new(stats),
            market: Market::default(),
            leaderboard: Leaderboard::default(),
            overlay: None,
            crew: CrewPanel::default(),
            reliefs: Reliefs::default(),
            notices: VecDeque::new(),
        }
    }

    pub fn refuse(&mut self, reason: &str, time: f64) {
        self.notify(format!("Refused: {}", plain_text(reason, 100)), CREAM, time);
    }

    pub fn tell(&mut self, news: &str, time: f64) {
        self.notify(news.into(), CREAM, time);
    }

    fn notify(&mut self, words: String, colour: Colour, time: f64) {
        self.notices.retain(|(other, ..)| *other != words);
        self.notices.drain(..(self.notices.len() + 1).saturating_sub(MAX_NOTICES));
        self.notices.push_back((words, colour, time));
    }

    /// A menu has covered it.
    pub fn hide(&mut self) {
        self.market.hide();
    }

    pub fn celebrate(&mut self, paid: Paid, time: f64) {
        self.notify(race::celebration(paid), GOLD, time);
    }

    /// Whether Esc has something to close before it opens the menu.
    pub fn is_covering(&self) -> bool {
        self.overlay.is_some() || self.chat.is_open() || self.market.is_open
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        client: &mut Client<Controls>,
        devices: &mut Devices,
        context: &HudContext,
    ) {
        let mut pressed = context.intent.pressed;
        let call = Call::of(&client.view()).filter(|_| self.overlay.is_none());
        let mut choice = None;
        if let Some(call) = call.as_ref().filter(|_| pressed.contains(Action::CREW)) {
            choice = Some(Choice::Order(call.yes));
            pressed -= Action::CREW;
        } else if pressed.contains(Action::CROUCH) {
            choice = call.as_ref().and_then(|call| call.no).map(Choice::Order);
        }
        for (action, overlay) in [
            (Action::MAP, Overlay::Map),
            (Action::PLAYERS, Overlay::Standings),
            (Action::CREW, Overlay::Crew),
        ] {
            if pressed.contains(action) {
                self.overlay = if self.overlay == Some(overlay) { None } else { Some(overlay) };
            }
        }
        if pressed.contains(Action::PAUSE) {
            self.overlay = None;
            self.market.is_open = false;
        }
        if self.overlay.is_some() {
            self.market.hide();
        }
        if self.overlay != Some(Overlay::Crew) {
            self.crew = CrewPanel::default();
        }
        let is_touch = devices.last_used == Device::Touch;
        self.leaderboard.update(
            client,
            matches!(self.overlay, Some(Overlay::Standings | Overlay::Crew)),
            ui.input(|input| input.time),
        );
        let stats = client.stats();
        let is_reconnecting = client.is_reconnecting();
        self.meter.update(stats);
        let news = link_news(client.link()).filter(|_| !is_reconnecting);

        let view = client.view();
        let prompts = Prompts::of(&view, devices, context);
        match self.overlay {
            Some(Overlay::Map) => map::show(ui, &view, context.camera, &mut self.reliefs),
            Some(Overlay::Crew) => {
                let standings = &self.leaderboard.standings;
                let order = self.crew.show(ui, &view, standings, devices.last_used, context.intent);
                choice = order.map(Choice::Order);
                if order.is_some() || self.crew.rows.is_closed || view.me().is_none() {
                    self.overlay = None;
                }
            }
            Some(Overlay::Standings) => {
                if !self.leaderboard.show(ui, view.player(), is_touch) {
                    self.overlay = None;
                }
            }
            // A phone has no room for both.
            None if is_touch && self.chat.is_open() => {}
            None => {
                names::show(ui, &view, context.camera);
                compass::show(ui, &view, context.camera);
                choice = choice.or(self.market.show(ui, &view, devices.last_used, context.intent));
                if !self.market.is_open {
                    purse::show(ui, &view, &prompts.status);
                    let keys =
                        [Action::CREW, Action::CROUCH].map(|it| devices.name(it, context.settings));
                    let answer = call
                        .and_then(|it| it.show(ui, (!is_touch).then_some(keys), context.intent));
                    choice = choice.or(answer.map(Choice::Order));
                }
                self.show_scrap(ui, &view, is_touch);
                race::show(ui, &view);
                self.show_prompts(ui, &prompts, is_reconnecting, devices.last_used);
                if let Some(news) = &news {
                    let shift = vec2(0.0, if is_narrow(ui) { 240.0 } else { 156.0 });
                    sign(ui, "link", Align2::CENTER_TOP, shift, |ui| {
                        ui.set_max_width(ui.ctx().content_rect().width() - 48.0);
                        ui.add(egui::Label::new(text(news, 14.0, CREAM)).wrap())
                    });
                }
                if view.me().is_some_and(|me| view.has_any(me, Tag::WALKER | Tag::HAND)) {
                    ui.painter().circle(
                        ui.max_rect().center(),
                        2.5,
                        ink(CREAM),
                        egui::Stroke::new(1.0, ink(NAVY)),
                    );
                }
            }
        }
        self.show_network(ui, stats, context);
        let buttons = match self.overlay {
            Some(Overlay::Map) => &[(Action::MAP, "Close")][..],
            _ if self.is_covering() => &[],
            _ => &prompts.buttons,
        };
        devices.show(ui, buttons);
        if let Some(choice) = choice {
            context.mixer.play(Some(Sound::Thud), 0.0);
            // If too much is waiting to go, the player chooses again.
            match choice {
                Choice::Trade(trade) => _ = client.command(&trade),
                Choice::Order(order) => _ = client.send(&order),
            }
        }
        self.chat.show(ui, client, pressed.contains(Action::CHAT), is_touch);
    }

    /// Shows the treasure map in a corner, if there is room. The sea chart always has it.
    fn show_scrap(&mut self, ui: &Ui, view: &View, is_touch: bool) -> Option<()> {
        let screen = ui.max_rect();
        let (size, top) = match (is_narrow(ui), is_touch) {
            (true, _) => (112.0, 204.0),
            (false, true) => (150.0, 120.0),
            (false, false) => (170.0, 14.0),
        };
        let has_room = !self.market.is_shown && screen.height() > top + size + 220.0;
        let map = treasure_map(view).filter(|_| has_room)?;
        let rect =
            Rect::from_min_size(screen.right_top() + vec2(-size - 14.0, top), Vec2::splat(size));
        self.reliefs.show_scrap(ui, &Terrain::of(view, view.seed()), &map, rect)
    }

    fn show_prompts(&self, ui: &Ui, prompts: &Prompts, is_reconnecting: bool, device: Device) {
        let rect = ui.max_rect();
        let now = ui.input(|input| input.time);
        if device != Device::Touch {
            sign(ui, "keys", Align2::CENTER_BOTTOM, vec2(0.0, 12.0), |ui| {
                ui.set_max_width(rect.width() - 48.0);
                ui.add(egui::Label::new(text(&prompts.keys, 14.0, CREAM)).wrap());
            });
        }
        let notices = self.notices.iter().filter(|(.., since)| now - since < NOTICE_SECONDS);
        let mut headlines = Vec::from_iter(notices.map(|(words, colour, _)| (&**words, *colour)));
        if is_reconnecting {
            headlines = vec![(RECONNECTING, CREAM)];
        }
        if !headlines.is_empty() {
            let (down, size) = if is_narrow(ui) { (190.0, 15.0) } else { (116.0, 20.0) };
            sign(ui, "headline", Align2::CENTER_TOP, vec2(0.0, down), |ui| {
                for (words, colour) in headlines {
                    players_text(ui, words, size, colour, rect.width() - 48.0);
                }
            });
        }
        if let Some(words) = &prompts.urgent {
            let above_controls =
                if device == Device::Touch && is_narrow(ui) { 270.0 } else { 84.0 };
            let mut at = rect.center_bottom() - vec2(0.0, above_controls);
            if self.market.is_shown && device != Device::Touch && !is_narrow(ui) {
                at.x = at.x.min(rect.right() - rows::COVERED_WIDTH - PROMPT_WIDTH / 2.0);
            }
            shadowed(ui, at, words, 22.0, CREAM);
        }
    }

    fn show_network(&self, ui: &Ui, stats: ClientStats, context: &HudContext) {
        let route = match context.transport {
            Some(Transport::PlainWebSocket) => "WebSocket, not encrypted",
            Some(Transport::Memory) if IN_BROWSER => "Offline, against bots",
            _ => "",
        };
        let figures = context.settings.show_network.then(|| {
            let rates = self.meter.rates;
            let round_trip = stats.round_trip.as_millis();
            format!("{round_trip} ms, {:.0} B/s down, {:.0} up", rates.bytes_down, rates.bytes_up)
        });
        let parts: Vec<_> =
            [route].into_iter().filter(|it| !it.is_empty()).chain(figures.as_deref()).collect();
        shadowed(
            ui,
            ui.max_rect().center_bottom() - vec2(0.0, 4.0),
            &parts.join("  |  "),
            12.0,
            CREAM,
        );
    }
}
