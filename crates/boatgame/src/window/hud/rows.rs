//! A panel with a list of choices, which number keys, a gamepad, the mouse and a finger can all work.

use eframe::egui::{Align, Align2, Button, Key, Layout, ScrollArea, Sense, Ui, Vec2, vec2};

use crate::window::{
    devices::{Action, Device, Intent, pressed_place},
    palette::{CREAM, GOLD},
    widgets::{Settling, hint, is_narrow, panel, text},
};

const WIDTH: f32 = 340.0;
/// How much of a wide window's right side it covers, with its margins.
pub const COVERED_WIDTH: f32 = WIDTH + 36.0;
/// In a window that is lower than this, the middle of the side reaches up to the compass.
const LOW_WINDOW: f32 = 560.0;

pub struct Row<T> {
    pub key: Option<Key>,
    pub choice: T,
    pub price: Option<u32>,
    /// A line that stands above it.
    pub heading: Option<String>,
    pub label: String,
    pub terms: String,
    pub is_possible: bool,
}

pub struct Rows<T> {
    /// Whether its Close button has been pressed.
    pub is_closed: bool,
    /// The row that a gamepad is on.
    selected: usize,
    /// What each row offered in the last frame, and the wait since it appeared, changed or was last pressed.
    shown: Vec<((T, Option<u32>), Settling)>,
}

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self { is_closed: false, selected: 0, shown: Vec::new() }
    }
}

impl<T: Copy + PartialEq> Rows<T> {
    /// Gives what was chosen. `note` stands under the title.
    pub fn show(
        &mut self,
        ui: &Ui,
        [title, note]: [&str; 2],
        rows: &[Row<T>],
        device: Device,
        intent: &Intent,
    ) -> Option<T> {
        let since = |(index, row): (usize, &Row<T>)| {
            let offer = (row.choice, row.price);
            match self.shown.get(index) {
                Some(&(shown, settling)) if shown == offer => (offer, settling.after_frame(ui)),
                _ => (offer, Settling::default()),
            }
        };
        self.shown = rows.iter().enumerate().map(since).collect();
        let count = rows.len().max(1);
        let step = usize::from(intent.pressed.contains(Action::NEXT))
            + (count - 1) * usize::from(intent.pressed.contains(Action::PREVIOUS));
        self.selected = (self.selected + step) % count;
        let (anchor, shift, spare) = match (device, is_narrow(ui)) {
            (Device::Touch, _) => (Align2::CENTER_CENTER, Vec2::ZERO, 90.0),
            (_, true) => (Align2::CENTER_TOP, vec2(0.0, 176.0), 250.0),
            _ if ui.max_rect().height() < LOW_WINDOW => (Align2::RIGHT_TOP, vec2(0.0, 76.0), 186.0),
            (_, false) => (Align2::RIGHT_CENTER, Vec2::ZERO, 90.0),
        };
        let width = WIDTH.min(ui.max_rect().width() - 48.0);
        let tallest = ui.max_rect().height() - spare;
        let pressed = panel(ui, title, anchor, shift, |ui| {
            ui.set_width(width);
            ui.horizontal(|ui| {
                ui.label(text(title, 22.0, CREAM));
                if device == Device::Touch {
                    let close = |ui: &mut Ui| {
                        ui.add(Button::new("Close").min_size(vec2(80.0, 38.0))).clicked()
                    };
                    self.is_closed |=
                        ui.with_layout(Layout::right_to_left(Align::Min), close).inner;
                }
            });
            let list = ScrollArea::vertical().max_height(tallest).min_scrolled_height(tallest);
            let contents = |ui: &mut Ui| {
                ui.style_mut().wrap_mode = Some(eframe::egui::TextWrapMode::Wrap);
                hint(ui, note);
                self.pressed_row(ui, rows, device, intent)
            };
            list.show(ui, contents).inner
        })?;
        // A press that comes too soon starts the wait again, so a flurry of them is one act.
        let is_settled = std::mem::take(&mut self.shown[pressed].1).is_over();
        (is_settled && rows[pressed].is_possible).then_some(rows[pressed].choice)
    }

    fn pressed_row(
        &self,
        ui: &mut Ui,
        rows: &[Row<T>],
        device: Device,
        intent: &Intent,
    ) -> Option<usize> {
        let mut pressed = None;
        for (index, row) in rows.iter().enumerate() {
            if let Some(heading) = &row.heading {
                hint(ui, heading);
            }
            let is_selected = device == Device::Pad && index == self.selected;
            let label = match row.key.filter(|_| device == Device::Keyboard) {
                Some(key) => format!("{}   {}", key.name(), row.label),
                None => row.label.clone(),
            };
            // It takes no focus, or the keys that sail would work it.
            let button = Button::new(label)
                .right_text(text(&row.terms, 15.0, GOLD))
                .selected(is_selected)
                .sense(Sense::CLICK)
                .truncate();
            let size =
                vec2(ui.available_width(), if device == Device::Touch { 38.0 } else { 27.0 });
            let response = ui.add_enabled(row.is_possible, button.min_size(size));
            if is_selected {
                response.scroll_to_me(None);
            }
            let is_clicked = response.clicked() && !intent.holds_pointer;
            let is_keyed = intent.takes_keys
                && ui.input(|input| {
                    input.events.iter().any(|it| row.key.is_some() && pressed_place(it) == row.key)
                });
            if is_clicked || is_keyed || (is_selected && intent.pressed.contains(Action::CHOOSE)) {
                pressed = Some(index);
            }
        }
        pressed
    }
}

#[cfg(test)]
mod tests {
    use eframe::egui::{Event, Modifiers};
    use egui_kittest::{Harness, kittest::Queryable};

    use super::*;

    #[derive(Default)]
    struct Shop {
        rows: Rows<()>,
        intent: Intent,
        motors: u32,
    }

    /// A frame is a tenth of a second.
    fn open(frames: usize) -> Harness<'static, Shop> {
        let draw = |ui: &mut Ui, shop: &mut Shop| {
            let price = Some(100 * (shop.motors + 1));
            let row = Row {
                key: Some(Key::Num4),
                choice: (),
                heading: None,
                price,
                label: "Motor".into(),
                terms: String::new(),
                is_possible: true,
            };
            shop.motors += u32::from(
                shop.rows.show(ui, ["Dock", ""], &[row], Device::Keyboard, &shop.intent).is_some(),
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
        harness.state_mut().rows = Rows::default();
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
