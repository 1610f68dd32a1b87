//! Draws the panels and text over the scene while the player plays, and sends the trades that are chosen in them.

mod chat;
mod compass;
mod map;
mod market;
mod names;
mod prompts;
mod standings;

use boatgame_rules::{
    Boat, Cargo, Controls, Health, Island, Paid, Purse, Tag, Terrain, next_stop, own_boat,
};
use chat::ChatBox;
use eframe::egui::{self, Align2, Ui, Vec2, vec2};
use market::Market;
use prompts::Prompts;
use standings::Leaderboard;
use wakeline::{Client, ClientStats, View, plain_text};
use wakeline_net::Transport;

use super::{
    IN_BROWSER, Mixer, Settings,
    camera::Camera,
    devices::{Action, Device, Devices, Intent},
    mesh::Colour,
    palette::{CREAM, GOLD, GRASS, NAVY, ink},
    sound::Sound,
    widgets::{hint, is_narrow, shadowed, sign, text},
};
use crate::{RECONNECTING, link_news::link_news, meter::Meter};

const NOTICE_SECONDS: f64 = 5.0;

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
}

pub struct Hud {
    pub chat: ChatBox,
    meter: Meter,
    market: Market,
    leaderboard: Leaderboard,
    overlay: Option<Overlay>,
    /// With its colour, and when it came.
    notice: Option<(String, Colour, f64)>,
}

/// The dock that the player should make for, if they have a boat.
pub fn goal(view: &View) -> Option<Island> {
    let boat = own_boat(view, view.me()?)?;
    Some(next_stop(
        &Terrain::new(view.seed()),
        view.get::<Boat>(boat)?.at,
        view.get::<Cargo>(boat)?,
    ))
}

impl Hud {
    pub fn new(stats: ClientStats) -> Self {
        Self {
            chat: ChatBox::default(),
            meter: Meter::new(stats),
            market: Market::default(),
            leaderboard: Leaderboard::default(),
            overlay: None,
            notice: None,
        }
    }

    pub fn refuse(&mut self, reason: &str, time: f64) {
        self.notice = Some((format!("Refused: {}", plain_text(reason, 100)), CREAM, time));
    }

    pub fn tell(&mut self, news: &str, time: f64) {
        self.notice = Some((news.into(), CREAM, time));
    }

    /// A menu has covered it.
    pub fn hide(&mut self) {
        self.market.hide();
    }

    pub fn celebrate(&mut self, Paid { coins, contract }: &Paid, time: f64) {
        self.notice = Some((format!("{} delivered! +{coins} coins", contract.goods()), GOLD, time));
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
        let pressed = context.intent.pressed;
        for (action, overlay) in
            [(Action::MAP, Overlay::Map), (Action::PLAYERS, Overlay::Standings)]
        {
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
        let is_touch = devices.last_used == Device::Touch;
        self.leaderboard.update(
            client,
            self.overlay == Some(Overlay::Standings),
            ui.input(|input| input.time),
        );
        let stats = client.stats();
        let is_reconnecting = client.is_reconnecting();
        self.meter.update(stats);
        let news = link_news(client.link()).filter(|_| !is_reconnecting);

        let view = client.view();
        let prompts = Prompts::of(&view, devices, context);
        let mut trade = None;
        match self.overlay {
            Some(Overlay::Map) => map::show(ui, &view, context.camera),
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
                trade = self.market.show(ui, &view, devices.last_used, context.intent);
                if !self.market.is_open {
                    show_purse(ui, &view, &prompts.status);
                }
                self.show_prompts(ui, &prompts, is_reconnecting, devices.last_used);
                if let Some(news) = &news {
                    let shift = vec2(0.0, if is_narrow(ui) { 240.0 } else { 156.0 });
                    sign(ui, "link", Align2::CENTER_TOP, shift, |ui| {
                        ui.set_max_width(ui.ctx().content_rect().width() - 48.0);
                        ui.add(egui::Label::new(text(news, 14.0, CREAM)).wrap())
                    });
                }
                if view.me().is_some_and(|me| view.has_any(me, Tag::WALKER)) {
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
        if let Some(trade) = trade {
            context.mixer.play(Some(Sound::Thud), 0.0);
            // If too many commands are waiting, the player chooses again.
            _ = client.command(&trade);
        }
        self.chat.show(ui, client, pressed.contains(Action::CHAT), is_touch);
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
        let notice = self.notice.as_ref().filter(|(.., since)| now - since < NOTICE_SECONDS);
        let headline = is_reconnecting
            .then_some((RECONNECTING, CREAM))
            .or(notice.map(|(words, colour, _)| (&**words, *colour)));
        if let Some((words, colour)) = headline {
            let shift = vec2(0.0, if is_narrow(ui) { 190.0 } else { 104.0 });
            sign(ui, "headline", Align2::CENTER_TOP, shift, |ui| {
                ui.set_max_width(rect.width() - 48.0);
                ui.add(
                    egui::Label::new(text(words, if is_narrow(ui) { 15.0 } else { 24.0 }, colour))
                        .wrap(),
                )
            });
        }
        if let Some(words) = &prompts.urgent {
            let above_controls =
                if device == Device::Touch && is_narrow(ui) { 270.0 } else { 84.0 };
            shadowed(ui, rect.center_bottom() - vec2(0.0, above_controls), words, 22.0, CREAM);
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

fn show_purse(ui: &Ui, view: &View, status: &str) {
    let boat = view.me().and_then(|me| own_boat(view, me));
    let shift = if is_narrow(ui) { vec2(0.0, 84.0) } else { Vec2::ZERO };
    // It leaves room for the buttons beside it.
    let widest = ui.max_rect().width() - 150.0;
    sign(ui, "purse", Align2::LEFT_TOP, shift, |ui| {
        ui.set_max_width(widest);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
        if let Some(purse) = boat.and_then(|boat| view.get::<Purse>(boat)) {
            ui.label(text(format!("{} coins", purse.coins), 22.0, GOLD));
        }
        for contract in
            boat.and_then(|boat| view.get::<Cargo>(boat)).into_iter().flat_map(|cargo| &cargo.0)
        {
            let to = Terrain::new(view.seed())
                .island_in(contract.to)
                .map(|island| island.name())
                .unwrap_or_default();
            ui.label(format!("{} for {to}: {}", contract.goods(), contract.pay(view.tick())));
        }
        hint(ui, status);
        if let Some(health) = view
            .me()
            .and_then(|me| view.get::<Health>(me))
            .filter(|it| it.points < Health::FULL.points)
        {
            ui.add(
                egui::ProgressBar::new(f32::from(health.points) / 100.0)
                    .desired_width(110.0)
                    .desired_height(8.0)
                    .fill(ink(GRASS)),
            );
        }
    });
}
