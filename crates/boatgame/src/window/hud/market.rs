//! Shows a dock's cargo offers and its shop while the player is moored, and turns a choice into a `Trade`.

use boatgame_rules::{Boat, Captain, Cargo, Purse, Rig, Terrain, Trade, moored_at, open_offers};
use eframe::egui::{Align, Align2, Button, Key, Layout, ScrollArea, Sense, Ui, Vec2, vec2};
use wakeline::View;

use crate::window::{
    devices::{Action, Device, Intent, pressed_place},
    palette::{CREAM, GOLD, PAINTS},
    widgets::{Settling, hint, is_narrow, panel, text},
};

/// The first three are for the offers, and the rest for the shop.
const KEYS: [Key; 6] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6];
const FIRST_SHOP_KEY: usize = 3;
const WIDTH: f32 = 330.0;

/// What a dock has for the player.
struct Stall {
    name: String,
    coins: u32,
    rows: Vec<Row>,
}

struct Row {
    key: Key,
    trade: Trade,
    price: Option<u32>,
    label: String,
    terms: String,
    is_possible: bool,
}

#[derive(Default)]
pub struct Market {
    /// On a touch screen it shows only once it is opened, and then in place of the controls.
    pub is_open: bool,
    /// The row that a gamepad is on.
    selected: usize,
    /// What each row offered in the last frame, and the wait since it appeared, changed or was last pressed.
    shown: Vec<(Offer, Settling)>,
}

/// A trade and its price.
type Offer = (Trade, Option<u32>);

impl Market {
    pub fn show(&mut self, ui: &Ui, view: &View, device: Device, intent: &Intent) -> Option<Trade> {
        self.is_open |= intent.pressed.contains(Action::DOCK);
        match stall(view).filter(|_| self.is_open || device != Device::Touch) {
            Some(stall) => self.show_stall(ui, &stall, device, intent),
            None => {
                self.hide();
                None
            }
        }
    }

    /// Call it in a frame in which it is not shown.
    pub fn hide(&mut self) {
        *self = Self::default();
    }

    fn show_stall(
        &mut self,
        ui: &Ui,
        stall: &Stall,
        device: Device,
        intent: &Intent,
    ) -> Option<Trade> {
        let Stall { name, rows, .. } = stall;
        let since = |(index, row): (usize, &Row)| {
            let offer = (row.trade, row.price);
            match self.shown.get(index) {
                Some(&(shown, settling)) if shown == offer => (offer, settling.after_frame(ui)),
                _ => (offer, Settling::default()),
            }
        };
        self.shown = rows.iter().enumerate().map(since).collect();
        let step = usize::from(intent.pressed.contains(Action::NEXT))
            + (rows.len() - 1) * usize::from(intent.pressed.contains(Action::PREVIOUS));
        self.selected = (self.selected + step) % rows.len();
        let (anchor, shift) = match (device, is_narrow(ui)) {
            (Device::Touch, _) => (Align2::CENTER_CENTER, Vec2::ZERO),
            (_, true) => (Align2::CENTER_TOP, vec2(0.0, 176.0)),
            (_, false) => (Align2::RIGHT_CENTER, Vec2::ZERO),
        };
        let width = WIDTH.min(ui.max_rect().width() - 48.0);
        let tallest = ui.max_rect().height() - 90.0;
        let pressed = panel(ui, "market", anchor, shift, |ui| {
            ui.set_width(width);
            ui.horizontal(|ui| {
                ui.label(text(name, 22.0, CREAM));
                if device == Device::Touch {
                    let close = |ui: &mut Ui| {
                        ui.add(Button::new("Close").min_size(vec2(80.0, 38.0))).clicked()
                    };
                    self.is_open &= !ui.with_layout(Layout::right_to_left(Align::Min), close).inner;
                }
            });
            let list = ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest);
            list.show(ui, |ui| self.pressed_row(ui, stall, device, intent)).inner
        })?;
        // A press that comes too soon starts the wait again, so a flurry of them is one act.
        let is_settled = std::mem::take(&mut self.shown[pressed].1).is_over();
        (is_settled && rows[pressed].is_possible).then_some(rows[pressed].trade)
    }

    fn pressed_row(
        &self,
        ui: &mut Ui,
        Stall { rows, coins, .. }: &Stall,
        device: Device,
        intent: &Intent,
    ) -> Option<usize> {
        let mut pressed = None;
        for (index, row) in rows.iter().enumerate() {
            if row.key == KEYS[FIRST_SHOP_KEY] {
                hint(ui, format!("Boatyard. You have {coins} coins."));
            } else if index == 0 {
                hint(ui, "Cargo. It pays more the sooner it arrives.");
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
                .sense(Sense::CLICK)
                .truncate();
            let size =
                vec2(ui.available_width(), if device == Device::Touch { 38.0 } else { 27.0 });
            let is_clicked = ui.add_enabled(row.is_possible, button.min_size(size)).clicked()
                && !intent.holds_pointer;
            let is_keyed = intent.takes_keys
                && ui.input(|input| {
                    input.events.iter().any(|it| pressed_place(it) == Some(row.key))
                });
            if is_clicked || is_keyed || (is_selected && intent.pressed.contains(Action::CHOOSE)) {
                pressed = Some(index);
            }
        }
        pressed
    }
}

fn stall(view: &View) -> Option<Stall> {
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
                price: None,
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
            price,
            label,
            terms: price.map_or("the best".into(), |price| price.to_string()),
            is_possible: price.is_some_and(|price| price <= coins),
        }
    });
    Some(Stall { name: dock.name(), coins, rows: offers.chain(shop).collect() })
}

#[cfg(test)]
mod tests {
    use eframe::egui::{Event, Modifiers};
    use egui_kittest::{Harness, kittest::Queryable};

    use super::*;

    #[derive(Default)]
    struct Shop {
        market: Market,
        intent: Intent,
        motors: u32,
    }

    /// A frame is a tenth of a second.
    fn open(frames: usize) -> Harness<'static, Shop> {
        let draw = |ui: &mut Ui, shop: &mut Shop| {
            let price = Some(100 * (shop.motors + 1));
            let row = Row {
                key: Key::Num4,
                trade: Trade::Motor,
                price,
                label: "Motor".into(),
                terms: String::new(),
                is_possible: true,
            };
            let stall = Stall { name: "Dock".into(), coins: 1000, rows: vec![row] };
            shop.motors += u32::from(
                shop.market.show_stall(ui, &stall, Device::Keyboard, &shop.intent).is_some(),
            );
        };
        let shop =
            Shop { intent: Intent { takes_keys: true, ..Intent::default() }, ..Shop::default() };
        let mut harness = Harness::builder().with_step_dt(0.1).build_ui_state(draw, shop);
        harness.run_steps(frames);
        harness
    }

    #[test]
    fn a_held_key_buys_once_and_a_shortcut_not_at_all() {
        let mut harness = open(10);
        harness.key_press_modifiers(Modifiers::CTRL, Key::Num4);
        harness.run_steps(10);
        assert_eq!(harness.state().motors, 0);
        for _ in 0..4 {
            // egui marks it as a repeat, because the key has not come up.
            harness.event(Event::Key {
                key: Key::Num4,
                physical_key: None,
                pressed: true,
                repeat: false,
                modifiers: Modifiers::NONE,
            });
            harness.run_steps(10);
        }
        assert_eq!(harness.state().motors, 1);
    }

    #[test]
    fn a_click_buys_nothing_on_a_new_row_nor_again_in_a_flurry_nor_as_a_shot() {
        let mut harness = open(1);
        let mut click = |holds_pointer, frames| {
            harness.state_mut().intent.holds_pointer = holds_pointer;
            harness.get_by_label_contains("Motor").click();
            harness.run_steps(frames);
            harness.state().motors
        };
        assert_eq!(click(false, 10), 0);
        assert_eq!([click(false, 1), click(false, 1), click(false, 1), click(false, 10)], [1; 4]);
        assert_eq!([click(true, 10), click(false, 10)], [1, 2]);
    }

    #[test]
    fn a_click_that_waited_behind_a_stalled_frame_buys_nothing() {
        let mut harness = open(0);
        harness.state_mut().market.hide();
        harness.step();
        harness.input_mut().time = Some(5.0);
        harness.step();
        harness.input_mut().time = None;
        for motors in [0, 1] {
            harness.get_by_label_contains("Motor").click();
            harness.run_steps(10);
            assert_eq!(harness.state().motors, motors);
        }
    }
}
