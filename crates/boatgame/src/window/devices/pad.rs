//! Maps a gamepad's sticks and buttons to actions in the game, and to keys in a menu.

use eframe::egui::{Key, Vec2};
use wakeline::input::StickFilter;

use super::{Action, Intent};

const LOOK_DEAD_ZONE: f32 = 0.15;
/// Radians a second, at full tilt.
const LOOK_RATE: f32 = 3.0;
/// In a menu a held direction repeats after this many seconds, and then this often.
const REPEAT: [f64; 2] = [0.4, 0.1];
const ACTIONS: [(PadButtons, Action, &str); 15] = [
    (PadButtons::A, Action::JUMP, "A"),
    (PadButtons::A, Action::CHOOSE, "A"),
    (PadButtons::B, Action::CROUCH, "B"),
    (PadButtons::X, Action::BOARD, "X"),
    (PadButtons::Y, Action::SWAP, "Y"),
    (PadButtons::LB, Action::PLAYERS, "LB"),
    (PadButtons::RB, Action::LOAD, "RB"),
    (PadButtons::LT, Action::BUILD, "LT"),
    (PadButtons::RT, Action::USE, "RT"),
    (PadButtons::BACK, Action::MAP, "Back"),
    (PadButtons::START, Action::PAUSE, "Start"),
    (PadButtons::UP, Action::PREVIOUS, "Up"),
    (PadButtons::DOWN, Action::NEXT, "Down"),
    (PadButtons::LEFT, Action::HOME, "D-pad left"),
    (PadButtons::RIGHT, Action::CREW, "D-pad right"),
];

bitflags::bitflags! {
    /// Each bit is the button's index in the web's standard gamepad.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct PadButtons: u16 {
        const A = 1;
        const B = 1 << 1;
        const X = 1 << 2;
        const Y = 1 << 3;
        const LB = 1 << 4;
        const RB = 1 << 5;
        const LT = 1 << 6;
        const RT = 1 << 7;
        const BACK = 1 << 8;
        const START = 1 << 9;
        const UP = 1 << 12;
        const DOWN = 1 << 13;
        const LEFT = 1 << 14;
        const RIGHT = 1 << 15;
    }
}

/// A gamepad at one moment. Its sticks go from −1 to 1, right and up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pad {
    pub left: [f32; 2],
    pub right: [f32; 2],
    pub buttons: PadButtons,
}

impl Pad {
    /// Two pads as one: the stick that is further over wins.
    pub fn merge(self, other: Self) -> Self {
        let further = |a: [f32; 2], b: [f32; 2]| {
            if Vec2::from(b).length() > Vec2::from(a).length() { b } else { a }
        };
        Self {
            left: further(self.left, other.left),
            right: further(self.right, other.right),
            buttons: self.buttons | other.buttons,
        }
    }
}

#[derive(Default)]
pub(super) struct PadReader {
    pad: Pad,
    pressed: PadButtons,
    has_focus: bool,
    /// The buttons that a menu or another program took, which mean nothing to the game until they are let go.
    spent: PadButtons,
    filter: StickFilter,
    /// The direction that is held in a menu, and when it next counts.
    held: Option<(Key, f64)>,
}

impl PadReader {
    pub(super) fn update(&mut self, pad: Pad, has_focus: bool) {
        self.pressed = pad.buttons - self.pad.buttons;
        self.spent &= pad.buttons;
        self.pad = pad;
        if !has_focus {
            self.pad = Pad { buttons: pad.buttons, ..Pad::default() };
            (self.pressed, self.spent) = (PadButtons::empty(), pad.buttons);
        }
        self.has_focus = has_focus;
    }

    pub(super) fn intent(&mut self, dt: f32) -> Intent {
        let actions = |buttons: PadButtons| {
            ACTIONS
                .into_iter()
                .filter(|(it, ..)| buttons.contains(*it))
                .map(|(_, action, _)| action)
                .collect()
        };
        let look = Vec2::new(-self.pad.right[0], self.pad.right[1]);
        // Squared, for fine aim near the middle.
        let pace =
            ((look.length().min(1.0) - LOOK_DEAD_ZONE).max(0.0) / (1.0 - LOOK_DEAD_ZONE)).powi(2);
        Intent {
            stick: self.filter.read(self.pad.left[0], self.pad.left[1]),
            turn: look.normalized() * pace * LOOK_RATE * dt,
            down: actions(self.pad.buttons - self.spent),
            pressed: actions(self.pressed - self.spent),
            ..Intent::default()
        }
    }

    pub(super) fn menu_keys(&mut self, time: f64) -> Vec<Key> {
        let [x, y] = self.pad.left;
        let buttons = self.pad.buttons;
        let ways = [
            (Key::ArrowUp, PadButtons::UP, y),
            (Key::ArrowDown, PadButtons::DOWN, -y),
            (Key::ArrowLeft, PadButtons::LEFT, -x),
            (Key::ArrowRight, PadButtons::RIGHT, x),
        ];
        let way = ways
            .into_iter()
            .find(|&(_, button, tilt)| self.has_focus && (buttons.contains(button) || tilt > 0.6))
            .map(|(key, ..)| key);
        let before = self.held.filter(|(key, _)| Some(*key) == way);
        let due = way.filter(|_| before.is_none_or(|(_, next)| time >= next));
        self.held = due.map(|key| (key, time + REPEAT[usize::from(before.is_some())])).or(before);
        self.spent = buttons;
        let presses =
            [(Key::Enter, PadButtons::A), (Key::Escape, PadButtons::B | PadButtons::START)];
        presses
            .into_iter()
            .filter(|(_, any)| self.pressed.intersects(*any))
            .map(|(key, _)| key)
            .chain(due)
            .collect()
    }
}

pub(super) fn name(action: Action) -> &'static str {
    ACTIONS.into_iter().find(|(_, it, _)| *it == action).map_or("", |(.., name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stick_is_analogue_a_worn_one_is_still_and_a_press_counts_once() {
        let mut reader = PadReader::default();
        let mut read = |pad| {
            reader.update(pad, true);
            reader.intent(0.1)
        };
        assert!(read(Pad { left: [0.08, -0.1], right: [0.1, 0.05], ..Pad::default() }).is_idle());
        let pad = Pad { left: [0.0, 0.55], right: [1.0, 0.0], buttons: PadButtons::RT };
        let first = read(pad);
        let second = read(pad);
        assert!(first.stick.levels() == [0, 3] && (first.turn.x + 0.3).abs() < 1e-5);
        assert_eq!(
            [first.pressed, second.pressed, second.down],
            [Action::USE, Action::empty(), Action::USE]
        );
    }

    #[test]
    fn a_pad_does_nothing_while_another_program_has_the_focus() {
        let mut reader = PadReader::default();
        let pad =
            Pad { left: [0.0, 1.0], right: [1.0, 0.0], buttons: PadButtons::A | PadButtons::DOWN };
        reader.update(pad, false);
        assert!(
            reader.intent(0.1).is_idle()
                && reader.intent(0.1).down.is_empty()
                && reader.menu_keys(0.0).is_empty()
        );
        reader.update(pad, true);
        assert!(reader.intent(0.1).pressed.is_empty() && !reader.intent(0.1).is_idle());
    }

    #[test]
    fn in_a_menu_a_held_direction_repeats_and_the_closing_press_does_not_reach_the_game() {
        let mut reader = PadReader::default();
        let downs = (0..61).filter(|&frame| {
            reader.update(Pad { left: [0.0, -1.0], ..Pad::default() }, true);
            reader.menu_keys(f64::from(frame) / 60.0) == [Key::ArrowDown]
        });
        assert!((6..=8).contains(&downs.count()));
        let pad = Pad { buttons: PadButtons::A, ..Pad::default() };
        reader.update(pad, true);
        assert_eq!(reader.menu_keys(2.0), [Key::Enter]);
        reader.update(pad, true);
        assert!(reader.intent(0.1).down.is_empty());
    }
}
