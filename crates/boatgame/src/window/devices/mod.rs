//! Merges keys, the mouse, gamepads and touches into one `Intent` for each drawn frame, so that the rest of the game
//! need not know which device is in use.

mod keyboard;
mod pad;
mod touch;

use eframe::egui::{Context, Event, InputState, PointerButton, RawInput, Ui, Vec2};
use keyboard::Keyboard;
pub use keyboard::pressed_place;
use pad::PadReader;
pub use pad::{Pad, PadButtons};
use touch::Fingers;
use wakeline::Stick;

use super::settings::Settings;

const RADIANS_PER_COUNT: f32 = 0.0025;
const TRIGGERS: [(Action, PointerButton); 2] =
    [(Action::USE, PointerButton::Primary), (Action::BUILD, PointerButton::Secondary)];

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Action: u32 {
        const AHEAD = 1;
        const BACK = 1 << 1;
        const LEFT = 1 << 2;
        const RIGHT = 1 << 3;
        const LOAD = 1 << 4;
        const BOARD = 1 << 5;
        const JUMP = 1 << 6;
        const CROUCH = 1 << 7;
        const SWAP = 1 << 8;
        const HOME = 1 << 9;
        const MAP = 1 << 10;
        const PLAYERS = 1 << 11;
        const CHAT = 1 << 12;
        /// Fires, or digs.
        const USE = 1 << 13;
        const BUILD = 1 << 14;
        const PAUSE = 1 << 15;
        /// These three work a dock's list.
        const PREVIOUS = 1 << 16;
        const NEXT = 1 << 17;
        const CHOOSE = 1 << 18;
        /// Opens that list on a touch screen, which has no room for it beside the controls.
        const DOCK = 1 << 19;
        /// Says yes to an invitation or a race, or else opens the crew's list.
        const CREW = 1 << 20;
    }
}

/// A kind of input device. Prompts name the controls of the kind that was used last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    #[default]
    Keyboard,
    Pad,
    Touch,
}

/// What the player wants in one drawn frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    pub stick: Stick,
    /// Radians to the left, and up.
    pub turn: Vec2,
    pub down: Action,
    /// The actions that went down since the last frame, whether or not they still are.
    pub pressed: Action,
    pub hurries: bool,
    /// Whether the keyboard is the game's, and not a menu's or a text field's.
    pub takes_keys: bool,
    /// Whether anything steers the view. While nothing does, the inspector can.
    pub looks: bool,
    /// Whether the mouse is the game's, so that a click fires and works no panel.
    pub holds_pointer: bool,
}

impl Intent {
    fn add(&mut self, other: Self) {
        if self.stick == Stick::NEUTRAL {
            self.stick = other.stick;
        }
        self.turn += other.turn;
        self.down |= other.down;
        self.pressed |= other.pressed;
    }

    fn is_idle(&self) -> bool {
        self.stick == Stick::NEUTRAL && self.turn == Vec2::ZERO && self.pressed.is_empty()
    }
}

#[derive(Default)]
pub struct Devices {
    pub last_used: Device,
    keyboard: Keyboard,
    /// What the keys hold down and have pressed in this frame.
    keys: (Action, Action),
    pad: PadReader,
    fingers: Fingers,
}

impl Devices {
    /// Call it before each frame. In a menu a pad acts as the arrow keys, Enter and Esc.
    pub fn take(&mut self, pad: Pad, settings: &Settings, is_in_menu: bool, input: &mut RawInput) {
        self.keys = self.keyboard.read(&input.events, settings);
        // The system gives a pad to every program that asks, and not only to the one in front.
        self.pad.update(pad, input.focused);
        if input.events.iter().any(|event| matches!(event, Event::Touch { .. })) {
            self.last_used = Device::Touch;
        }
        if is_in_menu {
            for key in self.pad.menu_keys(input.time.unwrap_or(0.0)) {
                let event = |pressed| Event::Key {
                    key,
                    physical_key: None,
                    pressed,
                    repeat: false,
                    modifiers: Default::default(),
                };
                input.events.extend([true, false].map(event));
                self.last_used = Device::Pad;
            }
        }
    }

    /// `motion` is the pointer's, while it is held.
    pub fn read(&mut self, context: &Context, settings: &Settings, motion: Option<Vec2>) -> Intent {
        let input = context.input(InputState::clone);
        let mut intent = if context.text_edit_focused() {
            Intent::default()
        } else {
            keys_and_mouse(&input, self.keys, motion)
        };
        let pad = self.pad.intent(input.unstable_dt.min(0.25));
        let touch = self.fingers.read(context, &input);
        for (device, is_used) in [
            (Device::Keyboard, !intent.is_idle()),
            (Device::Pad, !pad.is_idle()),
            (Device::Touch, input.any_touches()),
        ] {
            if is_used {
                self.last_used = device;
            }
        }
        intent.add(pad);
        intent.add(touch);
        intent.turn *= settings.sensitivity;
        if settings.invert_look {
            intent.turn.y = -intent.turn.y;
        }
        intent.holds_pointer = motion.is_some();
        intent.looks = motion.is_some() || self.last_used != Device::Keyboard;
        intent
    }

    /// A menu has taken the fingers.
    pub fn lift_fingers(&mut self) {
        self.fingers = Fingers::default();
    }

    /// Whether a key for an action has just been pressed, even in a menu.
    pub fn has_pressed(&self, action: Action) -> bool {
        self.keys.1.contains(action)
    }

    /// Draws the controls for fingers, if those are in use.
    pub fn show(&mut self, ui: &Ui, buttons: &[(Action, &str)]) {
        self.fingers.show(ui, if self.last_used == Device::Touch { buttons } else { &[] });
    }

    /// What to press for an action.
    pub fn name(&self, action: Action, settings: &Settings) -> String {
        match self.last_used {
            Device::Pad => pad::name(action).into(),
            _ if action == Action::USE => "Left click".into(),
            _ if action == Action::BUILD => "Right click".into(),
            _ if action == Action::PAUSE => "Esc".into(),
            _ => self.keyboard.name(action, settings).into(),
        }
    }
}

fn keys_and_mouse(
    input: &InputState,
    (down, pressed): (Action, Action),
    motion: Option<Vec2>,
) -> Intent {
    let mut intent = Intent {
        down,
        pressed,
        turn: -motion.unwrap_or_default() * RADIANS_PER_COUNT,
        hurries: input.modifiers.shift,
        takes_keys: true,
        ..Intent::default()
    };
    if motion.is_some() {
        for (action, button) in TRIGGERS {
            intent.down.set(action, input.pointer.button_down(button));
            intent.pressed.set(action, input.pointer.button_pressed(button));
        }
    }
    // A tap that began and ended within one slow frame counts for that frame.
    let [left, right, back, ahead] = [Action::LEFT, Action::RIGHT, Action::BACK, Action::AHEAD]
        .map(|it| (intent.down | intent.pressed).contains(it));
    Intent { stick: Stick::from_keys(left, right, back, ahead), ..intent }
}
