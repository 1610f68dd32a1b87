//! Shows a dock's cargo offers and its shop while the player is moored, and turns a choice into a `Trade`.

use boatgame_rules::{Boat, Captain, Cargo, Purse, Rig, Terrain, Trade, moored_at, open_offers};
use eframe::egui::{Align2, Button, Key, Sense, Ui, Vec2, vec2};
use wakeline::View;

use super::HudContext;
use crate::window::{
    devices::{Action, Device, Devices},
    palette::{CREAM, GOLD, PAINTS},
    sound::Sound,
    widgets::{hint, is_narrow, panel, text},
};

/// The first three are for the offers, and the rest for the shop.
const KEYS: [Key; 6] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6];
const FIRST_SHOP_KEY: usize = 3;
const WIDTH: f32 = 330.0;

struct Row {
    key: Key,
    trade: Trade,
    label: String,
    terms: String,
    is_possible: bool,
}

#[derive(Default)]
pub struct Market {
    /// The row that a gamepad is on.
    selected: usize,
}

impl Market {
    pub fn show(
        &mut self,
        ui: &Ui,
        view: &View,
        devices: &Devices,
        context: &HudContext,
    ) -> Option<Trade> {
        let Some((name, rows)) = rows(view) else {
            self.selected = 0;
            return None;
        };
        let intent = context.intent;
        let device = devices.last_used;
        let step = usize::from(intent.pressed.contains(Action::NEXT))
            + (rows.len() - 1) * usize::from(intent.pressed.contains(Action::PREVIOUS));
        self.selected = (self.selected + step) % rows.len();
        let (anchor, shift) = if is_narrow(ui) {
            (Align2::CENTER_TOP, vec2(0.0, 176.0))
        } else if device == Device::Touch {
            (Align2::CENTER_CENTER, Vec2::ZERO)
        } else {
            (Align2::RIGHT_CENTER, Vec2::ZERO)
        };
        let width = WIDTH.min(ui.max_rect().width() - 48.0);
        let mut chosen = None;
        panel(ui, "market", anchor, shift, |ui| {
            ui.label(text(name, 22.0, CREAM));
            for (index, row) in rows.iter().enumerate() {
                if index == 0 || row.key == KEYS[FIRST_SHOP_KEY] {
                    hint(
                        ui,
                        if row.key == KEYS[FIRST_SHOP_KEY] {
                            "Boatyard"
                        } else {
                            "Cargo. It pays more the sooner it arrives."
                        },
                    );
                }
                let is_selected = device == Device::Pad && index == self.selected;
                let label = if device == Device::Keyboard {
                    format!("{}   {}", row.key.name(), row.label)
                } else {
                    row.label.clone()
                };
                // It takes no focus, or the keys that sail would work it.
                let button = Button::new(label)
                    .right_text(text(&row.terms, 15.0, GOLD))
                    .selected(is_selected)
                    .sense(Sense::CLICK);
                let is_clicked =
                    ui.add_enabled(row.is_possible, button.min_size(vec2(width, 27.0))).clicked();
                let is_keyed = intent.takes_keys && ui.input(|input| input.key_pressed(row.key));
                if row.is_possible
                    && (is_clicked
                        || is_keyed
                        || (is_selected && intent.pressed.contains(Action::CHOOSE)))
                {
                    context.mixer.play(Some(Sound::Thud), 0.0);
                    chosen = Some(row.trade);
                }
            }
        });
        chosen
    }
}

fn rows(view: &View) -> Option<(String, Vec<Row>)> {
    let me = view.me()?;
    let terrain = Terrain::new(view.seed());
    let dock = moored_at(&terrain, view.get::<Boat>(me)?)?;
    let rig = *view.get::<Rig>(me)?;
    let coins = view.get::<Purse>(me)?.coins;
    let has_room = view.get::<Cargo>(me)?.0.len() < rig.room();
    let offers = open_offers(view, view.seed(), view.tick(), me)?.into_iter().zip(KEYS).filter_map(
        |(offer, key)| {
            let to = terrain.island_in(offer.to)?;
            let label = format!(
                "{} to {}, {:.0} m",
                offer.goods(),
                to.name(),
                to.mooring().distance(dock.mooring())
            );
            Some(Row {
                key,
                trade: Trade::Load(offer.to),
                label,
                terms: format!("+{}", offer.pay(view.tick())),
                is_possible: has_room,
            })
        },
    );
    let colour = (view.get::<Captain>(me)?.colour + 1) % PAINTS.len() as u8;
    let goods = [
        (Trade::Motor, "A faster motor".into()),
        (Trade::Hold, "Room for more cargo".into()),
        (Trade::Paint(colour), format!("Paint it {}", PAINTS[usize::from(colour)].0)),
    ];
    let shop = goods.into_iter().zip(&KEYS[FIRST_SHOP_KEY..]).map(|((trade, label), &key)| {
        let price = trade.price(rig);
        Row {
            key,
            trade,
            label,
            terms: price.map_or("the best".into(), |price| price.to_string()),
            is_possible: price.is_some_and(|price| price <= coins),
        }
    });
    Some((dock.name(), offers.chain(shop).collect()))
}
