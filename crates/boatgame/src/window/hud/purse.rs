//! Shows the player's coins and cargo, the state of their boat, and what they might do and save for next.

use boatgame_rules::{
    Cargo, Health, Logbook, Purse, Rig, Tag, Terrain, Trade, Walker, own_boat, ship_of, vessel_of,
};
use eframe::egui::{self, Align2, Ui, Vec2, vec2};
use wakeline::{ActorId, View};

use super::market;
use crate::window::{
    mesh::Colour,
    palette::{CORAL, CREAM, GOLD, GRASS, MIST, ink},
    widgets::{hint, is_narrow, sign, text},
};

const DECK_LESSON: &str = "Fire from the bow, bail amidships, and fetch freight from the stern.";

pub fn show(ui: &Ui, view: &View, status: &str) {
    let shift = if is_narrow(ui) { vec2(0.0, 84.0) } else { Vec2::ZERO };
    // It leaves room for the buttons or the compass beside it.
    let screen = ui.max_rect().width();
    let widest = if is_narrow(ui) { screen - 150.0 } else { screen / 2.0 - 225.0 };
    sign(ui, "purse", Align2::LEFT_TOP, shift, |ui| {
        ui.set_max_width(widest.min(270.0));
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
        let boat = view.me().and_then(|me| Some((me, own_boat(view, me)?)));
        if boat.and_then(|(me, own)| show_boat(ui, view, me, own, status)).is_none() {
            hint(ui, status);
        }
    });
}

fn show_boat(ui: &mut Ui, view: &View, me: ActorId, own: ActorId, status: &str) -> Option<()> {
    let (purse, rig, logbook) =
        (view.get::<Purse>(own)?, view.get::<Rig>(own)?, view.get::<Logbook>(own)?);
    let (vessel, ship) = (vessel_of(view, own), ship_of(view, own)?);
    let Cargo(contracts) = view.get(vessel)?;
    ui.label(text(format!("{} coins", purse.coins), 22.0, GOLD));
    for contract in contracts {
        let to = Terrain::of(view, view.seed()).island_in(contract.to).map(|it| it.name());
        let storm = match contract.storm_tenths {
            0 => String::new(),
            tenths => format!(" (storm +{tenths}0%)"),
        };
        ui.label(format!(
            "{} for {}: {}{storm}",
            contract.goods(),
            to.unwrap_or_default(),
            contract.pay(view.tick())
        ));
    }
    hint(ui, status);
    let is_on_foot = view.get::<Walker>(me).is_some();
    let health = view.get::<Health>(if is_on_foot { me } else { vessel });
    if let Some(health) = health.filter(|it| it.points < Health::FULL.points) {
        bar(
            ui,
            if is_on_foot { "Health" } else { "Hull" },
            f32::from(health.points) / 100.0,
            GRASS,
        );
    }
    if ship.water > 0.02 {
        bar(ui, "Water", ship.water, if ship.water > 0.75 { CORAL } else { MIST });
    }
    let lesson = match view.tags::<Tag>(me) {
        tags if tags.contains(Tag::RACING) => None,
        tags if tags.contains(Tag::HAND) => (purse.deliveries < 3).then_some(DECK_LESSON),
        _ => lesson(purse, *rig, logbook, !contracts.is_empty(), is_on_foot),
    };
    if let Some(lesson) = lesson {
        ui.label(text(lesson, 14.0, CREAM));
    }
    // A newcomer has enough to read.
    if let Some((trade, price)) = Trade::next_to_save_for(*rig).filter(|_| purse.deliveries > 0) {
        hint(
            ui,
            match price.saturating_sub(purse.coins) {
                0 => format!("{}: yours at any dock", market::name_of(trade)),
                lack => format!("{}: {lack} coins to go", market::name_of(trade)),
            },
        );
    }
    Some(())
}

fn bar(ui: &mut Ui, name: &str, share: f32, colour: Colour) {
    ui.horizontal(|ui| {
        ui.add(
            egui::ProgressBar::new(share)
                .desired_width(110.0)
                .desired_height(8.0)
                .fill(ink(colour)),
        );
        hint(ui, name);
    });
}

/// The first thing that the player has yet to try.
fn lesson(
    purse: &Purse,
    rig: Rig,
    log: &Logbook,
    is_laden: bool,
    is_on_foot: bool,
) -> Option<&'static str> {
    let can_buy = Trade::next_to_save_for(rig).is_some_and(|(_, price)| price <= purse.coins);
    Some(match (purse.deliveries, log.map.is_some() && log.maps == 1) {
        (0, false) if is_on_foot => "Board your boat again to earn your first coins.",
        (0, false) if !is_laden => "Sail into the gold ring at the dock, and load some cargo.",
        (0, false) => "Follow the compass to the shaft of light.",
        (_, true) if is_on_foot => "Walk to the red cross, look down at it, and dig.",
        _ if is_laden => return None,
        (_, true) => "The dock has given you a treasure map! Step ashore near the shaft of light.",
        _ if is_on_foot || log.map.is_some() => return None,
        _ if rig == Rig::default() && can_buy => "Spend your coins in a dock's boatyard.",
        _ if log.races == 0 => "Try a race: any dock starts one.",
        _ if !log.has_crewed => "Invite a friend or a bot into your crew.",
        _ if log.maps < 2 => "Docks sell treasure maps, and bottles at sea hold them.",
        _ => return None,
    })
}

#[test]
fn the_lessons_lead_through_a_delivery_a_landing_and_a_dig_and_something_is_always_for_sale() {
    use boatgame_rules::{Spot, TreasureMap};

    let (mut purse, mut rig, mut log) = (Purse::default(), Rig::default(), Logbook::default());
    assert!(lesson(&purse, rig, &log, false, false).unwrap().contains("load"));
    assert!(lesson(&purse, rig, &log, true, true).unwrap().contains("Board"));
    (purse.deliveries, log.maps) = (1, 1);
    let home = wakeline::grid::Cell { x: 0, y: 0 };
    log.map = Some(TreasureMap { spot: Spot::default(), area: Default::default(), home, worth: 1 });
    assert!(lesson(&purse, rig, &log, false, false).unwrap().contains("Step ashore"));
    assert!(lesson(&purse, rig, &log, false, true).unwrap().contains("dig"));
    assert_eq!(Trade::next_to_save_for(rig), Some((Trade::Motor, 80)));
    log.map = None;
    for (coins, word) in [(79, "race"), (80, "boatyard")] {
        purse.coins = coins;
        assert!(lesson(&purse, rig, &log, false, false).unwrap().contains(word));
    }
    rig = Rig { motor: 4, hold: 2, pump: 2, pennants: 1000 };
    assert_eq!(Trade::next_to_save_for(rig), Some((Trade::Pennant, 500_500)));
}
