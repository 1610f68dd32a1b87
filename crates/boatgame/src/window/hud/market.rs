//! Shows a dock's cargo offers, its shop, its maps and its race while the player is moored.

use boatgame_rules::{
    Boat, Captain, Logbook, Order, Purse, Racer, Rig, Terrain, Trade, TreasureMap, has_room,
    moored_at, open_offers, open_race, race_time,
};
use eframe::egui::Ui;
use wakeline::View;

use super::{
    Choice,
    rows::{Row, Rows},
};
use crate::window::{
    devices::{Action, Device, Intent},
    palette::PAINTS,
    settings::LIST_KEYS,
};

/// The keys before this are for the offers.
const FIRST_SHOP_KEY: usize = 3;

#[derive(Default)]
pub struct Market {
    /// On a touch screen it shows only once it is opened, and then in place of the controls.
    pub is_open: bool,
    pub is_shown: bool,
    rows: Rows<Choice>,
}

impl Market {
    pub fn show(
        &mut self,
        ui: &Ui,
        view: &View,
        device: Device,
        intent: &Intent,
    ) -> Option<Choice> {
        self.is_open |= intent.pressed.contains(Action::DOCK);
        let Some((name, rows)) = stall(view).filter(|_| self.is_open || device != Device::Touch)
        else {
            self.hide();
            return None;
        };
        let note = "Cargo. It pays more the sooner it arrives.";
        let choice = self.rows.show(ui, [&name, note], &rows, device, intent);
        self.is_open &= !std::mem::take(&mut self.rows.is_closed);
        self.is_shown = true;
        choice
    }

    /// Call it in a frame in which it is not shown.
    pub fn hide(&mut self) {
        *self = Self::default();
    }
}

/// What the shop calls an improvement.
pub fn name_of(trade: Trade) -> &'static str {
    match trade {
        Trade::Motor => "A faster motor",
        Trade::Hold => "Room for more cargo",
        Trade::Pump => "A better pump",
        Trade::Pennant => "A pennant",
        Trade::Load(_) | Trade::Paint(_) => "",
    }
}

/// The dock's name, and what it has for the player.
fn stall(view: &View) -> Option<(String, Vec<Row<Choice>>)> {
    let me = view.me().filter(|&me| view.get::<Racer>(me).is_none())?;
    let terrain = Terrain::of(view, view.seed());
    let dock = moored_at(&terrain, view.get::<Boat>(me)?)?;
    let (rig, coins) = (*view.get::<Rig>(me)?, view.get::<Purse>(me)?.coins);
    let offers = open_offers(view, view.seed(), view.tick(), me)?.into_iter().zip(LIST_KEYS);
    let offers = offers.filter_map(|(offer, key)| {
        let to = terrain.island_in(offer.to)?;
        let metres = to.mooring().distance(dock.mooring());
        Some(Row {
            key: Some(key),
            choice: Choice::Trade(Trade::Load(offer.to)),
            price: None,
            heading: None,
            label: format!("{} to {}, {metres:.0} m", offer.goods(), to.name()),
            terms: format!(
                "+{}{}",
                offer.pay(view.tick()),
                if offer.is_freight() { " each" } else { "" }
            ),
            is_possible: has_room(view, me, &offer),
        })
    });

    let colour = (view.get::<Captain>(me)?.colour + 1) % PAINTS.len() as u8;
    let logbook = view.get::<Logbook>(me)?;
    let trade =
        |trade: Trade, label: &str| (Choice::Trade(trade), trade.price(rig), label.to_owned());
    let last = if Trade::Pump.price(rig).is_some() { Trade::Pump } else { Trade::Pennant };
    let map = if logbook.map.is_some() { "Swap your treasure map" } else { "A treasure map" };
    let goods = [
        trade(Trade::Motor, name_of(Trade::Motor)),
        trade(Trade::Hold, name_of(Trade::Hold)),
        trade(Trade::Paint(colour), &format!("Paint it {}", PAINTS[usize::from(colour)].0)),
        trade(last, name_of(last)),
        (Choice::Order(Order::BuyMap), Some(TreasureMap::PRICE), map.into()),
    ];
    let shop = goods.into_iter().zip(&LIST_KEYS[FIRST_SHOP_KEY..]).map(
        |((choice, price, label), &key)| Row {
            key: Some(key),
            choice,
            price,
            heading: (key == LIST_KEYS[FIRST_SHOP_KEY])
                .then(|| format!("Boatyard. You have {coins} coins.")),
            label,
            terms: price.map_or("the best".into(), |price| price.to_string()),
            is_possible: price.is_some_and(|price| price <= coins),
        },
    );
    let is_open = open_race(view, view.seed(), view.tick(), me).is_some();
    let race = Row {
        key: LIST_KEYS.last().copied(),
        choice: Choice::Order(Order::Race),
        price: None,
        heading: None,
        label: if is_open { "Join the race" } else { "Race round the island" }.into(),
        terms: logbook.best_time(dock.region()).map_or("free".into(), race_time),
        is_possible: true,
    };
    Some((dock.name(), offers.chain(shop).chain([race]).collect()))
}
